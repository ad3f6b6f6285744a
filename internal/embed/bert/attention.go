package bert

import (
	"math"
	"slices"

	"github.com/memvouch/memvouch/internal/embed/kernel"
)

// attend sets context from query, key and value. A token sees only its own sequence.
func (p *pass) attend() {
	// An odd number of cache lines in a row keeps rows from evicting each other.
	size, tokens := p.Hidden/p.Heads, (p.count|1)*lanes
	scale := float32(1 / math.Sqrt(float64(size)))
	each := 2*tokens*size + (tokens+size)*lanes
	p.scratch = slices.Grow(p.scratch[:0], p.Heads*each)[:p.Heads*each]

	p.team.each(p.Heads, func(head int) {
		own := p.scratch[head*each:][:each]
		keys, values, rest := own[:tokens*size], own[tokens*size:][:tokens*size], own[2*tokens*size:]
		mixed, scores := rest[:size*lanes], rest[size*lanes:]
		// Keys and values get a row per feature that runs across panels, as a sequence does.
		for panel := range p.count {
			key, value := p.key.rows(panel, head*size, size), p.value.rows(panel, head*size, size)
			for f := range size {
				copy(keys[f*tokens+panel*lanes:][:lanes], key[f*lanes:])
				copy(values[f*tokens+panel*lanes:][:lanes], value[f*lanes:])
			}
		}
		for i, end := range p.starts[1:] {
			start := p.starts[i]
			n := end - start
			byToken := kernel.Matrix{Data: keys[start:], Rows: n, Cols: size, RowStep: 1, ColStep: tokens}
			byFeature := kernel.Matrix{Data: values[start:], Rows: size, Cols: n, RowStep: tokens, ColStep: 1}
			for panel := start / lanes; panel*lanes < end; panel++ {
				kernel.Mul(scores, byToken, p.query.rows(panel, head*size, size), nil)
				kernel.Softmax(scores[:n*lanes], scale)
				kernel.Mul(mixed, byFeature, scores, nil)
				// The panel's other lanes belong to other sequences.
				from, to := max(start-panel*lanes, 0), min(end-panel*lanes, lanes)
				context := p.context.rows(panel, head*size, size)
				for f := range size {
					copy(context[f*lanes+from:f*lanes+to], mixed[f*lanes+from:])
				}
			}
		}
	})
}
