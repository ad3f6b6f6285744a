package storagetest

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/memvouch/memvouch/internal/storage"
)

// fakePart is small, so that callers have to ask for more.
const fakePart = 3

// Fake is a backend in memory that can lose power or be put back to an earlier state.
type Fake struct {
	// Unsynced makes commits visible without making them durable.
	Unsynced bool

	writer           sync.Mutex
	mu               sync.Mutex
	visible, durable State
}

// State is the whole content of a Fake, and a snapshot of it.
type State struct {
	rows  map[int64]storage.Row
	pages [2]map[int64]storage.Page
	seal  []byte
}

// State returns what is visible now.
func (f *Fake) State() State {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.visible
}

// Restore replaces the content.
func (f *Fake) Restore(s State) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.visible, f.durable = s, s
}

// CutPower drops the commits since the last synced one.
func (f *Fake) CutPower() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.visible = f.durable
}

// Read implements storage.DB.
func (f *Fake) Read(context.Context) (storage.Snapshot, error) { return f.State(), nil }

// Audit implements storage.DB.
func (f *Fake) Audit(ctx context.Context) (storage.Snapshot, error) { return f.Read(ctx) }

// Write implements storage.DB.
func (f *Fake) Write(context.Context) (storage.Writer, error) {
	f.writer.Lock()
	return &fakeWriter{f.State(), f, sync.OnceFunc(f.writer.Unlock)}, nil
}

// Scrub implements storage.DB.
func (f *Fake) Scrub(context.Context, bool) error { return nil }

// Replace implements storage.DB.
func (f *Fake) Replace(ctx context.Context, from storage.Snapshot) error {
	next := new(Fake)
	err := storage.Parts(ctx, from, func(part *storage.Change) error {
		return (&fakeWriter{State: next.State(), fake: next}).Commit(part)
	})
	if err == nil {
		f.Restore(next.State())
	}
	return err
}

// Compact implements storage.DB.
func (f *Fake) Compact(context.Context) error { return nil }

// Bytes implements storage.DB.
func (f *Fake) Bytes(context.Context) (n int64, _ error) {
	for _, row := range f.State().rows {
		n += int64(len(row.Header) + len(row.Body))
	}
	return n, nil
}

// Close implements storage.DB.
func (f *Fake) Close() error { return nil }

type fakeWriter struct {
	State
	fake   *Fake
	unlock func()
}

func (w *fakeWriter) Close() { w.unlock() }

func (w *fakeWriter) Commit(change *storage.Change) error {
	next := State{rows: map[int64]storage.Row{}, seal: change.Seal}
	maps.Copy(next.rows, w.rows)
	for _, row := range change.Entries {
		if _, taken := next.rows[row.Pos]; taken {
			return fmt.Errorf("%w: position %d is taken", storage.ErrDamaged, row.Pos)
		}
		next.rows[row.Pos] = row
	}
	for _, pos := range change.Drops {
		row := next.rows[pos]
		row.Body = nil
		next.rows[pos] = row
	}
	for _, r := range change.Rewrites {
		row := next.rows[r.Pos]
		row.Tag, row.Body = r.Tag, r.Body
		next.rows[r.Pos] = row
	}
	for table, pages := range [][]storage.Page{storage.Tree: change.Tree, storage.Directory: change.Directory} {
		next.pages[table] = map[int64]storage.Page{}
		maps.Copy(next.pages[table], w.pages[table])
		for _, p := range pages {
			next.pages[table][p.ID] = p
		}
	}
	w.fake.mu.Lock()
	defer w.fake.mu.Unlock()
	if w.fake.visible = next; !w.fake.Unsynced {
		w.fake.durable = next
	}
	return nil
}

func pick[T any](all map[int64]T, keep func(int64) bool) (items []T, more bool) {
	for _, id := range slices.Sorted(maps.Keys(all)) {
		if keep(id) {
			items = append(items, all[id])
		}
	}
	return items[:min(len(items), fakePart)], len(items) > fakePart
}

// Seal implements storage.Snapshot.
func (s State) Seal() ([]byte, int64, error) {
	return s.seal, slices.Max(append(slices.Collect(maps.Keys(s.rows)), -1)), nil
}

// Entries implements storage.Snapshot.
func (s State) Entries(first, last int64, bodies bool) ([]storage.Row, bool, error) {
	rows, more := pick(s.rows, func(pos int64) bool { return first <= pos && pos <= last })
	for i := range rows {
		if !bodies {
			rows[i].Body = nil
		}
	}
	return rows, more, nil
}

// Stream implements storage.Snapshot.
func (s State) Stream(stream []byte, first int64) ([]storage.Row, bool, error) {
	rows, more := pick(s.rows, func(pos int64) bool { return first <= pos && bytes.Equal(s.rows[pos].Stream, stream) })
	return rows, more, nil
}

// Index implements storage.Snapshot.
func (s State) Index(fn func([]byte, int64)) error {
	positions := slices.Sorted(maps.Keys(s.rows))
	slices.SortStableFunc(positions, func(a, b int64) int { return bytes.Compare(s.rows[a].Stream, s.rows[b].Stream) })
	for _, pos := range positions {
		fn(s.rows[pos].Stream, pos)
	}
	return nil
}

// Pages implements storage.Snapshot.
func (s State) Pages(table storage.Table, first, last int64) ([]storage.Page, bool, error) {
	pages, more := pick(s.pages[table], func(id int64) bool { return first <= id && id <= last })
	return pages, more, nil
}

// Close implements storage.Snapshot.
func (State) Close() {}
