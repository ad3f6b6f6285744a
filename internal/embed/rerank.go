package embed

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/memvouch/memvouch/internal/embed/bert"
	"github.com/memvouch/memvouch/internal/fault"
)

// maxRerankChunks bounds what one long text can add to the time of a recall.
const maxRerankChunks = 4

type crossEncoder struct{ lazy }

// OpenReranker opens the pulled cross-encoder. Its error is fault.Invalid if there is none, since trying again does not help.
// Weights are loaded only on first use.
func OpenReranker() (Reranker, error) {
	dir, ok := defaultReranker.pulled()
	if !ok {
		return nil, fault.New(fault.Invalid, "the reranker has not been pulled; run `memvouch model pull reranker`")
	}
	r := &crossEncoder{lazy{classifier: true}}
	if err := r.open(dir); err != nil {
		return nil, err
	}
	if r.config.Segments < 2 {
		return nil, r.unusable(fault.Invalid, errors.New("it does not take pairs of texts"))
	}
	return r, nil
}

// Score gives a long text the score of its best chunk.
func (r *crossEncoder) Score(ctx context.Context, query string, texts []string) ([]float32, error) {
	if err := checkSizes(append([]string{query}, texts...)...); err != nil {
		return nil, err
	}
	l, err := r.get()
	if err != nil {
		return nil, err
	}
	separator := []int32{l.tokenizer.SEP}
	asked := slices.Concat([]int32{l.tokenizer.CLS}, windows(l.tokenizer.Encode(query), r.maxTokens/4)[0], separator)
	var pairs []bert.Sequence
	counts := make([]int, len(texts))
	for i, text := range texts {
		chunks := likeliest(windows(l.tokenizer.Encode(text), min(chunkTokens, r.maxTokens-len(asked)-1)), asked)
		counts[i] = len(chunks)
		for _, chunk := range chunks {
			pairs = append(pairs, bert.Sequence{IDs: slices.Concat(asked, chunk, separator), Second: len(asked)})
		}
	}
	states, err := l.model.Encode(ctx, pairs, bert.First)
	if err != nil {
		return nil, err
	}
	logits := make([]float32, len(states))
	for i, state := range states {
		if logits[i] = l.model.Classify(state); math.IsNaN(float64(logits[i])) {
			return nil, r.unusable(fault.Unavailable, errNotNumbers)
		}
	}
	scores := make([]float32, len(texts))
	for i, group := range regroup(logits, counts) {
		scores[i] = slices.Max(group)
	}
	return scores, nil
}

// likeliest keeps the chunks that share most with the query. A token counts for more in fewer chunks.
func likeliest(chunks [][]int32, query []int32) [][]int32 {
	if len(chunks) <= maxRerankChunks {
		return chunks
	}
	shared, order := make([]float64, len(chunks)), make([]int, len(chunks))
	for _, token := range query {
		var holders []int
		for i, chunk := range chunks {
			if slices.Contains(chunk, token) {
				holders = append(holders, i)
			}
		}
		for _, i := range holders {
			shared[i] += 1 / float64(len(holders))
		}
	}
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shared[b], shared[a]) })
	kept := make([][]int32, maxRerankChunks)
	for i := range kept {
		kept[i] = chunks[order[i]]
	}
	return kept
}
