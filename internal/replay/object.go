package replay

import (
	"encoding/json"
	"slices"
	"strings"
)

// object is a JSON object. Its accessors never convert: "true" is not true and 5 is not "5".
type object map[string]any

func (o object) isTrue(key string) bool  { return o[key] == true }
func (o object) isFalse(key string) bool { return o[key] == false }
func (o object) missing(key string) bool { return o[key] == nil || o[key] == "" }

// raised reads a danger flag so that it fails closed: any value but false raises it.
func (o object) raised(key string) bool { return !o.missing(key) && !o.isFalse(key) }

func (o object) empty(key string) bool {
	switch v := o[key].(type) {
	case []any:
		return len(v) == 0
	case object:
		return len(v) == 0
	}
	return !o.raised(key) || o.equals(key, 0)
}

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

func (o object) number(key string) (float64, bool) {
	n, _ := o[key].(json.Number)
	f, err := n.Float64()
	if err != nil {
		return 0, false // not infinity, which a record could not hold
	}
	return f, true
}

func (o object) equals(key string, want int) bool {
	f, ok := o.number(key)
	return ok && f == float64(want)
}

func (o object) list(key string) []any {
	list, _ := o[key].([]any)
	return list
}

func (o object) strings(key string) []string {
	var out []string
	for _, v := range o.list(key) {
		if s, _ := v.(string); s != "" {
			out = append(out, s)
		}
	}
	return out
}

func (o object) includes(key string, wanted ...string) bool {
	have := o.strings(key)
	return !slices.ContainsFunc(wanted, func(s string) bool { return !slices.Contains(have, s) })
}

func (o object) rows(key string) []object {
	var out []object
	for _, v := range o.list(key) {
		if row, ok := v.(object); ok {
			out = append(out, row)
		}
	}
	return out
}

// typed reports whether the value is a ref that begins with prefix and says more.
func (o object) typed(key, prefix string) bool {
	s := o.text(key)
	return isRef(s) && len(s) > len(prefix) && strings.HasPrefix(s, prefix)
}

const maxRefLength = 160

// isRef reports whether s can be an id, ref or label. Sentences, URLs and addresses cannot.
func isRef(s string) bool {
	foreign := func(c rune) bool { return !isAlphanumeric(c) && !strings.ContainsRune("_.:-", c) }
	return s != "" && len(s) <= maxRefLength && !strings.ContainsFunc(s, foreign)
}

func isAlphanumeric(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}

// hasForbiddenKey looks at every depth.
func hasForbiddenKey(v any) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, hasForbiddenKey)
	case object:
		for key, inner := range v {
			if slices.Contains(forbiddenKeys, key) || hasForbiddenKey(inner) {
				return true
			}
		}
	}
	return false
}
