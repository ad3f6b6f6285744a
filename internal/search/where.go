package search

import (
	"encoding/json"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
)

// ParseWhere turns the command line's K=V, K!=V, K>V, K>=V, K<V, K<=V, "K in a,b" and "K not in a,b" into a filter.
// A value that is valid JSON is read as JSON, and any other is text.
func ParseWhere(terms []string) (map[string]any, error) {
	if len(terms) == 0 {
		return nil, nil
	}
	where := map[string]any{}
	for _, term := range terms {
		key, operator, text := splitTerm(term)
		if key == "" || operator == "" {
			return nil, fault.New(fault.Invalid, `cannot read the condition %q; write K=V, K!=V, K>V, K>=V, K<V, K<=V or "K in a,b", with V in double quotes if it starts with a sign`, term)
		}
		conditions, _ := where[key].(map[string]any)
		if conditions == nil {
			conditions = map[string]any{}
			where[key] = conditions
		}
		value := parseValue(text)
		switch operator {
		case "$in":
			value = parseList(text)
		case "$nin":
			value = parseList(text)
			if earlier, ok := conditions["$nin"].([]any); ok {
				value = append(earlier, parseList(text)...)
				delete(conditions, operator)
			}
		case "$ne":
			if _, repeated := conditions[operator]; repeated {
				earlier, _ := conditions["$nin"].([]any)
				operator, value = "$nin", append(earlier, value)
				delete(conditions, operator)
			}
		}
		if _, repeated := conditions[operator]; repeated {
			return nil, fault.New(fault.Invalid, "%q repeats a condition on %q; give it once, or write %q to accept several values", term, key, key+" in a,b")
		}
		conditions[operator] = value
	}
	return where, nil
}

// splitTerm cuts at the first operator, so a value may hold others. It gives no operator for one such as => or ~=.
func splitTerm(term string) (key, operator, value string) {
	spellings := [...][2]string{
		{" not in ", "$nin"}, {" in ", "$in"}, {"!=", "$ne"}, {">=", "$gte"}, {"<=", "$lte"}, {"==", "$eq"}, {"=", "$eq"}, {">", "$gt"}, {"<", "$lt"},
	}
	for i := range len(term) {
		for _, s := range spellings {
			end := i + len(s[0])
			if end > len(term) || !strings.EqualFold(term[i:end], s[0]) {
				continue
			}
			if i > 0 && strings.ContainsAny(term[i-1:i], "~^*$!") || end < len(term) && strings.ContainsAny(term[end:end+1], "<>=") {
				return "", "", ""
			}
			return strings.TrimSpace(term[:i]), s[1], strings.TrimSpace(term[end:])
		}
	}
	return "", "", ""
}

func parseValue(text string) any {
	var value any
	if !json.Valid([]byte(text)) || decodeJSON([]byte(text), &value) != nil {
		return text
	}
	return value
}

func parseList(text string) []any {
	if len(text) >= 2 && (text[0] == '[' && text[len(text)-1] == ']' || text[0] == '(' && text[len(text)-1] == ')') {
		text = text[1 : len(text)-1]
	}
	values, ok := parseValue("[" + text + "]").([]any)
	if !ok {
		for item := range strings.SplitSeq(text, ",") {
			values = append(values, parseValue(strings.TrimSpace(item)))
		}
	}
	return values
}
