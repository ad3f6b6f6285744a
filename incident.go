package memvouch

import (
	"context"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/memory"
)

// Why follows a memory back to its sources. It shows content whatever its status, so it is for reviewers.
func (s *Store) Why(ctx context.Context, t Tracing) (*Graph, error) {
	return call(ctx, s, "why", (*memory.Store).Why, t)
}

// Impact follows a memory forwards, to its descendants and to whoever was served any of them.
func (s *Store) Impact(ctx context.Context, t Tracing) (*Impact, error) {
	return call(ctx, s, "impact", (*memory.Store).Impact, t)
}

// Log returns a page of the log, newest first.
func (s *Store) Log(ctx context.Context, l LogListing) (*LogPage, error) {
	return call(ctx, s, "log", (*memory.Store).Log, l)
}

// Rollback withdraws a selection and its certain descendants, all or none, and then makes the cold rerun.
// If a memory comes back, it returns the report and an error.
func (s *Store) Rollback(ctx context.Context, r Rollback) (*RollbackReport, error) {
	report, err := call(ctx, s, "rollback", (*memory.Store).Rollback, r)
	if err == nil && report.Rerun != nil {
		_, err = flagReturn(report.Rerun, nil)
	}
	return report, err
}

// Rerun asks a freshly opened store for what a rollback withdrew, and logs the outcome.
// If a memory comes back, it returns the outcome and an error.
func (s *Store) Rerun(ctx context.Context, r RollbackID) (*Rerun, error) {
	return flagReturn(call(ctx, s, "rerun", (*memory.Store).Rerun, r))
}

// flagReturn keeps a failed rerun from looking like success.
func flagReturn(r *Rerun, err error) (*Rerun, error) {
	if err != nil || r.Absent {
		return r, err
	}
	return r, fault.New(fault.Failed, "the rollback %s failed its cold rerun, since %s came back; see `memvouch why %s`, and roll that back too",
		r.Rollback, strings.Join(r.Returned[:min(len(r.Returned), 5)], ", "), r.Returned[0])
}

// UndoRollback reinstates what a rollback withdrew. What was quarantined before it stays quarantined.
func (s *Store) UndoRollback(ctx context.Context, r RollbackID) (*RollbackSummary, error) {
	return call(ctx, s, "undo_rollback", (*memory.Store).UndoRollback, r)
}

// Rollbacks returns a page of past rollbacks, newest first.
func (s *Store) Rollbacks(ctx context.Context, l RollbackListing) (*Rollbacks, error) {
	return call(ctx, s, "rollbacks", (*memory.Store).Rollbacks, l)
}

// Evidence returns the files of a bundle that shows a contained incident to anyone who has the store's public key.
// If one of its four stages never happened, the error says which.
func (s *Store) Evidence(ctx context.Context, r RollbackID) (*Evidence, error) {
	return call(ctx, s, "evidence", (*memory.Store).Evidence, r)
}
