// Package postgres measures memvouch beside bare PostgreSQL in the same run, on two servers that it starts:
//
//	MEMVOUCH_TESTPOSTGRES=/usr/lib/postgresql/15/bin go test ./bench/postgres -bench . -benchtime 1x
package postgres

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

const (
	rounds   = 5 // the two sides take turns, and each figure is the median round's
	writers  = 64
	imported = 200_000
)

// text is 300 bytes that no other write shares.
func text(n int64) string {
	return fmt.Sprintf("%-300.300s", strings.Repeat(fmt.Sprintf("Pallet %d left dock %d for depot %d. ", n, n%97, n*7919%1000003), 9))
}

// A side makes one durable write for one of the writers.
type side func(writer int, n int64) error

type bench struct {
	*testing.B
	data, heads *pgtest.Cluster
	written     atomic.Int64
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatal(err)
	}
}

// bare is one prepared INSERT, and so one round trip and one commit, into a table with the same indexes.
func (b *bench) bare() side {
	b.data.SQL("CREATE TABLE IF NOT EXISTS public.bare (id bigint PRIMARY KEY, owner bigint, body bytea); CREATE INDEX IF NOT EXISTS owners ON public.bare (owner, id)")
	pool, err := pg.New(b.data.URL())
	b.must(err)
	conns := make([]*pg.Conn, writers)
	for i := range conns {
		conns[i], err = pool.Connect(b.Context())
		b.must(err)
		b.Cleanup(conns[i].Close)
	}
	return func(writer int, n int64) error {
		return conns[writer].Send(b.Context(), pg.SQL("INSERT INTO public.bare VALUES ($1, $2, $3)", pg.Int(n), pg.Int(int64(writer)), []byte(text(n))))
	}
}

// open makes a store, and opens it as an application on each of several servers.
func (b *bench) open(sharedHead bool, servers int) (stores []*memvouch.Store, config memvouch.Config) {
	config = memvouch.Config{Data: filepath.Join(b.TempDir(), "data"), Trust: b.TempDir(), DB: b.data.URL(), Embedder: "none"}
	if sharedHead {
		config.Head = b.heads.URL()
	}
	b.must(memvouch.Init(b.Context(), config))
	for i := range servers {
		store, err := memvouch.Open(b.Context(), config)
		b.must(err)
		b.Cleanup(func() { b.must(store.Close()) })
		if i == 0 {
			_, err = store.AddPrincipal(b.Context(), memvouch.NewPrincipal{Name: "app", Role: "ingest"})
			b.must(err)
		}
		stores = append(stores, store.As("app"))
	}
	return stores, config
}

func (b *bench) ours(sharedHead bool, servers int) side {
	stores, _ := b.open(sharedHead, servers)
	return func(writer int, n int64) error {
		w := memvouch.Write{Space: memvouch.Space(fmt.Sprint("user/", writer)), Text: text(n), Origin: memvouch.User}
		_, err := stores[writer%servers].Remember(b.Context(), w)
		return err
	}
}

// seconds returns the time a write, when so many writers make so many each.
func (b *bench) seconds(write side, writers, each int) float64 {
	start := time.Now()
	var wg sync.WaitGroup
	for writer := range writers {
		wg.Go(func() {
			for range each {
				if err := write(writer, b.written.Add(1)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	return time.Since(start).Seconds() / float64(writers*each)
}

func (b *bench) compare(ours, bare side, writers, each int) (oursSeconds, bareSeconds float64) {
	var o, r []float64
	for range rounds {
		o, r = append(o, b.seconds(ours, writers, each)), append(r, b.seconds(bare, writers, each))
	}
	slices.Sort(o)
	slices.Sort(r)
	return o[rounds/2], r[rounds/2]
}

func BenchmarkBesideBarePostgres(testingB *testing.B) {
	durable := []string{"fsync=on", "min_wal_size=1GB", "max_wal_size=2GB"}
	b := &bench{B: testingB, data: pgtest.Start(testingB, durable...), heads: pgtest.Start(testingB, durable...)}
	bare := b.bare()
	for _, c := range []struct {
		name    string
		shared  bool
		servers int
	}{{"head in a file", false, 1}, {"shared head", true, 1}, {"shared head, 3 servers", true, 3}} {
		ours := b.ours(c.shared, c.servers)
		o, r := b.compare(ours, bare, 1, 500)
		fmt.Printf("%-24s one writer: %.0f µs a write, bare %.0f µs, ratio %.2f\n", c.name, o*1e6, r*1e6, o/r)
		o, r = b.compare(ours, bare, writers, 100)
		fmt.Printf("%-24s %d writers: %.0f writes/s, bare %.0f, ratio %.2f\n", c.name, writers, 1/o, 1/r, r/o)
	}
	b.bulk()
}

// bulk measures what sizing needs: import, bytes a memory, and the audit.
func (b *bench) bulk() {
	stores, config := b.open(true, 1)
	start := time.Now()
	for first := 0; first < imported; first += 1000 {
		rows := memvouch.Rows{Origin: memvouch.User}
		for range 1000 {
			rows.Rows = append(rows.Rows, memvouch.Row{Space: memvouch.Space(fmt.Sprint("user/", first)), Text: text(b.written.Add(1))})
		}
		_, err := stores[0].ImportRows(b.Context(), rows)
		b.must(err)
	}
	importing := time.Since(start)
	_, schema, _ := strings.Cut(config.DB, "schema=")
	bytes, err := strconv.Atoi(b.data.SQL("SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relkind = 'r' AND relnamespace = '%s'::regnamespace", schema))
	b.must(err)
	start = time.Now()
	audit, err := memvouch.Verify(b.Context(), config, nil)
	if b.must(err); !audit.OK || audit.Entries < imported {
		b.Fatalf("%+v", audit)
	}
	fmt.Printf("import: %.0f memories/s, %d bytes a memory; audit: %.0f entries/s\n",
		imported/importing.Seconds(), bytes/imported, float64(audit.Entries)/time.Since(start).Seconds())
}
