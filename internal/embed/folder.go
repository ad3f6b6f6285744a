package embed

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/memvouch/memvouch/internal/embed/bert"
	"github.com/memvouch/memvouch/internal/embed/wordpiece"
)

const (
	weightsFile = "model.safetensors"
	minTokens   = 16
)

// folder is a model as Hugging Face and sentence-transformers lay it out.
type folder struct {
	dir       string
	config    bert.Config
	options   wordpiece.Options
	pooling   bert.Pooling
	maxTokens int
}

// readFolder reads the settings, and neither weights nor vocabulary.
func readFolder(dir string) (folder, error) {
	f := folder{dir: dir, config: bert.Config{Epsilon: 1e-12}}
	if err := f.readJSON("config.json", &f.config); err != nil {
		return f, err
	}
	if err := f.config.Check(); err != nil {
		return f, err
	}
	text := struct {
		Lowercase    bool    `json:"do_lower_case"`
		StripAccents *bool   `json:"strip_accents"`
		SplitHan     bool    `json:"tokenize_chinese_chars"`
		MaxTokens    float64 `json:"model_max_length"`
	}{Lowercase: true, SplitHan: true, MaxTokens: float64(f.config.Positions)}
	var sentence struct {
		MaxTokens float64 `json:"max_seq_length"`
	}
	var modules []struct{ Type string }
	var pooling map[string]any
	for name, into := range map[string]any{
		"tokenizer_config.json": &text, "sentence_bert_config.json": &sentence, "modules.json": &modules, "1_Pooling/config.json": &pooling,
	} {
		if err := f.readJSON(name, into); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return f, err
		}
	}
	f.options = wordpiece.Options{Lowercase: text.Lowercase, StripAccents: *cmp.Or(text.StripAccents, &text.Lowercase), SplitHan: text.SplitHan}
	f.maxTokens = int(min(cmp.Or(sentence.MaxTokens, text.MaxTokens), float64(f.config.Positions)))
	if f.maxTokens < minTokens {
		return f, fmt.Errorf("it takes fewer than %d tokens", minTokens)
	}
	for _, module := range modules {
		if kind := filepath.Ext(module.Type); kind != ".Transformer" && kind != ".Pooling" && kind != ".Normalize" {
			return f, fmt.Errorf("its module %q is not supported", module.Type)
		}
	}
	var err error
	f.pooling, err = poolingOf(pooling)
	return f, err
}

// poolingOf reads both the flags of older sentence-transformers and the one name of newer ones.
func poolingOf(settings map[string]any) (bert.Pooling, error) {
	mode := ""
	for key, value := range settings {
		if flag, ok := strings.CutPrefix(key, "pooling_mode_"); ok && value == true {
			mode += flag
		} else if key == "pooling_mode" {
			mode += fmt.Sprint(value)
		}
	}
	switch mode {
	case "", "mean", "mean_tokens":
		return bert.Mean, nil
	case "cls", "cls_token":
		return bert.First, nil
	}
	return 0, fmt.Errorf("its pooling %q is not supported", mode)
}

func (f folder) read(name string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(f.dir, name))
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func (f folder) readJSON(name string, into any) error {
	data, err := f.read(name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// vocabulary returns the pieces in order of id, one a line.
func (f folder) vocabulary() ([]byte, error) {
	data, err := f.read("vocab.txt")
	if !errors.Is(err, fs.ErrNotExist) {
		if bytes.IndexByte(data, '\r') >= 0 { // Git on Windows changes line endings.
			data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
		}
		return bytes.TrimRight(data, "\n"), err
	}
	var tokenizer struct {
		Model struct {
			Type  string
			Vocab map[string]int
		}
	}
	if f.readJSON("tokenizer.json", &tokenizer) != nil || tokenizer.Model.Type != "WordPiece" {
		return nil, errors.New("it has neither vocab.txt nor a WordPiece tokenizer.json")
	}
	pieces := make([]string, len(tokenizer.Model.Vocab))
	for piece, id := range tokenizer.Model.Vocab {
		if id < 0 || id >= len(pieces) {
			return nil, errors.New("tokenizer.json has gaps in its ids")
		}
		pieces[id] = piece
	}
	return []byte(strings.Join(pieces, "\n")), nil
}

// fingerprint tells models apart wherever they are kept. It samples the weights, since hashing them
// all would cost more than a query: training changes every sample, but a deliberate edit need not.
func (f folder) fingerprint() (string, error) {
	const samples, sampleBytes = 64, 256
	vocabulary, err := f.vocabulary()
	if err != nil {
		return "", err
	}
	weights, err := os.Open(filepath.Join(f.dir, weightsFile))
	if err != nil {
		return "", err
	}
	defer func() { _ = weights.Close() }()
	info, err := weights.Stat()
	if err != nil {
		return "", err
	}
	// Stored vectors are bound to this value, so what goes into it must never change.
	data := fmt.Appendf(vocabulary, "\n%d %d %d %d %d %t %t %t\n", info.Size(), f.config.Layers, f.config.Heads,
		f.maxTokens, f.pooling, f.options.Lowercase, f.options.StripAccents, f.options.SplitHan)
	var sample [sampleBytes]byte
	for i := range int64(samples) {
		n, err := weights.ReadAt(sample[:], info.Size()*i/samples)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		data = append(data, sample[:n]...)
	}
	sum := sha256.Sum256(data)
	return fmt.Sprintf("%x", sum[:8]), nil
}

// loaded is a model that is ready to run.
type loaded struct {
	model     *bert.Model
	tokenizer *wordpiece.Tokenizer
}

func (f folder) load(classifier bool) (l loaded, err error) {
	vocabulary, err := f.vocabulary()
	if err != nil {
		return l, err
	}
	pieces := strings.Split(string(vocabulary), "\n")
	if len(pieces) > f.config.Vocabulary {
		return l, errors.New("its vocabulary is larger than config.json says")
	}
	if l.tokenizer, err = wordpiece.New(pieces, f.options); err != nil {
		return l, err
	}
	l.model, err = bert.Load(filepath.Join(f.dir, weightsFile), f.config, classifier)
	return l, err
}
