package screen

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	softHyphen = 0xad
	nonJoiner  = 0x200c
	joiner     = 0x200d
	emojiStyle = 0xfe0f
	tagBase    = 0xe0000 // tag characters are an invisible copy of ASCII
)

func isTag(r rune) bool { return r >= tagBase+' ' && r <= tagBase+'~' }

// invisible reports whether r draws nothing or steers the display.
func invisible(r rune) bool {
	if r < 0xa0 {
		return r >= 0x7f || r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// Reveal writes control, bidi and invisible characters as <U+XXXX>, and bytes
// that are not UTF-8 as <0xXX>, so that a text cannot steer a terminal or hide
// from a reviewer. It keeps line ends, tabs, emoji sequences and the joiners
// that some scripts are spelt with.
func Reveal(text string) string {
	var b strings.Builder
	var prev rune
	copied := 0
	for i := 0; i < len(text); {
		r, n := utf8.DecodeRuneInString(text[i:])
		next, _ := utf8.DecodeRuneInString(text[i+n:])
		switch {
		case r == '🏴':
			n += regionTags(text[i+n:])
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, "%s<0x%02X>", text[copied:i], text[i])
			copied = i + n
		case invisible(r) && !belongs(prev, r, next):
			fmt.Fprintf(&b, "%s<U+%04X>", text[copied:i], r)
			copied = i + n
		}
		prev = r
		i += n
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

// belongs reports whether the invisible r does honest work between its neighbours.
func belongs(prev, r, next rune) bool {
	switch {
	case r == '\r':
		return next == '\n'
	case r == joiner && isEmoji(next):
		return isEmoji(prev) || prev == emojiStyle
	case r == joiner || r == nonJoiner:
		return unicode.In(prev, unicode.Arabic, unicode.Syriac, unicode.Mongolian, unicode.Myanmar, unicode.Khmer) && !invisible(prev) ||
			prev >= 0x900 && prev <= 0xdff || prev >= 0x64b && prev <= 0x655 // Indic scripts; Arabic vowel signs
	case r == emojiStyle || r == emojiStyle-1:
		return isEmoji(prev) || next == 0x20e3 // a keycap
	}
	return unicode.Is(unicode.Variation_Selector, r) && unicode.In(prev, unicode.Han, unicode.Mongolian) && !invisible(prev)
}

func isEmoji(r rune) bool {
	return r >= 0xa9 && r != utf8.RuneError && unicode.IsSymbol(r) || r >= 0x1f000 && r <= 0x1faff || strings.ContainsRune("‼⁉ℹ〰〽", r)
}

// regionTags is the length of the tags that turn a black flag into England's,
// Scotland's or Wales's. No other tags are drawn, so they could carry a message.
func regionTags(s string) int {
	for _, region := range [...]string{"gbeng", "gbsct", "gbwls"} {
		tags := strings.Map(func(r rune) rune { return r + tagBase }, region+"\x7f")
		if strings.HasPrefix(s, tags) {
			return len(tags)
		}
	}
	return 0
}
