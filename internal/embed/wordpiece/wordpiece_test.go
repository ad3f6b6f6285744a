package wordpiece

import (
	"strings"
	"testing"
)

func TestEncode(t *testing.T) {
	vocabulary := strings.Fields("[UNK] [CLS] [SEP] [ ] sep un unto ##to ##ld ##told cafe Café 東 京 x ##x")
	uncased := Options{Lowercase: true, StripAccents: true, SplitHan: true}
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{uncased, "untold", "unto ##ld"},
		{uncased, "untoz un", "[UNK] un"},
		{uncased, "CAFÉ\u00a0cafe\u0301", "cafe cafe"},
		{uncased, "ca\u200bf\xffe\x00", "cafe"},
		{uncased, "東京x", "東 京 x"},
		{uncased, "[SEP]", "[ sep ]"},
		{uncased, strings.Repeat("x", 101), "[UNK]"},
		{Options{}, "Café 東京", "Café [UNK]"},
	} {
		tokenizer, err := New(vocabulary, c.options)
		if err != nil {
			t.Fatal(err)
		}
		var pieces []string
		for _, id := range tokenizer.Encode(c.text) {
			pieces = append(pieces, vocabulary[id])
		}
		if got := strings.Join(pieces, " "); got != c.want {
			t.Errorf("%q gives %q, want %q", c.text, got, c.want)
		}
	}
}
