package bert

import (
	"slices"

	"github.com/memvouch/memvouch/internal/embed/kernel"
)

const (
	lanes     = kernel.Lanes
	blockRows = 48 // the outputs of a product that one core takes at a time
)

// panels holds a value for each feature of each token, in the kernels' layout.
type panels struct {
	data     []float32
	features int
}

func (p *panels) resize(count, features int) {
	n := count * features * lanes
	p.data, p.features = slices.Grow(p.data[:0], n)[:n], features
}

// rows returns n features of one panel.
func (p panels) rows(panel, from, n int) []float32 {
	return p.data[(panel*p.features+from)*lanes:][:n*lanes]
}

func (p panels) panel(i int) []float32 { return p.rows(i, 0, p.features) }

// token returns a slice in which the token's features lie lanes apart.
func (p panels) token(i int) []float32 { return p.panel(i / lanes)[i%lanes:] }

// pass is one batch on its way through the model. Its sequences lie end to end, without padding.
type pass struct {
	*Model
	team   team
	starts []int // each sequence's first token, then the number of tokens
	count  int   // of panels

	state, delta, query, key, value, context, inner panels
	scratch                                         []float32
}

func (m *Model) forward(sequences []Sequence, pooling Pooling, cores int) [][]float32 {
	p, ok := m.passes.Get().(*pass)
	if !ok {
		p = &pass{}
	}
	p.Model, p.team = m, newTeam(cores)
	defer func() {
		p.team.stop()
		p.Model = nil
		m.passes.Put(p)
	}()

	p.input(sequences)
	p.addNorm(m.inputNorm)
	for _, l := range m.layers {
		p.linear(p.state, nil, product{p.query, l.query}, product{p.key, l.key}, product{p.value, l.value})
		p.attend()
		p.linear(p.context, nil, product{p.delta, l.merge})
		p.addNorm(l.mergeNorm)
		p.linear(p.state, kernel.GELU, product{p.inner, l.up})
		p.linear(p.inner, nil, product{p.delta, l.down})
		p.addNorm(l.downNorm)
	}
	return p.pool(pooling)
}

// input sizes the buffers, and leaves the tokens' embeddings in state with nothing in delta.
func (p *pass) input(sequences []Sequence) {
	p.starts = append(p.starts[:0], 0)
	for i, s := range sequences {
		p.starts = append(p.starts, p.starts[i]+len(s.IDs))
	}
	p.count = (p.starts[len(sequences)] + lanes - 1) / lanes
	for _, buffer := range []*panels{&p.state, &p.delta, &p.query, &p.key, &p.value, &p.context} {
		buffer.resize(p.count, p.Hidden)
	}
	p.inner.resize(p.count, p.Inner)
	clear(p.state.data)
	clear(p.delta.data)
	clear(p.context.data)

	for i, s := range sequences {
		for at, id := range s.IDs {
			position, segment := p.positions[at*p.Hidden:], p.segments
			if s.Second > 0 && at >= s.Second {
				segment = segment[p.Hidden:]
			}
			token := p.state.token(p.starts[i] + at)
			for f, word := range p.words[int(id)*p.Hidden:][:p.Hidden] {
				token[f*lanes] = word + segment[f] + position[f]
			}
		}
	}
}

type product struct {
	dst panels
	affine
}

// linear applies maps of one size to src, and then activate unless it is nil.
func (p *pass) linear(src panels, activate func([]float32), products ...product) {
	outputs, inputs := products[0].dst.features, src.features
	blocks := (outputs + blockRows - 1) / blockRows
	p.team.each(len(products)*blocks, func(i int) {
		to, from := products[i/blocks], i%blocks*blockRows
		weights := kernel.Matrix{Data: to.weight[from*inputs:], Rows: min(blockRows, outputs-from), Cols: inputs, RowStep: inputs, ColStep: 1}
		for panel := range p.count {
			dst := to.dst.rows(panel, from, weights.Rows)
			kernel.Mul(dst, weights, src.panel(panel), to.bias[from:])
			if activate != nil {
				activate(dst)
			}
		}
	})
}

func (p *pass) addNorm(norm affine) {
	p.team.each(p.count, func(i int) {
		kernel.AddNorm(p.state.panel(i), p.delta.panel(i), norm.weight, norm.bias, p.Epsilon)
	})
}

func (p *pass) pool(pooling Pooling) [][]float32 {
	vectors := make([][]float32, len(p.starts)-1)
	for i := range vectors {
		n := p.starts[i+1] - p.starts[i]
		if pooling == First {
			n = 1
		}
		vector := make([]float32, p.Hidden)
		for at := range n {
			token := p.state.token(p.starts[i] + at)
			for f := range vector {
				vector[f] += token[f*lanes]
			}
		}
		for f := range vector {
			vector[f] /= float32(n)
		}
		vectors[i] = vector
	}
	return vectors
}
