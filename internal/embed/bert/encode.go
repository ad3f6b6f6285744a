package bert

import (
	"context"
	"runtime"
)

// batchTokens keeps a pass's activations near the processor.
const batchTokens = 256

// Sequence is one input. It has at least one token and at most Positions, each below Vocabulary.
type Sequence struct {
	IDs    []int32
	Second int // where the second segment of a pair starts; 0 if there is none
}

// Pooling is how the states of a sequence's tokens become one vector.
type Pooling int

// The mean over all tokens, or the first token alone.
const (
	Mean Pooling = iota
	First
)

// Encode returns one vector for each sequence. It is the same whatever else is in the call.
func (m *Model) Encode(ctx context.Context, sequences []Sequence, pooling Pooling) ([][]float32, error) {
	defer runtime.KeepAlive(m) // The weights are unmapped with m.
	type batch struct{ from, to int }
	var batches []batch
	tokens := 0
	for i, s := range sequences {
		if tokens += len(s.IDs); i == 0 || tokens > batchTokens {
			batches, tokens = append(batches, batch{from: i}), len(s.IDs)
		}
		batches[len(batches)-1].to = i + 1
	}

	vectors := make([][]float32, len(sequences))
	cores := runtime.GOMAXPROCS(0)
	run := func(batches []batch) {
		if len(batches) == 0 {
			return
		}
		atOnce := min(cores, len(batches))
		outer := newTeam(atOnce)
		defer outer.stop()
		outer.each(len(batches), func(i int) {
			if b := batches[i]; ctx.Err() == nil {
				copy(vectors[b.from:], m.forward(sequences[b.from:b.to], pooling, cores/atOnce))
			}
		})
	}
	// A core for each batch needs no coordination. The batches left over are each split across cores.
	whole := len(batches) - len(batches)%cores
	run(batches[:whole])
	run(batches[whole:])
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return vectors, nil
}
