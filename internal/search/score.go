package search

import (
	"math"
	"time"
)

// docs/recall.md explains these.
const (
	saturation   = 0.9 // BM25's k1
	lengthWeight = 0.4 // BM25's b
	unseen       = 10  // memories assumed beyond those held, so that a tiny index scores like a large one

	wordShare = 0.6 // of a score, against the cosine
	unrelated = 0.2 // the cosine below which a memory must share a term
	noVector  = -2  // below any cosine

	reach      = 2 // neighbours on each side that lend context
	lent       = 0.6
	contextGap = uint64(30 * time.Minute / time.Microsecond)
)

// scores holds one query's measure of every memory, by slot. Both measures are complete,
// so a memory found one way always has its true score the other way.
type scores struct {
	index    *Index
	words    []float32
	cosines  []float32 // empty without vectors
	postings []posting
}

func (s *scores) measure(x *Index, q Query) {
	s.index, s.cosines = x, s.cosines[:0]
	t, query := x.table(len(q.Vector)), Quantize(q.Vector)
	if t == nil || query.Scale == 0 {
		s.measureWords(q.Text)
		return
	}
	s.cosines = resized(s.cosines, len(x.slots))
	s.cosines[0] = noVector
	for n := 1; n < len(s.cosines); n *= 2 {
		copy(s.cosines[n:], s.cosines[:n])
	}
	t.scan(query, s.cosines, func() { s.measureWords(q.Text) })
}

func resized(s []float32, n int) []float32 {
	if cap(s) < n {
		return make([]float32, n, n+n/8)
	}
	return s[:n]
}

// measureWords computes BM25 as a share of the most that the query could score.
func (s *scores) measureWords(text string) {
	x := s.index
	s.words = resized(s.words, len(x.slots))
	clear(s.words)
	perTerm := float32(saturation * lengthWeight * float64(x.Len()) / float64(max(x.total, 1)))
	var most float32
	for _, term := range queryTerms(text) {
		s.postings = x.words.postings(s.postings[:0], term, x.lengths)
		rarity := float32(math.Log(float64(x.Len()+unseen+1) / (float64(len(s.postings)) + 0.5)))
		most += rarity
		for _, p := range s.postings {
			count := float32(p.count)
			s.words[p.slot] += rarity * count / (count + saturation*(1-lengthWeight) + perTerm*float32(x.lengths[p.slot]))
		}
	}
	if most > 0 {
		for i := range s.words {
			s.words[i] /= most
		}
	}
}

// own scores a memory by itself, and gives 0 for one that must not be returned.
func (s *scores) own(slot uint32) float32 {
	words := s.words[slot]
	if len(s.cosines) == 0 || s.cosines[slot] == noVector {
		return words
	}
	cosine := s.cosines[slot]
	if words == 0 && cosine < unrelated {
		return 0
	}
	return wordShare*words + (1-wordShare)*max(0, min(cosine, 1))
}

// around calls visit for the memories written just before and after slot.
func (x *Index) around(slot uint32, visit func(neighbour uint32, distance int)) {
	for _, forward := range [...]bool{false, true} {
		at := &x.slots[slot]
		for distance := 1; distance <= reach; distance++ {
			next := at.prev
			if forward {
				next = at.next
			}
			other := &x.slots[next]
			if next == 0 || uint64(max(at.time, other.time)-min(at.time, other.time)) > contextGap {
				break
			}
			visit(next, distance)
			at = other
		}
	}
}

// inContext moves a memory's score towards that of a better neighbour, and never past it.
func (s *scores) inContext(slot uint32) float32 {
	own := s.own(slot)
	score := own
	s.index.around(slot, func(neighbour uint32, distance int) {
		score = max(score, own+lent/float32(distance)*(s.own(neighbour)-own))
	})
	return score
}
