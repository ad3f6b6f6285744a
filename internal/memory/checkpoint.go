package memory

import (
	"context"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

// Checkpoint signs the log as it stands. Its size tells of activity in every space, so it is for those who may read the log.
func (s *Store) Checkpoint(ctx context.Context, c api.Caller, _ api.None) (out *api.Checkpoint, err error) {
	asked := call{Caller: c, op: "checkpoint", needs: gate.MayReview, quiet: true}
	if _, err := do(ctx, s, asked, func(*op) (*api.None, error) { return nil, nil }); err != nil {
		return nil, err
	}
	err = s.log.SignedView(ctx, func(_ *ledger.View, note []byte) error {
		out = &api.Checkpoint{Note: string(note)}
		return nil
	})
	return out, err
}
