package gate

import (
	"hash/fnv"
	"math"
	"strings"
	"unicode"
)

// termBuckets is the length of a term vector. Words are hashed into it, so a baseline keeps no query's words.
const termBuckets = 256

// A Profile is what is normal for a query class. Its score orders the review queue and decides nothing.
type Profile struct {
	Reads     int       `json:"reads"`
	Mean      float64   `json:"mean"`                // of the share of reads that returned a memory, over those returned at all
	Deviation float64   `json:"deviation"`           // of the same
	Terms     []float32 `json:"terms"`               // the sum of the queries' term vectors
	Embedding []float32 `json:"embedding,omitempty"` // the sum of the returned memories' embeddings
}

// Learn adds one query to the profile.
func (p *Profile) Learn(query string) {
	p.Reads++
	p.Terms = addUnit(p.Terms, termVector(query))
}

// fewestEmbeddings keeps a profile from being any one memory's vector, which would outlive its erasure.
const fewestEmbeddings = 20

// SetEmbeddings takes the embeddings, all of one model, of memories that the learned queries returned.
func (p *Profile) SetEmbeddings(embeddings [][]float32) {
	if p.Embedding = nil; len(embeddings) >= fewestEmbeddings {
		for _, v := range embeddings {
			p.Embedding = addUnit(p.Embedding, v)
		}
	}
}

// SetFrequencies takes, for each memory that the learned queries returned, how many of them did.
func (p *Profile) SetFrequencies(counts []int) {
	if len(counts) == 0 || p.Reads == 0 {
		return
	}
	var sum, squares int
	for _, c := range counts {
		sum += c
		squares += c * c
	}
	n, reads := float64(len(counts)), float64(p.Reads)
	mean := float64(sum) / n
	// A class whose memories were all read equally often would make any difference infinite.
	p.Mean, p.Deviation = mean/reads, math.Sqrt(max(float64(squares)/n-mean*mean, 1))/reads
}

// Score rates a memory that some of the class's reads since the baseline returned: the z-score of that share, if
// it is above the mean, plus a novelty from 0 to 1 of the query's terms and, if there is one, the memory's embedding.
func (p *Profile) Score(returned, reads int, query string, embedding []float32) float64 {
	if p.Reads == 0 {
		return 0
	}
	var z float64
	if p.Deviation > 0 {
		// Measured against no fewer reads than the baseline had, or the first read of all would be 100%.
		z = (float64(returned)/float64(max(reads, p.Reads)) - p.Mean) / p.Deviation
	}
	similarity := cosine(p.Terms, termVector(query))
	if len(embedding) > 0 && len(embedding) == len(p.Embedding) {
		similarity = (similarity + max(cosine(p.Embedding, embedding), 0)) / 2
	}
	return max(z, 0) + max(1-similarity, 0)
}

func termVector(text string) []float32 {
	v, h := make([]float32, termBuckets), fnv.New32a()
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
		h.Reset()
		h.Write([]byte(word))
		v[h.Sum32()%termBuckets]++
	}
	return v
}

func addUnit(sum, v []float32) []float32 {
	norm := math.Sqrt(dot(v, v))
	if norm == 0 || sum != nil && len(sum) != len(v) {
		return sum
	}
	if sum == nil {
		sum = make([]float32, len(v))
	}
	for i, x := range v {
		sum[i] += x / float32(norm)
	}
	return sum
}

func cosine(a, b []float32) float64 {
	norms := math.Sqrt(dot(a, a) * dot(b, b))
	if norms == 0 || len(a) != len(b) {
		return 0
	}
	return dot(a, b) / norms
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}
