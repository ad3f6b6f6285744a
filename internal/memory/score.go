package memory

import (
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/search"
)

// scoredReads is how many of a space's latest reads the score looks at, so that listing cases has a bound.
const scoredReads = 2000

// urgency orders the queue and decides nothing: the number of findings, plus the highest anomaly score among them.
func (o *op) urgency(findings []*finding) float64 {
	var highest float64
	for _, f := range findings {
		if o.scoreInstead != nil {
			highest = o.scoreInstead(f.ref)
		} else if f.read != 0 {
			highest = max(highest, o.scoresIn(f.ref.Space)[f.ref])
		}
	}
	return float64(len(findings)) + highest
}

// scoresIn scores the versions in open cases that reads of a space have met since their classes' baselines.
func (o *op) scoresIn(space entry.ID) map[entry.Ref]float64 {
	if scores, ok := o.scores[space]; ok || len(o.control.baselines) == 0 {
		return scores
	}
	type meeting struct {
		times int
		query string // the latest
	}
	met, reads, left := map[entry.ID]map[entry.Ref]*meeting{}, map[entry.ID]int{}, scoredReads
	// Damage here costs only the order of the queue, and verify reports it.
	_ = o.back(entry.Activity.Stream(space), true, func(e *ledger.Entry, f *entry.Facts) (bool, error) {
		if b := o.control.baselines[f.Class]; b != nil && e.Pos > b.pos {
			if reads[f.Class]++; met[f.Class] == nil {
				met[f.Class] = map[entry.Ref]*meeting{}
			}
			query := wordsOf(e)
			for _, cite := range append(f.Served, f.Withheld...) {
				if met[f.Class][cite.Ref] == nil {
					met[f.Class][cite.Ref] = &meeting{query: query}
				}
				met[f.Class][cite.Ref].times++
			}
		}
		left--
		return left > 0, nil
	})
	scores := map[entry.Ref]float64{}
	for class, meetings := range met {
		p, err := o.profile(class)
		for ref, m := range meetings {
			if err != nil || len(o.queue.byRef[ref]) == 0 {
				continue
			}
			var embedding []float32
			if p.Embedding != nil {
				if v, model := o.embeddingOf(ref); model == p.Model {
					embedding = v
				}
			}
			scores[ref] = max(scores[ref], p.Score(m.times, reads[class], m.query, embedding))
		}
	}
	set(&o.scores, space, scores)
	return scores
}

// embeddingOf returns a version's first vector and its model, or nil if it has none that can be read.
func (o *op) embeddingOf(ref entry.Ref) (embedding []float32, model entry.ID) {
	if tip, err := o.view.Tip(entry.Vectors.Stream(ref.Space)); err != nil || tip.Seq == 0 {
		return nil, model
	}
	n, err := o.node(ref)
	if err != nil {
		return nil, model
	}
	all, err := o.vectorsOf(n.sp)
	if err != nil || all.byVersion[n.v].model.IsZero() {
		return nil, model
	}
	e, err := o.view.Get(all.byVersion[n.v].at)
	if err != nil {
		return nil, model
	}
	if chunks, _ := search.ParseVectors(e.Body); len(chunks) > 0 {
		for _, x := range chunks[0].Values {
			embedding = append(embedding, float32(x))
		}
	}
	return embedding, all.byVersion[n.v].model
}
