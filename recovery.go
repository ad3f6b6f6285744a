package memvouch

import (
	"bufio"
	"context"
	"encoding/json"
	"io"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

// The requests and reports of the ways out.
type (
	BackupReport  = api.BackupReport
	Restoration   = api.Restoration
	RestoreReport = api.RestoreReport
	RepairReport  = api.RepairReport
	SalvageReport = api.SalvageReport
	Rotation      = api.Rotation
	PruneReport   = api.PruneReport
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

// Repair mends a damaged store and loses nothing. It takes from the backup, which may be "", only bytes that the head vouches for.
// The report's audit says what is still wrong.
func Repair(ctx context.Context, c Config, backup string) (*RepairReport, error) {
	config, err := c.ledger()
	if err != nil {
		return nil, err
	}
	return memory.Repair(ctx, config, backup)
}

// Salvage writes the memories that still verify as JSON Lines that Import reads. It needs no store that opens, and changes nothing.
// With unverified it adds those that cannot be proved current or genuine, each marked and untrusted.
func Salvage(ctx context.Context, c Config, w io.Writer, unverified bool) (*SalvageReport, error) {
	config, err := c.ledger()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(w)
	enc := json.NewEncoder(out)
	enc.SetEscapeHTML(false)
	report, err := memory.Salvage(ctx, config, unverified, func(m *api.Salvaged) error { return enc.Encode(m) })
	if err != nil {
		return nil, err
	}
	return report, out.Flush()
}

// RotateKey moves a store, which may be in use, to a new secret. If it is interrupted, the next call continues. progress may be nil.
func RotateKey(ctx context.Context, c Config, progress func(done, total int64)) (*Rotation, error) {
	return withFiles(ctx, c, func(s *memory.Store) (*Rotation, error) { return s.RotateKey(ctx, progress) })
}

// NextKeys returns the key file for the next step of a rotation, when Config.Keys names where the keys are kept.
func NextKeys(ctx context.Context, c Config) ([]byte, error) {
	return withFiles(ctx, c, func(s *memory.Store) ([]byte, error) { return s.NextKeys(ctx) })
}

// Prune drops the bodies that the policy's retention no longer keeps, and gives their disk space back.
func Prune(ctx context.Context, c Config, dryRun bool) (*PruneReport, error) {
	return withFiles(ctx, c, func(s *memory.Store) (*PruneReport, error) { return s.Prune(ctx, dryRun) })
}

// withFiles is for work that only the holder of a store's files may do.
func withFiles[T any](ctx context.Context, c Config, fn func(*memory.Store) (T, error)) (none T, _ error) {
	s, err := Open(ctx, c)
	if err != nil {
		return none, err
	}
	defer func() { _ = s.Close() }() // what was acknowledged is durable
	return fn(s.local)
}
