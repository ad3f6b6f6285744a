package search

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func randomVector(rng *rand.Rand, dims int) []float32 {
	v := make([]float32, dims)
	for i := range v {
		v[i] = float32(rng.NormFloat64())
	}
	return v
}

// randomText draws made-up words with the frequencies of natural language.
func randomText(rng *rand.Rand, words int, vocabulary uint64) string {
	zipf := rand.NewZipf(rng, 1.1, 2, vocabulary)
	var text strings.Builder
	for range words {
		for n := zipf.Uint64() + 26*26*26; n > 0; n /= 26 {
			text.WriteByte('a' + byte(n%26))
		}
		text.WriteByte(' ')
	}
	return text.String()
}

type corpus struct {
	docs    []Doc
	index   *Index
	queries []Query
}

var large = sync.OnceValue(func() corpus {
	rng := rand.New(rand.NewPCG(1, 2))
	c := corpus{index: New()}
	for id := range uint32(100_000) {
		c.docs = append(c.docs, Doc{ID: id, Text: randomText(rng, 20+rng.IntN(21), 50_000)})
		c.index.Add(c.docs[id])
		c.index.SetVectors(id, []Vector{Quantize(randomVector(rng, 384))})
	}
	for range 64 {
		c.queries = append(c.queries, Query{Text: randomText(rng, 6, 50_000), Vector: randomVector(rng, 384), K: 10})
	}
	return c
})

// against alternates work with a baseline, and reports the ratio of their median times.
func against(b *testing.B, baseline func(), work func(i int)) {
	var bare, full []time.Duration
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		baseline()
		between := time.Now()
		work(i)
		bare, full = append(bare, between.Sub(start)), append(full, time.Since(between))
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds() * 1000
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(full), "ms")
	b.ReportMetric(median(bare), "baseline-ms")
	b.ReportMetric(median(full)/median(bare), "x-baseline")
}

// The baseline reads the vectors once on one core, with the runtime's vectorised byte count.
func BenchmarkSearch(b *testing.B) {
	c := large()
	read := func() { runtime.KeepAlive(bytes.Count(recast[byte](c.index.tables[0].values), []byte{1})) }
	for _, mode := range []struct {
		name   string
		change func(*Query)
	}{
		{"hybrid", func(*Query) {}},
		{"words", func(q *Query) { q.Vector = nil }},
		{"vector", func(q *Query) { q.Text = "" }},
		{"hybrid-keeping-1-in-100", func(q *Query) { q.Keep = func(id uint32) bool { return id%100 == 0 } }},
		{"hybrid-keeping-none", func(q *Query) { q.Keep = func(uint32) bool { return false } }},
	} {
		b.Run(mode.name, func(b *testing.B) {
			against(b, read, func(i int) {
				q := c.queries[i%len(c.queries)]
				mode.change(&q)
				c.index.Search(q)
			})
		})
	}
}

// The baseline copies the encoded index.
func BenchmarkLoad(b *testing.B) {
	data, err := large().index.AppendBinary(nil)
	if err != nil {
		b.Fatal(err)
	}
	against(b, func() { runtime.KeepAlive(bytes.Clone(data)) }, func(int) {
		if _, err := Load(data); err != nil {
			b.Fatal(err)
		}
	})
	b.ReportMetric(float64(len(data))/1e6, "encoded-MB")
	b.ReportMetric(float64(large().index.Bytes())/1e6, "index-MB")
}

// The baseline splits the same texts at spaces.
func BenchmarkAdd(b *testing.B) {
	docs := large().docs
	against(b, func() {
		for _, doc := range docs {
			runtime.KeepAlive(strings.Fields(doc.Text))
		}
	}, func(int) {
		x := New()
		for _, doc := range docs {
			x.Add(doc)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	f, err := ParseFilter(map[string]any{"team": "infra", "size": map[string]any{"$gte": 10}})
	if err != nil {
		b.Fatal(err)
	}
	object := []byte(`{"author":"a name","size":12,"tags":["one","two"],"team":"infra"}`)
	for b.Loop() {
		f.Match(object)
	}
}
