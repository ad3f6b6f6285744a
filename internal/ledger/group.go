package ledger

import (
	"context"
	"slices"

	"github.com/memvouch/memvouch/internal/fault"
)

// A group takes no more callers once it has this many, or this much to write.
const (
	groupCallers = 1024
	groupBytes   = 16 << 20
)

var errAbandoned = fault.New(fault.Failed, "a commit was abandoned because one of its callers stopped; try again")

type request struct {
	ctx  context.Context
	fn   func(*Tx) error
	done chan struct{}

	err   error
	drops bool
}

// Commit runs fn under the write lock, and returns nil once its entries are durable and within the head.
//
// Callbacks run one at a time, perhaps on another caller's goroutine, and those that are waiting share one commit.
// If fn fails or panics, only its own entries are discarded. Its error may rest on the entries of earlier callbacks,
// so it is returned only once they are durable. fn must not call Commit.
func (l *Ledger) Commit(ctx context.Context, fn func(*Tx) error) error {
	if l.config.ReadOnly {
		return errReadOnly
	}
	r := &request{ctx: ctx, fn: fn, done: make(chan struct{})}
	l.mu.Lock()
	l.queue = append(l.queue, r)
	l.mu.Unlock()
	for {
		select {
		case <-r.done:
			return r.err
		case l.turn <- struct{}{}:
			l.lead(r)
		case <-ctx.Done():
			if l.withdraw(r) {
				return explain(ctx.Err())
			}
			<-r.done
			return r.err
		}
	}
}

func (l *Ledger) withdraw(r *request) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.queue, r)
	if i >= 0 {
		l.queue = slices.Delete(l.queue, i, i+1)
	}
	return i >= 0
}

func (l *Ledger) dequeue() *request {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 {
		return nil
	}
	r := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:]
	return r
}

// lead commits for those who wait, unless the last leader has already served own.
func (l *Ledger) lead(own *request) {
	defer func() { <-l.turn }()
	select {
	case <-own.done:
		return
	default:
	}
	g := &group{Ledger: l}
	defer func() {
		for _, r := range g.requests {
			close(r.done)
		}
	}()
	unlock, err := l.head.Lock(own.ctx, lockWait)
	if err == nil {
		defer unlock()
		err = g.commit(context.WithoutCancel(own.ctx))
	}
	if err != nil && len(g.requests) == 0 && own.ctx.Err() == nil {
		// The store could not be reached, and each waiter would only wait as long to learn that.
		for r := l.dequeue(); r != nil; r = l.dequeue() {
			r.err, g.requests = explain(err), append(g.requests, r)
		}
	}
}

// group is the callers who share one commit.
type group struct {
	*Ledger
	requests []*request
	aborts   []func()
}

func (g *group) commit(ctx context.Context) error {
	v, w, err := g.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	failure := errAbandoned // stands if a callback ends this goroutine
	defer func() { g.fail(failure) }()

	for len(g.requests) < groupCallers && v.pending.bytes < groupBytes {
		r := g.dequeue()
		if r == nil {
			break
		}
		g.requests = append(g.requests, r)
		g.run(v, r)
	}
	if len(v.pending.rows) > 0 {
		next, change, err := v.change()
		if err == nil {
			err = g.publish(ctx, w, v.state.head, next, change)
		}
		if err != nil {
			failure = explain(err)
			return err
		}
	}
	failure = nil
	w.Close()

	if len(v.pending.dropped) == 0 {
		_ = g.db.Scrub(ctx, false) // for an erasure that crashed; the next commit tries again
	} else if err := g.scrub(ctx); err != nil {
		for _, r := range g.requests {
			if r.drops {
				r.err = err
			}
		}
	}
	return nil
}

func (g *group) run(v *View, r *request) {
	if r.err = explain(r.ctx.Err()); r.err != nil {
		return
	}
	entries, dropped := len(v.pending.entries), len(v.pending.dropped)
	last := v.state.time
	if entries > 0 {
		last = v.pending.entries[entries-1].Time
	}
	v.ctx = r.ctx
	tx := &Tx{View: v, now: max(last, g.config.Now().UnixMicro())}
	defer func() {
		p := recover()
		if p != nil {
			r.err = fault.New(fault.Failed, "internal error: %v; nothing was written, please report this", p)
		}
		if p != nil || r.err != nil && len(v.pending.entries) > entries {
			v.pending.truncate(entries)
			abort(tx.aborts)
			return
		}
		r.drops = len(v.pending.dropped) > dropped
		g.aborts = append(g.aborts, tx.aborts...)
	}()
	r.err = r.fn(tx)
}

// fail replaces every caller's result, since each may rest on entries that were not committed.
func (g *group) fail(err error) {
	if err == nil {
		return
	}
	abort(g.aborts)
	for _, r := range g.requests {
		r.err = err
	}
}

func abort(fns []func()) {
	for _, fn := range slices.Backward(fns) {
		fn()
	}
}
