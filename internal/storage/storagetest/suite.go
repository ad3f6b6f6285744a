// Package storagetest is the one suite that every storage backend passes, and a fake backend.
package storagetest

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"testing"

	"github.com/memvouch/memvouch/internal/storage"
)

// Run tests a backend. create returns a new, empty one.
func Run(t *testing.T, create func(*testing.T) storage.DB) {
	for name, test := range map[string]func(*testing.T, storage.DB){
		"rows come back as written":       rowsComeBack,
		"pages are replaced":              pagesAreReplaced,
		"a snapshot does not move":        snapshotsHold,
		"a failed commit writes nothing":  commitsAreAtomic,
		"writers take turns at the start": writersTakeTurns,
		"rows are rewritten":              rowsAreRewritten,
		"all content is replaced":         contentIsReplaced,
	} {
		t.Run(name, func(t *testing.T) {
			db := create(t)
			t.Cleanup(func() { must(t, db.Close()) })
			test(t, db)
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func commit(t *testing.T, db storage.DB, change storage.Change) error {
	w, err := db.Write(t.Context())
	must(t, err)
	defer w.Close()
	return w.Commit(&change)
}

func read(t *testing.T, db storage.DB) storage.Snapshot {
	s, err := db.Read(t.Context())
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func sampleRows(n int) []storage.Row {
	rows := make([]storage.Row, n)
	for i := range rows {
		rows[i] = storage.Row{Pos: int64(i), Stream: []byte{0, byte(i % 2)}, Header: fmt.Appendf(nil, "header\x00%d", i), Tag: []byte{0xff}}
		if i%5 != 4 {
			rows[i].Body = fmt.Appendf(nil, "body %d", i)
		}
	}
	return rows
}

func collect(t *testing.T, first int64, part func(first int64) ([]storage.Row, bool, error)) (all []storage.Row) {
	for {
		rows, more, err := part(first)
		must(t, err)
		if all = append(all, rows...); !more {
			return all
		}
		first = rows[len(rows)-1].Pos + 1
	}
}

func wantSeal(t *testing.T, s storage.Snapshot, want string, wantLast int64) {
	t.Helper()
	seal, last, err := s.Seal()
	must(t, err)
	equal(t, "seal and last position", []any{string(seal), last}, []any{want, wantLast})
}

func rowsComeBack(t *testing.T, db storage.DB) {
	const n = 1100
	must(t, commit(t, db, storage.Change{Entries: sampleRows(n), Drops: []int64{1}, Seal: []byte("a")}))
	must(t, commit(t, db, storage.Change{Drops: []int64{2}, Seal: []byte("b")}))
	want := sampleRows(n)
	want[1].Body, want[2].Body = nil, nil

	s := read(t, db)
	wantSeal(t, s, "b", n-1)
	equal(t, "all rows", collect(t, math.MinInt64, func(first int64) ([]storage.Row, bool, error) {
		return s.Entries(first, math.MaxInt64, true)
	}), want)

	var odd []storage.Row
	var index, wantIndex [][2]int64
	for parity := range 2 {
		for i := parity; i < n; i += 2 {
			if wantIndex = append(wantIndex, [2]int64{int64(parity), int64(i)}); parity == 1 {
				odd = append(odd, want[i])
			}
		}
	}
	equal(t, "one stream", collect(t, 3, func(first int64) ([]storage.Row, bool, error) {
		return s.Stream([]byte{0, 1}, first)
	}), odd[1:])
	must(t, s.Index(func(stream []byte, pos int64) { index = append(index, [2]int64{int64(stream[1]), pos}) }))
	equal(t, "index", index, wantIndex)

	rows, more, err := s.Entries(5, 5, false)
	must(t, err)
	want[5].Body = nil
	equal(t, "one header", []any{rows, more}, []any{want[5:6], false})
}

func pagesAreReplaced(t *testing.T, db storage.DB) {
	page := func(id int64, data string) storage.Page { return storage.Page{ID: id, Data: []byte(data)} }
	must(t, commit(t, db, storage.Change{Tree: []storage.Page{page(1, "tree")}, Directory: []storage.Page{page(1<<60, "deep"), page(1, "old")}, Seal: []byte("a")}))
	must(t, commit(t, db, storage.Change{Directory: []storage.Page{page(1, "new")}, Seal: []byte("b")}))
	s := read(t, db)
	for table, want := range map[storage.Table][]storage.Page{
		storage.Tree:      {page(1, "tree")},
		storage.Directory: {page(1, "new"), page(1<<60, "deep")},
	} {
		got, _, err := s.Pages(table, 1, 1<<60)
		must(t, err)
		equal(t, "pages", got, want)
	}
}

func snapshotsHold(t *testing.T, db storage.DB) {
	before := read(t, db)
	wantSeal(t, before, "", -1)
	must(t, commit(t, db, storage.Change{Entries: sampleRows(2), Seal: []byte("a")}))
	wantSeal(t, before, "", -1)
	wantSeal(t, read(t, db), "a", 1)
}

func commitsAreAtomic(t *testing.T, db storage.DB) {
	rows := sampleRows(40)
	must(t, commit(t, db, storage.Change{Entries: rows[:1], Seal: []byte("a")}))
	if err := commit(t, db, storage.Change{Entries: append(rows[1:], rows[0]), Seal: []byte("b")}); !errors.Is(err, storage.ErrDamaged) {
		t.Fatalf("writing over a row gave %v", err)
	}
	wantSeal(t, read(t, db), "a", 0)
}

func writersTakeTurns(t *testing.T, db storage.DB) {
	const writers = 8
	rows := sampleRows(writers)
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			w, err := db.Write(t.Context())
			if err != nil {
				t.Error(err)
				return
			}
			defer w.Close()
			_, last, err := w.Seal()
			if err := errors.Join(err, w.Commit(&storage.Change{Entries: rows[last+1:][:1], Seal: []byte("a")})); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	wantSeal(t, read(t, db), "a", writers-1)
}

func allRows(t *testing.T, s storage.Snapshot) []storage.Row {
	return collect(t, math.MinInt64, func(first int64) ([]storage.Row, bool, error) { return s.Entries(first, math.MaxInt64, true) })
}

func rowsAreRewritten(t *testing.T, db storage.DB) {
	must(t, commit(t, db, storage.Change{Entries: sampleRows(6), Seal: []byte("a")}))
	want := sampleRows(6)
	want[3].Tag, want[3].Body, want[4].Tag = []byte("tag"), []byte("body"), []byte("tag")
	must(t, commit(t, db, storage.Change{Rewrites: want[3:5], Seal: []byte("b")}))
	must(t, db.Compact(t.Context()))
	if n, err := db.Bytes(t.Context()); err != nil || n <= 0 {
		t.Fatalf("the database takes %d bytes: %v", n, err)
	}
	equal(t, "all rows", allRows(t, read(t, db)), want)
}

func contentIsReplaced(t *testing.T, db storage.DB) {
	old, pages := []storage.Page{{ID: 9, Data: []byte("old")}}, []storage.Page{{ID: 1, Data: []byte("new")}}
	must(t, commit(t, db, storage.Change{Entries: sampleRows(30), Drops: []int64{1}, Tree: old, Directory: old, Seal: []byte("a")}))
	from := new(Fake)
	must(t, commit(t, from, storage.Change{Entries: sampleRows(10), Tree: pages, Directory: pages, Seal: []byte("b")}))
	must(t, db.Replace(t.Context(), from.State()))
	s := read(t, db)
	wantSeal(t, s, "b", 9)
	equal(t, "all rows", allRows(t, s), sampleRows(10))
	for _, table := range []storage.Table{storage.Tree, storage.Directory} {
		got, _, err := s.Pages(table, 0, 99)
		must(t, err)
		equal(t, "pages", got, pages)
	}
}
