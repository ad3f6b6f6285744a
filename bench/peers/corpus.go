package main

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
)

const (
	dimensions = 384
	top        = 10
)

// A corpus makes any row from its number, so nothing is kept and every store gets the same rows.
// It is a long sample of made-up words, as unevenly frequent as a language's.
type corpus []string

func newCorpus() corpus {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := make([]string, 50_000)
	for i := range vocabulary {
		for range 2 + random.IntN(3) {
			vocabulary[i] += string([]byte{"bdfgklmnprstvz"[random.IntN(14)], "aeiou"[random.IntN(5)]})
		}
	}
	c, zipf := make(corpus, 1<<20), rand.NewZipf(random, 1.07, 8, uint64(len(vocabulary)-1))
	for i := range c {
		c[i] = vocabulary[zipf.Uint64()]
	}
	return c
}

// row is 20 to 40 words and a vector in a random direction.
func (c corpus) row(i int) (words []string, v [dimensions]float32) {
	source := rand.NewPCG(uint64(i), 3)
	random := rand.New(source)
	words = make([]string, 20+random.IntN(21))
	for j := range words {
		words[j] = c[random.IntN(len(c))]
	}
	addNoise(&v, source, 1)
	return words, v
}

func addNoise(v *[dimensions]float32, source *rand.PCG, scale float32) {
	for j := range v {
		v[j] += scale * float32(int32(source.Uint64()))
	}
}

// rows asks for op on n rows.
func (c corpus) rows(op string, first, n int) *request {
	r := &request{Op: op, First: first, vectors: make([]byte, 0, n*dimensions*4)}
	for i := range n {
		words, v := c.row(first + i)
		r.add(words, &v)
	}
	return r
}

// query is planted beside one of the first size rows: six of its words, and a vector at a cosine of about 0.8.
func (c corpus) query(op string, i, size int) (r *request, want string) {
	source := rand.NewPCG(uint64(i), 4)
	words, v := c.row(rand.New(source).IntN(size))
	addNoise(&v, source, 0.75)
	r = &request{Op: op}
	r.add(words[:6], &v)
	return r, strings.Join(words, " ")
}

// add scales the vector to length one, as embedding models do.
func (r *request) add(words []string, v *[dimensions]float32) {
	var squares float32
	for _, x := range v {
		squares += x * x
	}
	scale := float32(1 / math.Sqrt(float64(squares)))
	for _, x := range v {
		r.vectors = binary.LittleEndian.AppendUint32(r.vectors, math.Float32bits(x*scale))
	}
	r.Texts = append(r.Texts, strings.Join(words, " "))
}
