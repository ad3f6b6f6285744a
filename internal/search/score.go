package search

import (
	"math"
	"slices"
)

// docs/recall.md explains these.
const (
	saturation   = 0.9 // BM25's k1
	lengthWeight = 0.4 // BM25's b
	unseen       = 10  // memories assumed beyond those held, so that a tiny index scores like a large one

	wordShare = 0.6 // of a score, against the cosine
	unrelated = 0.2 // the cosine below which a memory must share a term
	noVector  = -2  // below any cosine
)

// peakBlock is the number of slots that share a peak.
const peakBlock = 64

// scores measures every memory against one query. Words and vectors are both measured in full,
// so a memory that stands out one way always has its true score the other way.
type scores struct {
	index *Index
	own   []float32 // by slot: the score without context, and 0 for a memory that must not be returned
	peaks []float32 // the highest of each block of own

	cosines  []float32
	postings []posting
}

func (s *scores) measure(x *Index, q Query) {
	s.index = x
	terms := queryTerms(q.Text)
	if t, query := x.table(len(q.Vector)), Quantize(q.Vector); t == nil || query.Scale == 0 {
		s.measureWords(terms)
	} else {
		s.cosines = filled(s.cosines, len(x.slots), noVector)
		t.scan(query, s.cosines, func() { s.measureWords(terms) })
		if len(terms) == 0 {
			fuse(s.own, s.cosines, 0)
		} else {
			fuse(s.own, s.cosines, wordShare)
		}
	}
	s.peaks = s.peaks[:0]
	for block := range slices.Chunk(s.own, peakBlock) {
		var peak uint32 // scores are not negative, so their bits compare as they do, and faster
		for _, score := range block {
			peak = max(peak, math.Float32bits(score))
		}
		s.peaks = append(s.peaks, math.Float32frombits(peak))
	}
}

// filled returns n copies of value, in s if it has room.
func filled[T any](s []T, n int, value T) []T {
	s = slices.Grow(s[:0], n)[:n]
	s[0] = value
	for done := 1; done < n; done *= 2 {
		copy(s[done:], s[:done])
	}
	return s
}

// measureWords sets own to BM25, as a share of the most that the terms could score.
func (s *scores) measureWords(terms []string) {
	x := s.index
	s.own = filled(s.own, len(x.slots), 0)
	weights := make([]float32, len(terms))
	ends := make([]int, len(terms))
	var most float32
	s.postings = s.postings[:0]
	for i, term := range terms {
		start := len(s.postings)
		s.postings = x.words.postings(s.postings, term)
		if len(x.slots) > x.Len()+1 {
			s.postings = s.postings[:start+len(withoutVacant(s.postings[start:], x.lengths))]
		}
		ends[i] = len(s.postings)
		weights[i] = float32(math.Log(float64(x.Len()+unseen+1) / (float64(ends[i]-start) + 0.5)))
		most += weights[i]
	}
	perTerm := float32(saturation * lengthWeight * float64(x.Len()) / float64(max(x.total, 1)))
	start := 0
	for i, end := range ends {
		addTerm(s.own, x.lengths, s.postings[start:end], weights[i]/most, perTerm)
		start = end
	}
}

func addTerm(own []float32, lengths []uint32, postings []posting, weight, perTerm float32) {
	lengths = lengths[:len(own)]
	for _, p := range postings {
		if slot := int(p.slot); slot < len(own) {
			count := float32(p.count)
			own[slot] += weight * count / (count + saturation*(1-lengthWeight) + perTerm*float32(lengths[slot]))
		}
	}
}

// fuse blends cosines into word scores. A memory without a vector keeps its word score.
func fuse(own, cosines []float32, share float32) {
	cosines = cosines[:len(own)]
	for slot, words := range own {
		cosine := cosines[slot]
		if cosine == noVector {
			continue
		}
		// As integers, these tests compile without branches, which would be unpredictable.
		bits := max(int32(math.Float32bits(cosine)), 0)
		least := int32(math.Float32bits(unrelated))
		if math.Float32bits(words) != 0 {
			least = 0
		}
		if bits < least {
			bits = 0
		}
		own[slot] = share*words + (1-share)*math.Float32frombits(uint32(bits))
	}
}
