package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

const chaosKeys = 4

// An access writes a value that no other does, or reads if value is empty.
type access struct{ key, value string }

var registers = porcupine.Model{
	Partition: func(history []porcupine.Operation) (parts [][]porcupine.Operation) {
		byKey := map[string][]porcupine.Operation{}
		for _, op := range history {
			key := op.Input.(access).key
			byKey[key] = append(byKey[key], op)
		}
		for _, part := range byKey {
			parts = append(parts, part)
		}
		return parts
	},
	Init: func() any { return "" },
	Step: func(state, input, output any) (bool, any) {
		if value := input.(access).value; value != "" {
			return true, value
		}
		return output == state, state
	},
}

type chaos struct {
	t       *testing.T
	servers [3]atomic.Pointer[memvouch.Store]
	clock   atomic.Int64 // orders calls and returns
	served  atomic.Int64

	mu                sync.Mutex
	history, doubtful []porcupine.Operation
	refused           []access
}

func (c *chaos) client(ctx context.Context, id int) {
	rng := rand.New(rand.NewPCG(11, uint64(id)))
	for n := 0; ctx.Err() == nil; n++ {
		store, in := c.servers[rng.IntN(len(c.servers))].Load(), access{key: fmt.Sprint("key", rng.IntN(chaosKeys))}
		if rng.IntN(2) == 0 {
			in.value = fmt.Sprintf("value %d of client %d", n, id)
		}
		if !c.call(store, in) {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (c *chaos) call(store *memvouch.Store, in access) (served bool) {
	op := porcupine.Operation{Input: in, Output: "", Call: c.clock.Add(1)}
	var m *memvouch.Memory
	var err error
	if in.value != "" {
		_, err = store.Remember(c.t.Context(), memvouch.Write{Key: in.key, Text: in.value})
	} else if m, err = store.Get(c.t.Context(), memvouch.Lookup{Key: in.key}); err == nil {
		op.Output = m.Text
	}
	op.Return = c.clock.Add(1)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err == nil, in.value == "" && errors.Is(err, memvouch.ErrNotFound):
		c.history = append(c.history, op)
		c.served.Add(1)
		return true
	case !errors.Is(err, memvouch.ErrOutcomeUnknown) && !errors.Is(err, memvouch.ErrUnavailable):
		c.t.Errorf("false alarm on %v: %v", in, err)
	case in.value == "":
	case errors.Is(err, memvouch.ErrOutcomeUnknown):
		op.Return = math.MaxInt64
		c.doubtful = append(c.doubtful, op)
	default:
		c.refused = append(c.refused, in)
	}
	return false
}

// settle waits for progress rather than for time, so a slow machine sees the same faults.
func (c *chaos) settle() {
	target := c.served.Load() + 40
	pgtest.Await(c.t, "calls to be served again", func() bool { return c.served.Load() >= target || c.t.Failed() })
}

// stored returns every value that any key has had.
func (c *chaos) stored() map[string]bool {
	store, values := c.servers[0].Load(), map[string]bool{}
	for i := range chaosKeys {
		m, err := store.Get(c.t.Context(), memvouch.Lookup{Key: fmt.Sprint("key", i)})
		noError(c.t, err)
		for versions := (memvouch.Versions{ID: m.ID}); ; {
			page, err := store.History(c.t.Context(), versions)
			noError(c.t, err)
			for _, version := range page.Memories {
				values[version.Text] = true
			}
			if versions.Cursor = page.Next; page.Next == "" {
				break
			}
		}
	}
	return values
}

func TestThreeServersUnderFaultsAreLinearizable(t *testing.T) {
	t.Parallel()
	data, heads := pgtest.Start(t), pgtest.Start(t)
	in := newInstallation(t, "--db", data.URL(), "--head", heads.URL())
	in.must("init")
	c, token := &chaos{t: t}, in.token("boss", "operator")
	var processes [len(c.servers)]*serverProcess
	start := func(i int) {
		processes[i] = in.serve()
		c.servers[i].Store(connectTo(t, processes[i].url, token))
	}
	var faults []func()
	for i := range processes {
		start(i)
		faults = append(faults, func() { kill(processes[i]); start(i) })
	}
	for _, cluster := range []*pgtest.Cluster{data, heads} {
		const cut = "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE application_name = 'memvouch' AND "
		faults = append(faults,
			func() { cluster.Kill(); cluster.Resume() },
			func() { cluster.SQL(cut + "random() < 0.5") },
			// Cutting whoever holds a lock lets two servers believe that they have it.
			func() {
				for range 10 {
					cluster.SQL(cut + "pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND granted)")
				}
			})
	}
	faults = slices.Repeat(faults, 2)
	rand.New(rand.NewPCG(11, 11)).Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })

	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	defer clients.Wait()
	defer stop()
	for id := range 6 {
		clients.Go(func() { c.client(ctx, id) })
	}
	for _, fault := range faults {
		c.settle()
		fault()
	}
	c.settle()
	stop()
	clients.Wait()
	for i := range len(c.servers) * chaosKeys {
		if !c.call(c.servers[i/chaosKeys].Load(), access{key: fmt.Sprint("key", i%chaosKeys)}) {
			t.Fatal("a server did not recover")
		}
	}
	in.must("verify")
	c.judge(c.stored())
}

func (c *chaos) judge(stored map[string]bool) {
	for _, op := range c.history {
		if value := op.Input.(access).value; value != "" && !stored[value] {
			c.t.Errorf("%q was acknowledged and is lost", value)
		}
	}
	for _, in := range c.refused {
		if stored[in.value] {
			c.t.Errorf("%q was refused and is stored", in.value)
		}
	}
	took := slices.DeleteFunc(slices.Clone(c.doubtful), func(op porcupine.Operation) bool { return !stored[op.Input.(access).value] })
	c.t.Logf("%d calls served, %d writes refused, %d in doubt of which %d took effect", len(c.history), len(c.refused), len(c.doubtful), len(took))

	// A write in doubt that nobody read can be put last, and leaving it open would only slow the search.
	took = slices.DeleteFunc(took, func(write porcupine.Operation) bool {
		return !slices.ContainsFunc(c.history, func(op porcupine.Operation) bool { return op.Output == write.Input.(access).value })
	})
	if result := porcupine.CheckOperationsTimeout(registers, append(c.history, took...), 5*time.Minute); result != porcupine.Ok {
		c.t.Errorf("the history is not linearizable: %s", result)
	}
}
