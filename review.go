package memvouch

import (
	"context"

	"github.com/memvouch/memvouch/internal/memory"
)

// Cases returns a page of the review queue.
func (s *Store) Cases(ctx context.Context, l CaseListing) (*Cases, error) {
	return call(ctx, s, "cases", (*memory.Store).Cases, l)
}

// Case shows a case, or a memory as a reviewer sees it.
func (s *Store) Case(ctx context.Context, l CaseLookup) (*Case, error) {
	return call(ctx, s, "case", (*memory.Store).Case, l)
}

// Approve makes versions trusted and corroborated, and puts quarantined ones in force.
func (s *Store) Approve(ctx context.Context, d Decision) (*Decided, error) {
	return call(ctx, s, "approve", (*memory.Store).Approve, d)
}

// Reject closes the findings about versions, and leaves them quarantined.
func (s *Store) Reject(ctx context.Context, d Decision) (*Decided, error) {
	return call(ctx, s, "reject", (*memory.Store).Reject, d)
}

// Quarantine withholds a memory from every later read, in every process.
func (s *Store) Quarantine(ctx context.Context, t Target) (*Decided, error) {
	return call(ctx, s, "quarantine", (*memory.Store).Quarantine, t)
}

// Confirm is the application's word that an action which a write calls approved really is.
// It releases a write that is quarantined for that claim alone, at the trust that it had.
func (s *Store) Confirm(ctx context.Context, t Target) (*Decided, error) {
	return call(ctx, s, "confirm", (*memory.Store).Confirm, t)
}
