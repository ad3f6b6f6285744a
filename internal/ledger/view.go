package ledger

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/storage"
)

// View is the log at one size. It serves one goroutine, until the callback that received it returns.
type View struct {
	ctx     context.Context
	ledger  *Ledger
	db      storage.Snapshot
	state   *state
	tree    *tree // made on first use
	pending pending

	siblings map[int64][]byte // pages of the directory as stored, fetched ahead of need

	beyondHead bool // the database holds a commit that the head has not reached
}

// Size returns the number of entries, which is also the next position.
func (v *View) Size() int64 { return v.state.size + int64(len(v.pending.rows)) }

func (v *View) hashes() *tree {
	if v.tree == nil {
		v.tree = &tree{edge: &v.state.edge, db: v.db}
	}
	return v.tree
}

// View calls fn with a verified snapshot at the head. It never waits for a Commit's callback.
// A commit that drops bodies waits for older views to end, so fn must not wait for one.
func (l *Ledger) View(ctx context.Context, fn func(*View) error) error {
	v, err := l.view(ctx)
	if err != nil {
		return explain(err)
	}
	defer v.db.Close()
	return fn(v)
}

func (l *Ledger) view(ctx context.Context) (*View, error) {
	start := time.Now()
	for pause := 50 * time.Microsecond; ; pause = min(2*pause, 2*time.Millisecond) {
		v, _, err := l.begin(ctx, l.db.Read)
		if err != nil || !v.beyondHead || l.config.ReadOnly {
			return v, err
		}
		// The database is ahead. Whoever holds the lock is about to move the head; if nobody does, a writer crashed.
		v.db.Close()
		unlock, err := l.head.Lock(ctx, 0)
		if err == nil {
			defer unlock()
			if v, _, err = l.beginWrite(ctx); err != nil {
				return nil, err
			}
			v.db.Close()
			v, _, err = l.begin(ctx, l.db.Read)
			if err != nil || !v.beyondHead {
				return v, err
			}
			v.db.Close()
			return nil, l.writtenUnlocked()
		}
		if !errors.Is(err, anchor.ErrLocked) || time.Since(start) > lockWait {
			return nil, err
		}
		time.Sleep(pause)
	}
}

// begin returns a view of a database that is at the head or extends it, and that head.
// The head is read first: read second, it could be ahead of an honest snapshot.
func (l *Ledger) begin(ctx context.Context, snapshot func(context.Context) (storage.Snapshot, error)) (*View, anchor.Head, error) {
	head, torn, err := l.readHead(ctx)
	if err != nil {
		return nil, head, err
	}
	db, err := snapshot(ctx)
	if err != nil {
		return nil, head, err
	}
	v := &View{ctx: ctx, ledger: l, db: db}
	last, err := v.readSeal()
	if err == nil {
		err = v.checkHead(head, torn)
	}
	if err == nil && last >= v.state.size {
		err = damagedEntry(last, isUnsealed)
	}
	if err != nil {
		db.Close()
		return nil, head, err
	}
	if v.beyondHead = v.state.head != head; !v.beyondHead {
		l.remember(v.state)
	}
	return v, head, nil
}

func (l *Ledger) readHead(ctx context.Context) (head anchor.Head, torn bool, err error) {
	if err := cmp.Or(ctx.Err(), l.witnesses.objection()); err != nil {
		return head, false, err
	}
	seen := l.seen.Load()
	head, torn, err = l.head.Read(ctx)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = damaged(partHead, "the head is missing from %s", l.config.headPlace())
	case err != nil:
	case succeeds(head.Name, l.name):
		err = errRestored
	case head.Name != l.name:
		err = stuck(partHead, wayReopen, "the head now belongs to another log")
	case seen != nil && head.Size <= seen.size && head != seen.head:
		err = stuck(partHead, wayReopen, "the head was put back or replaced after it had reached %d entries", seen.size)
	}
	return head, torn, err
}

func (v *View) readSeal() (last int64, err error) {
	sealed, last, err := v.db.Seal()
	if err == nil {
		v.state, err = v.ledger.unseal(sealed)
	}
	return last, err
}

func (v *View) checkHead(head anchor.Head, torn bool) (err error) {
	root := v.state.head.Root
	switch {
	case v.state.size < head.Size:
		return stuck(partHead, wayAccept, "the database was rolled back: it has %d entries, and the head vouches for %d", v.state.size, head.Size)
	case v.state.size > head.Size:
		if root, err = v.hashes().rootAt(head.Size); err != nil {
			return err
		}
	case torn:
		return errTorn
	}
	if root != head.Root {
		return stuck(partHead, wayAccept, "the database holds another history than the %d entries that the head vouches for", head.Size)
	}
	return nil
}

func (l *Ledger) remember(s *state) {
	for {
		seen := l.seen.Load()
		if seen == s || seen != nil && seen.size > s.size || l.seen.CompareAndSwap(seen, s) {
			return
		}
	}
}
