package ledger

import (
	"context"
	"errors"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/fault"
)

// Every lost race means that another writer got through, so only a faulty keeper uses these up.
const mergeAttempts = 16

var errCommitGone = errors.New("the database no longer holds the commit")

// merge moves the head from old to next, or sees that it has passed next.
//
// A shared head's lock can be lost with its connection. A peer may then adopt this commit and build on it first.
func (l *Ledger) merge(ctx context.Context, old, next anchor.Head) error {
	target := next
	for range mergeAttempts {
		err := l.head.Swap(ctx, old, target)
		if !errors.Is(err, anchor.ErrMoved) {
			return err
		}
		if old, err = l.headBeside(ctx, next); err != nil {
			return errors.New(err.Error()) // whatever went wrong, this commit's outcome is unknown
		}
		// A head that has passed next is written again, since what can be read need not have reached the replica.
		if target = next; old.Size >= next.Size {
			target = old
		}
	}
	return anchor.ErrMoved
}

// headBeside returns the head, once one verified tree is seen to hold both it and own.
func (l *Ledger) headBeside(ctx context.Context, own anchor.Head) (anchor.Head, error) {
	v, head, err := l.begin(ctx, l.db.Read)
	if err != nil {
		return head, err
	}
	defer v.db.Close()
	if v.state.size < own.Size {
		return head, errCommitGone
	}
	root, err := v.hashes().rootAt(own.Size)
	if err == nil && root != own.Root {
		err = errCommitGone
	}
	return head, err
}

// writtenUnlocked explains a database that grew while this process held the lock. Only a shared head's lock allows that.
func (l *Ledger) writtenUnlocked() error {
	if l.config.Head != "" {
		return fault.New(fault.Unavailable, "the write lock was lost with its connection; nothing was written, so try again")
	}
	return damaged(partSeal, "the database changed while the write lock was held")
}
