package memvouch

import (
	"context"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

// The requests and reports of the ways out.
type (
	BackupReport  = api.BackupReport
	Restoration   = api.Restoration
	RestoreReport = api.RestoreReport
)

// Backup writes a verified copy of a store, which may be in use, to a new SQLite file. It holds no key and no head.
func Backup(ctx context.Context, c Config, path string) (*BackupReport, error) {
	return withFiles(ctx, c, func(s *memory.Store) (*BackupReport, error) { return s.Backup(ctx, path) })
}

// Restore replaces a store's database with a backup and starts a successor log. What was erased, quarantined,
// rolled back or revoked since stays so. Every Store that was open fails with [ErrUnavailable] from then on.
func Restore(ctx context.Context, c Config, r Restoration) (*RestoreReport, error) {
	config, err := c.ledger()
	if err != nil {
		return nil, err
	}
	return memory.Restore(ctx, config, r)
}

// withFiles is for work that only the holder of a store's files may do.
func withFiles[T any](ctx context.Context, c Config, fn func(*memory.Store) (*T, error)) (*T, error) {
	s, err := Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer func() { _ = s.Close() }() // what was acknowledged is durable
	return fn(s.local)
}
