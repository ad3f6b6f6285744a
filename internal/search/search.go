package search

import (
	"cmp"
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

var scratch = sync.Pool{New: func() any { return &scores{} }}

// Search returns the best memories first, and the later of two that tie.
func (x *Index) Search(q Query) []Hit {
	if q.K <= 0 || x.Len() == 0 {
		return nil
	}
	s := scratch.Get().(*scores)
	defer func() {
		s.index = nil
		scratch.Put(s)
	}()
	s.measure(x, q)

	// Hits are ranked in bands of score, and a band is only opened if Keep left too few from those above.
	var hits []Hit
	above := float32(2)
	for size := min(q.K, x.Len()); ; size = min(8*size+64, x.Len()) {
		bottom := s.nthBest(size)
		for _, hit := range s.band(bottom, above) {
			if hit.Score < q.Floor {
				return hits
			}
			if q.Keep == nil || q.Keep(hit.ID) {
				if hits = append(hits, hit); len(hits) == q.K {
					return hits
				}
			}
		}
		if bottom == 0 || size == x.Len() || float64(bottom) <= q.Floor {
			return hits
		}
		above = bottom
	}
}

// nthBest returns the nth highest score without context, and 0 if fewer memories match.
func (s *scores) nthBest(n int) float32 {
	var best []float32
	var bar float32
	cut := func() {
		slices.Sort(best)
		best = append(best[:0], best[len(best)-n:]...)
		bar = best[0]
	}
	for slot := range s.words {
		if own := s.own(uint32(slot)); own > bar {
			if best = append(best, own); len(best) == 2*n {
				cut()
			}
		}
	}
	if len(best) >= n {
		cut()
	}
	return bar
}

// band ranks the memories that score from bottom up to, but not including, above.
// Each of them reaches bottom by itself, or has a neighbour that does.
func (s *scores) band(bottom, above float32) []Hit {
	var slots []uint32
	for i := range s.words {
		slot := uint32(i)
		if own := s.own(slot); own >= bottom && own > 0 {
			slots = append(slots, slot)
			s.index.around(slot, func(neighbour uint32, _ int) {
				if own := s.own(neighbour); own > 0 && own < bottom {
					slots = append(slots, neighbour)
				}
			})
		}
	}
	var hits []Hit
	for _, slot := range slots {
		if score := s.inContext(slot); score >= bottom && score < above {
			hits = append(hits, Hit{s.index.slots[slot].id, float64(score)})
		}
	}
	slices.SortFunc(hits, bestFirst)
	return slices.Compact(hits)
}

func bestFirst(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.ID, a.ID)) }
