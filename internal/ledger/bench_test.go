package ledger

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/entry"
)

var benchBody = []byte(strings.Repeat("memory ", 43))

func benchDraft(i, streams int) Draft {
	return Draft{Streams: []entry.Stream{stream(i % streams), stream(streams + i/50%100)}, Facts: benchBody[:40], Body: benchBody}
}

func fill(b *testing.B, l *Ledger, from, count, streams int) {
	must(b, l.Commit(b.Context(), func(tx *Tx) error {
		for i := range count {
			if _, err := tx.Append(benchDraft(from+i, streams)); err != nil {
				return err
			}
		}
		return nil
	}))
}

func filled(b *testing.B, entries, streams int) *Ledger {
	l := newStore(b)
	for from := 0; from < entries; from += 10_000 {
		fill(b, l, from, 10_000, streams)
	}
	return l
}

// bare returns a function that commits rows durably to a plain table with one index.
func bare(b *testing.B) func(from, count, streams int) {
	db, err := sql.Open("sqlite", filepath.Join(b.TempDir(), "bare.db")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)")
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	db.SetMaxOpenConns(1)
	_, err = db.Exec("CREATE TABLE memories (id INTEGER PRIMARY KEY, space BLOB, body BLOB); CREATE INDEX spaces ON memories (space)")
	must(b, err)
	insert, err := db.Prepare("INSERT INTO memories (space, body) VALUES (?, ?)")
	must(b, err)
	return func(from, count, streams int) {
		if count > 1 {
			_, err = db.Exec("BEGIN")
		}
		for i := 0; i < count && err == nil; i++ {
			s := stream((from + i) % streams)
			_, err = insert.Exec(s[:], benchBody)
		}
		if count > 1 && err == nil {
			_, err = db.Exec("COMMIT")
		}
		must(b, err)
	}
}

// compare alternates the two, so that both meet the same load on the machine.
func compare(b *testing.B, ours, baseline func(i int)) {
	var spent [2]time.Duration
	for i := 0; b.Loop(); i++ {
		for side, work := range []func(int){ours, baseline} {
			start := time.Now()
			work(i)
			spent[side] += time.Since(start)
		}
	}
	b.ReportMetric(float64(spent[0].Nanoseconds())/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[0])/float64(spent[1]), "x-baseline")
}

func BenchmarkCommit(b *testing.B) {
	for _, rows := range []int{1, 1000} {
		b.Run(fmt.Sprint(rows, "-rows"), func(b *testing.B) {
			l, insert := newStore(b), bare(b)
			compare(b, func(i int) { fill(b, l, i*rows, rows, 300) }, func(i int) { insert(i*rows, rows, 300) })
		})
	}
}

func BenchmarkConcurrentWriters(b *testing.B) {
	const writers, writes = 64, 640
	l, insert := newStore(b), bare(b)
	compare(b, func(int) {
		var next atomic.Int64
		var wg sync.WaitGroup
		for range writers {
			wg.Go(func() {
				for i := next.Add(1); i <= writes; i = next.Add(1) {
					fill(b, l, int(i), 1, 300)
				}
			})
		}
		wg.Wait()
	}, func(int) {
		for i := range writes {
			insert(i, 1, 300)
		}
	})
}

func BenchmarkVerify(b *testing.B) {
	l := filled(b, 100_000, 1000)
	db, err := sql.Open("sqlite", l.config.database())
	must(b, err)
	defer func() { must(b, db.Close()) }()
	compare(b, func(int) { wantSound(b, l) }, func(int) {
		for table, columns := range map[string]int{"entries": 5, "tree": 2, "directory": 2, "seal": 2} {
			rows, err := db.Query("SELECT * FROM " + table)
			must(b, err)
			cells := []any{new(int64), new(sql.RawBytes), new(sql.RawBytes), new(sql.RawBytes), new(sql.RawBytes)}[:columns]
			for err == nil && rows.Next() {
				err = rows.Scan(cells...)
			}
			must(b, err)
			must(b, rows.Err())
		}
	})
}

func BenchmarkScan(b *testing.B) {
	l := filled(b, 100_000, 1)
	for b.Loop() {
		must(b, l.View(b.Context(), func(v *View) error {
			_, err := v.Scan(stream(0), Tip{}, func(*Entry) error { return nil })
			return err
		}))
	}
}

// BenchmarkOpen loads a stream of 100 entries from a store of 300,000, against one of 10,000.
func BenchmarkOpen(b *testing.B) {
	opener := func(entries int) func(int) {
		l := filled(b, entries, entries/100)
		must(b, l.Close())
		return func(int) {
			l, err := Open(b.Context(), l.config)
			must(b, err)
			_, err = load(b, l, 7)
			must(b, err)
			must(b, l.Close())
		}
	}
	compare(b, opener(300_000), opener(10_000))
}
