package memory

import (
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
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

// scoresIn scores the versions that reads of a space have met since their classes' baselines.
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
		if profile, err := o.profile(class); err == nil {
			for ref, m := range meetings {
				scores[ref] = max(scores[ref], profile.Score(m.times, reads[class], m.query, nil))
			}
		}
	}
	set(&o.scores, space, scores)
	return scores
}
