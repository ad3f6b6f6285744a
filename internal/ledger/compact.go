package ledger

import "context"

// Compact gives back the disk space of dropped bodies. Writers wait until it is done.
func (l *Ledger) Compact(ctx context.Context) error {
	return l.locked(ctx, func() error { return l.db.Compact(ctx) })
}

// Bytes returns the disk space that the database takes.
func (l *Ledger) Bytes(ctx context.Context) (int64, error) {
	n, err := l.db.Bytes(ctx)
	return n, explain(err)
}
