// Package wordpiece turns text into the token ids of a BERT model.
package wordpiece

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxWordRunes = 100 // A longer word is one unknown token.
	continuation = "##"
)

// Options are a model's rules for normalising text.
type Options struct{ Lowercase, StripAccents, SplitHan bool }

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	CLS, SEP int32

	unknown        int32
	starts, inners map[string]int32 // pieces that begin a word, and pieces that continue one
	longest        int
	options        Options
}

// New makes a tokenizer whose ids are positions in vocabulary.
func New(vocabulary []string, options Options) (*Tokenizer, error) {
	t := &Tokenizer{options: options, starts: make(map[string]int32, len(vocabulary)), inners: make(map[string]int32, len(vocabulary)/4)}
	for id, piece := range vocabulary {
		t.longest = max(t.longest, len(piece))
		if inner, ok := strings.CutPrefix(piece, continuation); ok {
			t.inners[inner] = int32(id)
		} else {
			t.starts[piece] = int32(id)
		}
	}
	for name, id := range map[string]*int32{"[CLS]": &t.CLS, "[SEP]": &t.SEP, "[UNK]": &t.unknown} {
		var ok bool
		if *id, ok = t.starts[name]; !ok {
			return nil, fmt.Errorf("the vocabulary lacks %s", name)
		}
	}
	return t, nil
}

// Encode returns the ids of text, without CLS and SEP. Text that spells a special token is only text.
func (t *Tokenizer) Encode(text string) []int32 {
	if t.options.StripAccents {
		text = norm.NFD.String(text)
	}
	ids := make([]int32, 0, len(text)/4+1)
	word := make([]byte, 0, 64)
	flush := func() { ids, word = t.appendWord(ids, word), word[:0] }
	for _, r := range text {
		if t.options.Lowercase {
			r = unicode.ToLower(r)
		}
		switch {
		case 'a' <= r && r <= 'z':
			word = append(word, byte(r))
		case r == ' ' || r == '\t' || r == '\n' || r == '\r':
			flush()
		case r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co):
		case t.options.StripAccents && unicode.Is(unicode.Mn, r):
		case unicode.IsSpace(r):
			flush()
		case isPunctuation(r) || t.options.SplitHan && isHan(r):
			flush()
			word = utf8.AppendRune(word, r)
			flush()
		default:
			word = utf8.AppendRune(word, r)
		}
	}
	flush()
	return ids
}

// appendWord takes the longest piece again and again. A word with any unknown part is unknown as a whole.
func (t *Tokenizer) appendWord(ids []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > maxWordRunes {
		return append(ids, t.unknown)
	}
	before := len(ids)
	for pieces := t.starts; len(word) > 0; pieces = t.inners {
		n := min(len(word), t.longest)
		for ; n > 0; n-- {
			if id, ok := pieces[string(word[:n])]; ok {
				ids = append(ids, id)
				break
			}
		}
		if n == 0 {
			return append(ids[:before], t.unknown)
		}
		word = word[n:]
	}
	return ids
}

func isPunctuation(r rune) bool {
	return unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r)
}

// isHan uses BERT's own ranges, which are narrower than unicode.Han.
func isHan(r rune) bool {
	return 0x3400 <= r && r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F
}
