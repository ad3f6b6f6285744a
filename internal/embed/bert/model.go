// Package bert runs a BERT encoder over the weights in a safetensors file.
package bert

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
)

// Config is the part of a model's config.json that the forward pass needs.
type Config struct {
	Type         string  `json:"model_type"`
	Activation   string  `json:"hidden_act"`
	PositionType string  `json:"position_embedding_type"`
	Hidden       int     `json:"hidden_size"`
	Inner        int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	Segments     int     `json:"type_vocab_size"`
	Vocabulary   int     `json:"vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`
}

// Check says why a model with this configuration cannot be run.
func (c Config) Check() error {
	if c.Type != "bert" || c.Activation != "gelu" || c.PositionType != "" && c.PositionType != "absolute" {
		return fmt.Errorf("it is a %q model with %q activation, not BERT with gelu and absolute positions", c.Type, c.Activation)
	}
	for _, n := range []int{c.Hidden, c.Inner, c.Heads, c.Layers, c.Positions, c.Segments, c.Vocabulary} {
		if n < 1 || n > 1<<20 {
			return errors.New("config.json lacks a size, or has one out of range")
		}
	}
	if c.Hidden%c.Heads != 0 {
		return errors.New("config.json has a hidden size that its heads do not divide")
	}
	return nil
}

// affine is a linear map with a row of weights for each output, or a layer normalisation.
type affine struct{ weight, bias []float32 }

type layer struct{ query, key, value, merge, mergeNorm, up, down, downNorm affine }

// Model is safe for concurrent use.
type Model struct {
	Config
	words, positions, segments []float32
	inputNorm                  affine
	layers                     []layer
	pooler, classifier         affine
	passes                     sync.Pool
}

// Load maps the weights at path. With classifier set, they must include a head with one output.
func Load(path string, c Config, classifier bool) (*Model, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	t, err := openTensors(path)
	if err != nil {
		return nil, err
	}
	root := ""
	if t.has("bert.embeddings.word_embeddings.weight") {
		root = "bert."
	}
	linear := func(name string, outputs, inputs int) affine {
		return affine{t.get(name+".weight", outputs, inputs), t.get(name+".bias", outputs)}
	}
	norm := func(name string) affine {
		return affine{t.get(name+".LayerNorm.weight", c.Hidden), t.get(name+".LayerNorm.bias", c.Hidden)}
	}
	m := &Model{
		Config:    c,
		words:     t.get(root+"embeddings.word_embeddings.weight", c.Vocabulary, c.Hidden),
		positions: t.get(root+"embeddings.position_embeddings.weight", c.Positions, c.Hidden),
		segments:  t.get(root+"embeddings.token_type_embeddings.weight", c.Segments, c.Hidden),
		inputNorm: norm(root + "embeddings"),
	}
	for i := 0; i < c.Layers && t.err == nil; i++ {
		name := fmt.Sprintf("%sencoder.layer.%d.", root, i)
		m.layers = append(m.layers, layer{
			query:     linear(name+"attention.self.query", c.Hidden, c.Hidden),
			key:       linear(name+"attention.self.key", c.Hidden, c.Hidden),
			value:     linear(name+"attention.self.value", c.Hidden, c.Hidden),
			merge:     linear(name+"attention.output.dense", c.Hidden, c.Hidden),
			mergeNorm: norm(name + "attention.output"),
			up:        linear(name+"intermediate.dense", c.Inner, c.Hidden),
			down:      linear(name+"output.dense", c.Hidden, c.Inner),
			downNorm:  norm(name + "output"),
		})
	}
	if classifier {
		m.pooler = linear(root+"pooler.dense", c.Hidden, c.Hidden)
		m.classifier = linear("classifier", 1, c.Hidden)
	}
	if t.err != nil {
		t.release()
		return nil, t.err
	}
	runtime.AddCleanup(m, func(release func()) { release() }, t.release)
	return m, nil
}

// Classify turns the state of a sequence's first token into the classifier's logit.
func (m *Model) Classify(first []float32) float32 {
	defer runtime.KeepAlive(m) // The weights are unmapped with m.
	logit := m.classifier.bias[0]
	for r, sum := range m.pooler.bias {
		for c, w := range m.pooler.weight[r*m.Hidden:][:m.Hidden] {
			sum += w * first[c]
		}
		logit += m.classifier.weight[r] * float32(math.Tanh(float64(sum)))
	}
	return logit
}
