package search

import (
	"math"
	"slices"
	"sync"
)

// Query asks for the K best memories.
type Query struct {
	Text   string
	Vector []float32 // optional; compared with vectors of the same size
	K      int
	Keep   func(id uint32) bool // optional; asked best first, at most once a memory, until K are kept
	Floor  float64              // the lowest Score wanted
}

// Hit is a memory and its relevance, from 0 to 1.
type Hit struct {
	ID    uint32
	Score float64
}

// ranking puts scored memories in order a band of scores at a time, since most searches need only the top.
type ranking struct {
	scores
	seen           []bool   // by slot: it has been queued
	queued, ranked []uint64 // a score's bits and then an id, so that they sort as hits do
}

// A search needs a few bytes for every memory, which all indexes share.
var rankings = sync.Pool{New: func() any { return &ranking{} }}

// Search returns the best memories first, and the later of two that tie.
func (x *Index) Search(q Query) []Hit {
	if q.K <= 0 || x.Len() == 0 {
		return nil
	}
	r := rankings.Get().(*ranking)
	defer func() {
		r.index = nil
		rankings.Put(r)
	}()
	r.measure(x, q)
	r.seen, r.queued = filled(r.seen, len(x.slots), false), r.queued[:0]

	var hits []Hit
	best, top := slices.Max(r.peaks), float32(math.Inf(1))
	for depth := float32(1.0 / 64); top > 0; depth *= 1.5 {
		bottom := best * max(1-depth, 0)
		for _, key := range slices.Backward(r.band(bottom, top)) {
			hit := Hit{ID: uint32(key), Score: float64(math.Float32frombits(uint32(key >> 32)))}
			if hit.Score < q.Floor {
				return hits
			}
			if q.Keep == nil || q.Keep(hit.ID) {
				if hits = append(hits, hit); len(hits) == q.K {
					return hits
				}
			}
		}
		top = bottom
	}
	return hits
}

// band returns, lowest first, the memories not yet returned that reach bottom. The last band ended at top.
// Each of them reaches bottom by itself or has a neighbour that does.
func (r *ranking) band(bottom, top float32) []uint64 {
	low := max(math.Float32bits(bottom), 1)
	width := math.Float32bits(top) - low
	for block, peak := range r.peaks {
		if math.Float32bits(peak) < low {
			continue
		}
		first := block * peakBlock
		for i, own := range r.own[first:min(first+peakBlock, len(r.own))] {
			if math.Float32bits(own)-low >= width {
				continue
			}
			r.queue(uint32(first + i))
			for _, side := range r.index.neighbours(uint32(first + i)) {
				for _, neighbour := range side {
					r.queue(neighbour)
				}
			}
		}
	}
	r.ranked = r.ranked[:0]
	r.queued = slices.DeleteFunc(r.queued, func(key uint64) bool {
		reached := uint32(key>>32) >= low
		if reached {
			r.ranked = append(r.ranked, key)
		}
		return reached
	})
	slices.Sort(r.ranked)
	return r.ranked
}

func (r *ranking) queue(slot uint32) {
	if !r.seen[slot] && r.own[slot] > 0 {
		r.seen[slot] = true
		r.queued = append(r.queued, uint64(math.Float32bits(r.inContext(slot)))<<32|uint64(r.index.slots[slot].id))
	}
}
