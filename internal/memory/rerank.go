package memory

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/embed"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/search"
)

// reranker is opened at first use, and again after a failure, since it may be pulled while a server runs.
type reranker struct {
	mu sync.Mutex
	embed.Reranker
}

func (r *reranker) open() (_ embed.Reranker, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Reranker == nil {
		r.Reranker, err = embed.OpenReranker()
	}
	return r.Reranker, err
}

// scoreCandidates runs the cross-encoder outside the lock. Nothing is served yet: the read that follows uses the scores.
func (s *Store) scoreCandidates(ctx context.Context, c call, q *query) error {
	c.quiet = true
	var refs []entry.Ref
	var texts []string
	_, err := do(ctx, s, c, func(o *op) (*api.None, error) {
		r, err := o.beginRecall(q)
		if err != nil {
			return nil, err
		}
		main, _ := r.tiers()
		for _, h := range r.best(main, max(search.Candidates, min(q.K, 4*search.Candidates))) {
			rec, err := o.read(h.node)
			if err != nil {
				return nil, err
			}
			refs, texts = append(refs, h.ref()), append(texts, searchable(&rec.Body))
		}
		return nil, nil
	})
	if err != nil {
		return err
	}
	model, err := s.reranker.open()
	if err != nil || len(texts) == 0 {
		return err
	}
	logits, err := model.Score(ctx, q.Query.Query, texts)
	for i, logit := range logits {
		set(&q.logits, refs[i], logit)
	}
	return err
}

// reorder puts the scored hits first, best first.
func (q *query) reorder(hits []hit) []hit {
	if q.logits == nil {
		return hits
	}
	var scored, rest []hit
	for _, h := range hits {
		if logit, ok := q.logits[h.ref()]; ok {
			scored = append(scored, hit{h.node, search.Blend(h.score, logit)})
		} else {
			rest = append(rest, h)
		}
	}
	slices.SortStableFunc(scored, func(a, b hit) int { return cmp.Compare(b.score, a.score) })
	return append(scored, rest...)
}
