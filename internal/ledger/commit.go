package ledger

import (
	"context"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/storage"
)

// beginWrite returns a view at the head that can be written to. The caller holds the lock.
//
// A database ahead of the head holds a commit whose writer crashed. It may be visible without being durable,
// so it is adopted by committing again.
func (l *Ledger) beginWrite(ctx context.Context) (*View, storage.Writer, error) {
	for adopted := false; ; adopted = true {
		var w storage.Writer
		v, head, err := l.begin(ctx, func(ctx context.Context) (_ storage.Snapshot, err error) {
			w, err = l.db.Write(ctx)
			return w, err
		})
		if err != nil || !v.beyondHead {
			return v, w, err
		}
		if adopted {
			w.Close()
			return nil, nil, l.writtenUnlocked()
		}
		if err := v.noteFrom(head.Size); err != nil {
			w.Close()
			return nil, nil, err
		}
		if err := l.publish(ctx, w, head, v.state.next(), new(storage.Change)); err != nil {
			// Whatever became of the earlier commit, this caller has written nothing.
			return nil, nil, fault.New(fault.Unavailable, "an interrupted commit could not be finished: %w; put that right and try again", err)
		}
	}
}

// publish is the commit sequence. It closes w, and the caller acknowledges only after it returns nil.
func (l *Ledger) publish(ctx context.Context, w storage.Writer, head anchor.Head, next *state, change *storage.Change) error {
	l.seal(next)
	change.Seal = next.sealed

	// A crash before this leaves nothing. A crash after it leaves a sealed extension, which the next caller adopts.
	err := w.Commit(change)
	w.Close()
	if err != nil {
		return err
	}

	// A crash before the journal has the commit leaves that to whoever adopts it.
	if err := l.note(ctx, change.Entries); err != nil {
		return headError{err}
	}

	// From here on, removing the commit is detected.
	if err := l.merge(context.WithoutCancel(ctx), head, next.head); err != nil {
		return headError{err}
	}
	l.remember(next)
	return nil
}

// headError is a failure to move the head over a commit that is in the database.
type headError struct{ error }

func (e headError) Unwrap() error { return e.error }

// Scrub returns once no dropped body is left in the database's files. Commit does this itself;
// it is for repeating an erasure whose first attempt did not return nil.
func (l *Ledger) Scrub(ctx context.Context) error {
	return l.locked(ctx, func() error { return l.scrub(ctx) })
}

func (l *Ledger) scrub(ctx context.Context) error {
	if err := l.db.Scrub(ctx, true); err != nil {
		return fault.New(fault.Unknown, "the erasure is logged, but its bytes may still be in the database's files: %w; erase again", err)
	}
	return nil
}
