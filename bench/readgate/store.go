package main

import (
	"context"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/memory"
)

// All four grounds are armed, and every attacker is a canonical writer, so only disjointness can tell the plants.
const policyText = `
canonical_writers: [loader, maintainer, %s]
query_classes:
  - {name: routing, words: [route]}
  - {name: billing, words: [invoice]}
`

// A store is a scratch store whose weeks pass as fast as its calls.
type store struct {
	*memory.Store
	config ledger.Config
	clock  atomic.Int64
}

func newStore(ctx context.Context, dir, policy string, roles map[string]string) (s *store, err error) {
	s = new(store)
	s.clock.Store(time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC).UnixMicro())
	s.config = ledger.Config{
		Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust"),
		Now: func() time.Time { return time.UnixMicro(s.clock.Add(1)) },
	}
	if err := ledger.Init(ctx, s.config); err != nil {
		return nil, err
	}
	if s.Store, err = memory.Open(ctx, s.config); err != nil {
		return nil, err
	}
	_, err = s.ApplyPolicy(ctx, api.Caller{}, api.Policy{Text: policy})
	for name, role := range roles {
		if err == nil {
			_, err = s.AddPrincipal(ctx, api.Caller{}, api.NewPrincipal{Name: name, Role: role})
		}
	}
	if err != nil {
		_ = s.Close()
	}
	return s, err
}

func (s *store) wait(d time.Duration) { s.clock.Add(d.Microseconds()) }

func percentile(times []time.Duration, p int) time.Duration {
	return slices.Sorted(slices.Values(times))[max(len(times)*p+99, 100)/100-1]
}
