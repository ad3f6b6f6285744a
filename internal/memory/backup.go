package memory

import (
	"context"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
)

// Backup writes a verified copy of the log to a new file, and logs that it did.
func (s *Store) Backup(ctx context.Context, path string) (*api.BackupReport, error) {
	head, err := s.log.Backup(ctx, path)
	if err != nil {
		return nil, err
	}
	out := &api.BackupReport{Path: path, Head: headOf(head)}
	return out, s.logUpkeep(ctx, "backup", out.Head)
}

func headOf(h anchor.Head) api.Head { return api.Head{Log: h.Name, Entries: h.Size, Root: h.Root[:]} }

// logUpkeep records work that the local operator did on the store's files.
func (s *Store) logUpkeep(ctx context.Context, name string, body any) error {
	_, err := do(ctx, s, call{op: name, needs: gate.MayGovern}, func(o *op) (*api.None, error) { return nil, o.upkeep(body) })
	return err
}

func (o *op) upkeep(body any) error {
	_, err := o.append(entry.KindUpkeep, &entry.Facts{Op: o.op}, encodeJSON(body), entry.Calls.Stream(entry.ID{}))
	return err
}
