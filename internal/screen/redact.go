package screen

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

const redacted = "[REDACTED]"

// Redact replaces the span of each secrets finding, and ignores the others.
// If text is valid JSON, so is the result.
func Redact(text string, findings []Finding) string {
	var spans []span
	for _, f := range findings {
		if f.Check == checkSecrets && f.Start >= 0 && f.Start < f.End && f.End <= len(text) {
			spans = append(spans, span{f.Start, f.End})
		}
	}
	if len(spans) == 0 {
		return text
	}
	secret := make([]bool, len(text))
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	done := 0
	for _, s := range spans {
		for done = max(done, s.start); done < s.end; done++ {
			secret[done] = true
		}
	}
	if json.Valid([]byte(text)) {
		return redactJSON(text, secret)
	}
	var b strings.Builder
	for i := range len(text) {
		if !secret[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !secret[i-1] {
			b.WriteString(redacted)
		}
	}
	return b.String()
}

// redactJSON keeps structure and whole escapes, and turns a secret number into a string.
func redactJSON(text string, secret []bool) string {
	var b strings.Builder
	inString, hiding := false, false
	for i, n := 0, 0; i < len(text); i += n {
		c, mask := text[i], redacted
		switch n = 1; {
		case c == '"':
			inString, mask = !inString, ""
		case inString && c == '\\' && text[i+1] == 'u':
			n = 6
		case inString && c == '\\':
			n = 2
		case inString:
		case isAlnum(c) || c == '-':
			n, mask = len(text[i:])-len(strings.TrimLeft(text[i:], "+-.0123456789Eaeflnrstu")), `"`+redacted+`"`
		default:
			mask = ""
		}
		hide := mask != "" && slices.Contains(secret[i:i+n], true)
		if !hide {
			b.WriteString(text[i : i+n])
		} else if !hiding {
			b.WriteString(mask)
		}
		hiding = hide
	}
	return b.String()
}
