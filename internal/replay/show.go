package replay

import (
	"strings"
	"unicode"
)

const redacted = "[redacted]"

func isPrivate(s string) bool { return len(privateState(s)) > 0 }

// show repeats a stranger's value only if it is a ref and no secret, so a body in a ref field stays in its file.
func show(v any) string {
	s, _ := v.(string)
	switch {
	case v == nil || v == "":
		return ""
	case !isRef(s) || isPrivate(s):
		return redacted
	}
	return s
}

// showValue is show for a field that may also be a flag or a list.
func showValue(v any) any {
	switch v := v.(type) {
	case bool:
		return v
	case []any:
		shown := make([]string, len(v))
		for i, item := range v {
			shown[i] = show(item)
		}
		return shown
	}
	return show(v)
}

// showName makes a file's name safe for a terminal.
func showName(name string) string {
	if isPrivate(name) {
		return redacted
	}
	if len(name) > maxRefLength {
		name = name[:maxRefLength] + "..."
	}
	return strings.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return '?'
		}
		return c
	}, name)
}
