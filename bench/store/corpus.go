package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// A corpus makes texts of made-up words, as unevenly frequent as a language's.
type corpus struct {
	*rand.Rand
	zipf  *rand.Zipf
	words []string
}

func newCorpus() *corpus {
	c := &corpus{Rand: rand.New(rand.NewPCG(1, 2))}
	c.zipf = rand.NewZipf(c.Rand, 1.07, 8, 49_999)
	for range 50_000 {
		var word []byte
		for range 2 + c.IntN(3) {
			word = append(word, "bdfgklmnprstvz"[c.IntN(14)], "aeiou"[c.IntN(5)])
		}
		c.words = append(c.words, string(word))
	}
	return c
}

func (c *corpus) text(words int) string {
	all := make([]string, words)
	for i := range all {
		all[i] = c.words[c.zipf.Uint64()]
	}
	return strings.Join(all, " ")
}

// memory is about 210 bytes.
func (c *corpus) memory() string { return c.text(20 + c.IntN(21)) }

func (c *corpus) vector() []float32 {
	v := make([]float32, dimensions)
	for i := range v {
		v[i] = float32(c.NormFloat64())
	}
	return v
}

const dimensions = 384

// file writes n rows to import, perSpace to a space.
func (b *bench) file(n, perSpace int) string {
	path := filepath.Join(b.dir, "rows.jsonl")
	f := must(os.Create(path))
	w, c := bufio.NewWriter(f), newCorpus()
	for i := range n {
		must(fmt.Fprintf(w, "{\"space\":\"s/%d\",\"key\":\"k%d\",\"text\":%q}\n", i/perSpace, i, c.memory()))
	}
	check(w.Flush())
	check(f.Close())
	return path
}
