package ledger

import (
	"maps"
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/storage"
)

// maxEntryBytes keeps a row well below what a database will store.
const maxEntryBytes = 256 << 20

// Draft is an entry to append.
type Draft struct {
	Kind        entry.Kind
	Streams     []entry.Stream // distinct, the home first
	Facts, Body []byte         // copied; an empty body is no body
	Drops       []int64        // entries with the same home whose bodies still exist
}

// Tx is one callback's turn at the end of the log. Its view includes all that has been appended before and by it.
type Tx struct {
	*View
	now    int64
	aborts []func()
}

// Now returns the time that this callback's entries get, in Unix microseconds.
func (tx *Tx) Now() int64 { return tx.now }

// OnAbort has fn run, under the write lock and before any other callback,
// if this callback's entries or any that it could see are not known to be committed.
func (tx *Tx) OnAbort(fn func()) { tx.aborts = append(tx.aborts, fn) }

// Append adds an entry, which is durable once Commit returns nil.
func (tx *Tx) Append(d Draft) (*Entry, error) {
	if len(d.Streams) == 0 || repeats(d.Streams) {
		return nil, fault.New(fault.Invalid, "an entry needs a home stream and may name each stream once")
	}
	if size := len(d.Facts) + len(d.Body); size > maxEntryBytes {
		return nil, fault.New(fault.TooLarge, "an entry of %d bytes is over the limit of %d; split it", size, maxEntryBytes)
	}
	e := &Entry{Pos: tx.Size(), Header: entry.Header{Kind: d.Kind, Time: tx.now, Facts: d.Facts}}
	e.Links = make([]entry.Link, len(d.Streams))
	for i, s := range d.Streams {
		tip, err := tx.Tip(s)
		if err != nil {
			return nil, err
		}
		e.Links[i] = entry.Link{Stream: s, Seq: tip.Seq + 1, PrevPos: tip.Pos, Prev: tip.Hash}
	}
	if len(d.Drops) > 0 {
		e.Drops = slices.Compact(slices.Sorted(slices.Values(d.Drops)))
	}
	for _, pos := range e.Drops {
		if err := tx.checkDrop(pos, e.home()); err != nil {
			return nil, err
		}
	}
	tx.pending.add(e, tx.ledger.pack(e, d.Body))
	return e, nil
}

func repeats(streams []entry.Stream) bool {
	for i, s := range streams {
		if slices.Contains(streams[:i], s) {
			return true
		}
	}
	return false
}

// checkDrop keeps an erasure in the stream that it affects, where a scan will find it, and from covering for a stolen body.
func (tx *Tx) checkDrop(pos int64, home entry.Stream) error {
	if pos >= 0 && pos < tx.Size() && !tx.pending.dropped[pos] {
		e, err := tx.read(pos, true)
		if err != nil {
			return err
		}
		if e.home() == home && e.Dropped {
			return damagedEntry(pos, "has no body left to drop")
		}
		if e.home() == home && e.hadBody() {
			return nil
		}
	}
	return fault.New(fault.Invalid, "entry %d has no body that this stream can drop", pos)
}

// pending is what a commit's callbacks have appended. It reaches the database only after the last of them.
type pending struct {
	entries []*Entry
	rows    []storage.Row
	bytes   int
	tips    map[entry.Stream]Tip
	homes   map[entry.Stream][]int64
	dropped map[int64]bool
}

func (p *pending) add(e *Entry, row storage.Row) {
	if p.tips == nil {
		p.tips, p.homes, p.dropped = map[entry.Stream]Tip{}, map[entry.Stream][]int64{}, map[int64]bool{}
	}
	p.entries, p.rows = append(p.entries, e), append(p.rows, row)
	p.bytes += len(row.Header) + len(row.Body)
	p.homes[e.home()] = append(p.homes[e.home()], e.Pos)
	for _, link := range e.Links {
		p.tips[link.Stream] = Tip{link.Seq, e.Pos, e.Hash}
	}
	for _, pos := range e.Drops {
		p.dropped[pos] = true
	}
}

// truncate undoes all but the first n entries.
func (p *pending) truncate(n int) {
	for _, e := range slices.Backward(p.entries[n:]) {
		home := p.homes[e.home()]
		p.homes[e.home()] = home[:len(home)-1]
		for i := range e.Links {
			p.tips[e.Links[i].Stream] = before(&e.Links[i])
		}
		for _, pos := range e.Drops {
			delete(p.dropped, pos)
		}
	}
	p.entries, p.rows = p.entries[:n], p.rows[:n]
}

// change returns the unsealed state that follows the pending entries, and what the database needs to reach it.
func (v *View) change() (*state, *storage.Change, error) {
	p, next := &v.pending, v.state.next()
	change := &storage.Change{Entries: p.rows, Drops: slices.Sorted(maps.Keys(p.dropped))}
	for _, pos := range change.Drops {
		if i := pos - v.state.size; i >= 0 {
			p.rows[i].Body = nil
		}
	}
	for _, e := range p.entries {
		next.time = e.Time
		if block, complete := next.add(e.Hash); complete {
			change.Tree = append(change.Tree, block)
		}
	}
	moved := make(tipList, 0, len(p.tips))
	for s, tip := range p.tips {
		if tip.Seq > 0 && tip.Pos >= v.state.size {
			moved = append(moved, streamTip{s, tip})
		}
	}
	slices.SortFunc(moved, byStream)
	var err error
	if next.recent = next.recent.with(moved); len(next.recent) > recentTips {
		next.directory, err = v.fold(change, rootPage, next.directory, next.recent)
		next.recent = nil
	}
	return next, change, err
}
