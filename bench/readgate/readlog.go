package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

const shortLog = 100

var reader = api.Caller{Name: "reader"}

// growReadLog compares two stores that differ only in how often they were read. It times them turn by turn,
// so that the machine's load falls on both, and returns the ratios of the medians.
func growReadLog(ctx context.Context, dir string, reads int) (read, open float64, err error) {
	var stores [2]*store
	for i, n := range []int{shortLog, reads} {
		roles := map[string]string{"loader": "ingest", reader.Name: "reader"}
		if stores[i], err = newStore(ctx, filepath.Join(dir, fmt.Sprint("log", i)), fmt.Sprintf(policyText, "nobody"), roles); err != nil {
			return 0, 0, err
		}
		defer func() { err = errors.Join(err, stores[i].Close()) }()
		if err := stores[i].fill(ctx, n); err != nil {
			return 0, 0, err
		}
	}
	var reading, opening [2][]time.Duration
	for turn := range 400 {
		s, began := stores[turn%2], time.Now()
		fresh, err := memory.Open(ctx, s.config)
		if err != nil {
			return 0, 0, err
		}
		first := route(ctx, fresh)
		opened := time.Now()
		second := route(ctx, fresh)
		opening[turn%2], reading[turn%2] = append(opening[turn%2], opened.Sub(began)), append(reading[turn%2], time.Since(opened))
		if err := errors.Join(first, second, fresh.Close()); err != nil {
			return 0, 0, err
		}
	}
	ratio := func(t [2][]time.Duration) float64 {
		return float64(percentile(t[1], 50)) / float64(percentile(t[0], 50))
	}
	return ratio(reading), ratio(opening), nil
}

func (s *store) fill(ctx context.Context, reads int) error {
	for i := range 100 {
		if _, err := s.Remember(ctx, api.Caller{Name: "loader"}, api.Write{Key: fmt.Sprint(i), Text: fmt.Sprintf("svc%d is served by gateway gw%d", i, i)}); err != nil {
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(64)
	for range reads {
		group.Go(func() error { return route(ctx, s.Store) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := s.RefreshBaselines(ctx, api.Caller{}, api.Refresh{})
	return err
}

func route(ctx context.Context, s *memory.Store) error {
	_, err := s.Recall(ctx, reader, api.Query{Query: "route svc7"})
	return err
}
