package memory

import (
	"context"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/ledger"
)

// Repair mends a damaged store, logs that it did if the store then opens, and audits the result.
func Repair(ctx context.Context, config ledger.Config, backup string) (*api.RepairReport, error) {
	before, err := VerifyFiles(ctx, config, nil)
	if err != nil {
		return nil, err
	}
	if before.OK {
		return &api.RepairReport{Audit: *before}, nil
	}
	mended, err := ledger.Repair(ctx, config, backup)
	if err != nil {
		return nil, err
	}
	out := &api.RepairReport{Found: len(before.Problems), Replayed: mended.Replayed, Removed: mended.Removed}
	s, unlogged := Open(ctx, config)
	if unlogged == nil {
		unlogged = firstError(s.logUpkeep(ctx, "repair", map[string]any{"found": out.Found, "replayed": out.Replayed, "removed": out.Removed}), s.Close())
	}
	after, err := VerifyFiles(ctx, config, nil)
	if err == nil && after.OK {
		err = unlogged // otherwise the audit says more
	}
	if err != nil {
		return nil, err
	}
	out.Audit = *after
	return out, nil
}
