package search

import (
	"slices"
	"testing"

	"github.com/memvouch/memvouch/internal/embed"
)

// BenchmarkLoCoMo measures recall with the pulled models. It takes minutes, which is why it is not a test.
func BenchmarkLoCoMo(b *testing.B) {
	turns, questions := readLoCoMo(b, "locomo_turns.jsonl"), readLoCoMo(b, "locomo_questions.jsonl")
	embedder, err := embed.Open("")
	if err != nil || embedder == nil {
		b.Skip("needs the embedder; run memvouch model pull", err)
	}
	var texts []string
	for _, row := range slices.Concat(turns, questions) {
		texts = append(texts, row.Text+row.Query)
	}
	vectors, err := embedder.Embed(b.Context(), texts)
	if err != nil {
		b.Fatal(err)
	}
	searcher := func(gap int64, k int) func(int) []Hit {
		spaces := indexTurns(turns, gap)
		for i, turn := range turns {
			setVectors(spaces[turn.Space], uint32(i), vectors[i]...)
		}
		return func(i int) []Hit {
			return spaces[questions[i].Space].Search(Query{Text: questions[i].Query, Vector: vectors[len(turns)+i][0], K: k})
		}
	}
	measure := func(b *testing.B, target float64, ask func(int) []Hit) {
		var recall float64
		for b.Loop() {
			recall = recallOf(turns, questions, ask)
		}
		b.ReportMetric(recall, "recall@10")
		if recall < target {
			b.Errorf("recall@10 is %.3f, under %.2f", recall, target)
		}
	}
	b.Run("hybrid", func(b *testing.B) { measure(b, 0.70, searcher(together, 10)) })
	b.Run("hybrid-without-context", func(b *testing.B) { measure(b, 0.70, searcher(apart, 10)) })
	b.Run("rerank", func(b *testing.B) {
		reranker, err := embed.OpenReranker()
		if err != nil {
			b.Skip(err)
		}
		candidates := searcher(together, Candidates)
		measure(b, 0.75, func(i int) []Hit {
			hits := candidates(i)
			var texts []string
			for _, hit := range hits {
				texts = append(texts, turns[hit.ID].Text)
			}
			logits, err := reranker.Score(b.Context(), questions[i].Query, texts)
			if err != nil {
				b.Fatal(err)
			}
			for j := range hits {
				hits[j].Score = Blend(hits[j].Score, logits[j])
			}
			slices.SortFunc(hits, BestFirst)
			return hits[:min(10, len(hits))]
		})
	})
}
