package embed

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"

	"github.com/memvouch/memvouch/internal/embed/bert"
	"github.com/memvouch/memvouch/internal/fault"
)

// chunkTokens is well under what the models take, since they all but ignore the end of a longer text.
const chunkTokens = 128

var errNotNumbers = errors.New("its weights give values that are not numbers")

// lazy loads a folder's model on first use. A failure is not kept, so a server outlives a repair.
type lazy struct {
	folder
	classifier bool

	mu    sync.Mutex
	ready loaded
}

func (z *lazy) get() (loaded, error) {
	z.mu.Lock()
	defer z.mu.Unlock()
	if z.ready.model == nil {
		ready, err := z.load(z.classifier)
		if err != nil {
			return loaded{}, z.unusable(fault.Unavailable, err)
		}
		z.ready = ready
	}
	return z.ready, nil
}

func (z *lazy) unusable(code fault.Code, cause error) error {
	next := "run `memvouch model pull` to repair the default model, or set MEMVOUCH_EMBEDDER to a BERT model's folder, a URL or none"
	if z.classifier {
		next = "run `memvouch model pull reranker` to repair it"
	}
	return fault.New(code, "cannot use the model in %s: %w; %s", z.dir, cause, next)
}

// open reads the settings of the model in dir.
func (z *lazy) open(dir string) (err error) {
	if absolute, err := filepath.Abs(dir); err == nil { // The working directory may change before first use.
		dir = absolute
	}
	if z.folder, err = readFolder(dir); err != nil {
		return z.unusable(fault.Invalid, err)
	}
	return nil
}

// local is an embedder that runs in process.
type local struct {
	lazy
	identity string
}

func openLocal(dir string) (Embedder, error) {
	e := &local{}
	if err := e.open(dir); err != nil {
		return nil, err
	}
	fingerprint, err := e.fingerprint()
	if err != nil {
		return nil, e.unusable(fault.Invalid, err)
	}
	e.identity = "bert@" + fingerprint
	if fingerprint == defaultFingerprint {
		e.identity = defaultEmbedder.name() + "@" + fingerprint
	}
	return e, nil
}

func (e *local) Model() string { return e.identity }

func (e *local) Embed(ctx context.Context, texts []string) ([][][]float32, error) {
	return e.embed(ctx, texts, false)
}

func (e *local) Query(ctx context.Context, text string) ([]float32, error) {
	vectors, err := e.embed(ctx, []string{text}, true)
	if err != nil {
		return nil, err
	}
	return vectors[0][0], nil
}

func (e *local) embed(ctx context.Context, texts []string, query bool) ([][][]float32, error) {
	if err := checkSizes(texts...); err != nil {
		return nil, err
	}
	l, err := e.get()
	if err != nil {
		return nil, err
	}
	var sequences []bert.Sequence
	counts := make([]int, len(texts))
	for i, text := range texts {
		ids, room := l.tokenizer.Encode(text), e.maxTokens-2
		chunks := windows(ids, min(chunkTokens, room))
		if query {
			chunks = windows(ids, room)[:1]
		}
		counts[i] = len(chunks)
		for _, chunk := range chunks {
			sequences = append(sequences, bert.Sequence{IDs: slices.Concat([]int32{l.tokenizer.CLS}, chunk, []int32{l.tokenizer.SEP})})
		}
	}
	vectors, err := l.model.Encode(ctx, sequences, e.pooling)
	if err != nil {
		return nil, err
	}
	for _, vector := range vectors {
		if !normalise(vector) {
			return nil, e.unusable(fault.Unavailable, errNotNumbers)
		}
	}
	return regroup(vectors, counts), nil
}
