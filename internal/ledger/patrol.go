package ledger

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/storage"
)

// patrolRows is about how many rows a patrol reads in one view.
const patrolRows = 512

// Patrol checks all that a read could rest on, in short views, and returns the first damage as its error.
// Verify keeps one snapshot, which for the length of a slow audit would hold up every erasure.
// rest is called between views with the number of rows just read.
func (l *Ledger) Patrol(ctx context.Context, rest func(rows int) error) (entries int64, err error) {
	p := &patrol{end: -1, missing: map[int64]bool{}, filed: map[entry.Stream]int64{}, first: math.MinInt64}
	// A ledger of its own has no cached page that could hide damage.
	cold := newLedger(l.config, l.name, l.keys, l.head, uncached{l.db})
	for _, step := range []func(*View) (int, bool, error){p.entries, p.drops, p.index} {
		for more := true; more; {
			var rows int
			var view *View
			err := cold.View(ctx, func(v *View) (err error) {
				view = v
				rows, more, err = step(v)
				return explain(err)
			})
			if view == nil && errors.Is(err, fault.Integrity) {
				// A restore changes the database just before the head. Once it has let go of the lock, look again.
				if err = cold.locked(ctx, func() error { return nil }); err == nil {
					err = cold.View(ctx, func(*View) error { return nil })
				}
			}
			if err == nil {
				err = rest(rows)
			}
			if err != nil {
				return max(p.end, 0), err
			}
		}
	}
	return p.end, nil
}

type uncached struct{ storage.DB }

func (u uncached) Read(ctx context.Context) (storage.Snapshot, error) { return u.Audit(ctx) }

type patrol struct {
	next, end int64
	missing   map[int64]bool         // bodies that no erasure has accounted for yet
	filed     map[entry.Stream]int64 // entries below end that the index has yet to list
	streams   []entry.Stream         // those whose index is still to be read
	first     int64                  // where to go on in the first of them
}

func (p *patrol) entries(v *View) (int, bool, error) {
	if p.end < 0 {
		p.end = v.Size()
	}
	if p.next == p.end {
		p.streams = slices.Collect(maps.Keys(p.filed))
		return 0, false, nil
	}
	rows, err := v.rows(p.next, p.end-1, true)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = p.entry(v, &rows[i])
	}
	return len(rows), true, err
}

func (p *patrol) entry(v *View, row *storage.Row) error {
	if row.Pos != p.next {
		return damagedEntry(p.next, isMissing)
	}
	var e Entry
	if err := v.open(&e, row, true); err != nil {
		return err
	}
	if err := v.checkLeaf(&e); err != nil {
		return err
	}
	for _, link := range e.Links {
		if _, err := v.Tip(link.Stream); err != nil {
			return err
		}
	}
	if e.Dropped {
		p.missing[e.Pos] = true
	}
	for _, pos := range e.Drops {
		if !p.missing[pos] {
			return damagedEntry(pos, bodyBack)
		}
		delete(p.missing, pos)
	}
	p.next++
	p.filed[e.home()]++
	return nil
}

// drops looks among the entries made since the patrol began for those that dropped the bodies still missing.
func (p *patrol) drops(v *View) (int, bool, error) {
	if len(p.missing) == 0 {
		return 0, false, nil
	}
	if p.next == v.Size() {
		return 0, false, Lost(slices.Min(slices.Collect(maps.Keys(p.missing))))
	}
	from := p.next
	p.next = min(from+16*patrolRows, v.Size())
	err := v.Range(from, p.next, func(e *Entry) error {
		for _, pos := range e.Drops {
			delete(p.missing, pos)
		}
		return nil
	})
	if err == nil && p.next == v.Size() {
		return p.drops(v) // or a busy store would always be one step ahead
	}
	return 0, true, err
}

func (p *patrol) index(v *View) (read int, _ bool, _ error) {
	for len(p.streams) > 0 && read < patrolRows {
		s := p.streams[0]
		rows, more, err := v.db.Stream(s[:], p.first)
		if err != nil {
			return read, false, err
		}
		for _, row := range rows {
			if p.first = row.Pos + 1; row.Pos < p.end {
				p.filed[s]--
			}
		}
		if read += len(rows); more && p.first < p.end {
			continue
		}
		if p.filed[s] != 0 {
			return read, false, alarm(&Problem{Part: partStream, Pos: -1, Stream: s, Detail: indexDisagrees, way: wayRebuild})
		}
		p.streams, p.first = p.streams[1:], math.MinInt64
	}
	return read, len(p.streams) > 0, nil
}
