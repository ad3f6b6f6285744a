// Command http compares writes over HTTP with writes through the library in the same run,
// and shows how the heap grows with the spaces in use. Server and clients share this process and its cores.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/server"
)

var (
	clients = flag.Int("clients", 64, "callers at once")
	writes  = flag.Int("writes", 10_000, "writes in each round")
	rounds  = flag.Int("rounds", 5, "rounds of each kind, in turn")
	spaces  = flag.Int("spaces", 0, "measure the heap up to this many spaces, and not throughput")
)

func main() {
	flag.Parse()
	// An embedder would hide the cost of HTTP behind its own.
	if err := os.Setenv("MEMVOUCH_EMBEDDER", "none"); err != nil {
		log.Fatal(err)
	}
	run := throughput
	if *spaces > 0 {
		run = heap
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func throughput(ctx context.Context) error {
	var ratios []float64
	for range max(*rounds, 1) {
		var rates [2]float64
		for i, remote := range []bool{false, true} {
			err := withStore(ctx, remote, func(store *memvouch.Store) error {
				started := time.Now()
				err := together(0, *writes, func(n int) error {
					_, err := store.Remember(ctx, note(n%*clients, n))
					return err
				})
				rates[i] = float64(*writes) / time.Since(started).Seconds()
				return err
			})
			if err != nil {
				return err
			}
		}
		ratios = append(ratios, rates[1]/rates[0])
		fmt.Printf("library %6.0f writes/s   HTTP %6.0f writes/s   ratio %.2f\n", rates[0], rates[1], rates[1]/rates[0])
	}
	slices.Sort(ratios)
	fmt.Printf("median ratio %.2f with %d clients on %d cores\n", ratios[len(ratios)/2], *clients, runtime.GOMAXPROCS(0))
	return nil
}

// heap writes five memories to each space and searches it, in a session of its own.
func heap(ctx context.Context) error {
	return withStore(ctx, true, func(store *memvouch.Store) error {
		const step = 5000
		for from := 0; from < *spaces; from += step {
			to := min(from+step, *spaces)
			err := together(from, to, func(space int) error {
				batch := memvouch.Batch{Session: fmt.Sprint("thread-", space)}
				for n := range 5 {
					batch.Steps = append(batch.Steps, memvouch.Step{Write: new(note(space, 5*space+n))})
				}
				_, written := store.Batch(ctx, batch)
				_, read := store.Recall(ctx, memvouch.Query{Space: batch.Steps[0].Write.Space, Query: "order", Session: batch.Session})
				return errors.Join(written, read)
			})
			if err != nil {
				return err
			}
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			fmt.Printf("%6d spaces   %4d MiB live\n", to, stats.HeapAlloc>>20)
		}
		return nil
	})
}

func note(space, n int) memvouch.Write {
	return memvouch.Write{
		Space:    memvouch.Space(fmt.Sprint("acme/user", space)),
		Text:     fmt.Sprintf("The customer asked about order %d on Tuesday, and would like it wrapped and left with a neighbour.", n),
		Metadata: memvouch.Metadata{"channel": "email"},
	}
}

// together shares the numbers in [from, to) among the clients.
func together(from, to int, do func(n int) error) error {
	var taken atomic.Int64
	var group errgroup.Group
	for range *clients {
		group.Go(func() error {
			for {
				n := from + int(taken.Add(1)) - 1
				if n >= to {
					return nil
				}
				if err := do(n); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// withStore gives use a new store, as an ingest principal sees it.
func withStore(ctx context.Context, remote bool, use func(*memvouch.Store) error) error {
	dir, err := os.MkdirTemp("", "memvouch-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	config := memvouch.Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust")}
	if err := memvouch.Init(ctx, config); err != nil {
		return err
	}
	store, err := memvouch.Open(ctx, config)
	if err != nil {
		return err
	}
	defer store.Close()
	app, err := store.AddPrincipal(ctx, memvouch.NewPrincipal{Name: "app", Role: "ingest"})
	if err != nil {
		return err
	}
	if remote {
		return overHTTP(ctx, store, app.Token, use)
	}
	return use(store.WithToken(app.Token))
}

func overHTTP(ctx context.Context, store *memvouch.Store, token string, use func(*memvouch.Store) error) error {
	s, err := server.New(server.Config{Stores: map[string]*memvouch.Store{"": store}})
	if err != nil {
		return err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	connected, err := memvouch.Connect("http://"+l.Addr().String(), token)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, l, nil) }()
	err = errors.Join(use(connected), connected.Close())
	stop()
	return errors.Join(err, <-ended)
}
