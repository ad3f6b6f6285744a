package search

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
)

// Limits on a filter.
const (
	maxFilterBytes = 1 << 20
	maxConditions  = 256
	maxOperands    = 10_000
	maxFilterDepth = 32
)

const operatorNames = "$eq, $ne, $gt, $gte, $lt, $lte, $in, $nin or $exists"

// Filter is a set of conditions on a JSON object, all of which must hold. It is safe for concurrent use.
type Filter struct{ conditions []condition }

type condition struct {
	path   string
	test   func(value []byte) bool // not called for a missing field
	negate bool
}

// ParseFilter reads {"k": v} and {"k": {"$gt": v}}. It returns nil, which matches everything, for no conditions.
func ParseFilter(where map[string]any) (*Filter, error) {
	if len(where) == 0 {
		return nil, nil
	}
	// A trip through JSON reduces Go's many types to the six that metadata has.
	data, err := json.Marshal(where)
	if len(data) > maxFilterBytes {
		return nil, fault.New(fault.TooLarge, "the filter is over %d bytes; shorten it", maxFilterBytes)
	}
	var plain map[string]any
	if err == nil {
		err = decodeJSON(data, &plain)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "the filter is not JSON (%w); use text, numbers, booleans, null, lists and objects", err)
	}
	f := &Filter{}
	if err := f.addFields("", plain, 1); err != nil {
		return nil, err
	}
	return f, nil
}

func decodeJSON(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// Match reports whether a JSON object meets every condition. No bytes stand for an object with no fields.
func (f *Filter) Match(object []byte) bool {
	if f == nil {
		return true
	}
	for _, c := range f.conditions {
		value := lookup(object, c.path)
		if (value != nil && c.test(value)) == c.negate {
			return false
		}
	}
	return true
}

func (f *Filter) addFields(prefix string, fields map[string]any, depth int) error {
	if depth > maxFilterDepth {
		return fault.New(fault.TooLarge, "the filter is nested over %d deep; flatten it", maxFilterDepth)
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if _, isList := fields[key].([]any); strings.HasPrefix(key, "$") || isList && isConnective(key) {
			return fault.New(fault.Invalid, "the filter has the operator %q in place of a field; name a field, and give it %s", key, operatorNames)
		}
		if err := f.addField(prefix+key, fields[key], depth); err != nil {
			return err
		}
	}
	return nil
}

func (f *Filter) addField(path string, value any, depth int) error {
	object, _ := value.(map[string]any)
	if len(object) == 0 {
		return f.add(path, "eq", value)
	}
	keys := slices.Sorted(maps.Keys(object))
	if !slices.ContainsFunc(keys, looksLikeOperator) {
		return f.addFields(path+".", object, depth+1)
	}
	for _, operator := range keys {
		if err := f.add(path, operator, object[operator]); err != nil {
			return err
		}
	}
	return nil
}

func isConnective(key string) bool {
	return slices.Contains([]string{"and", "or", "not", "nor"}, strings.ToLower(key))
}

// looksLikeOperator includes other stores' operators, which as nested fields would silently match nothing.
func looksLikeOperator(key string) bool {
	switch strings.ToLower(key) {
	case "eq", "ne", "gt", "gte", "lt", "lte", "in", "nin", "exists",
		"neq", "ge", "le", "not_in", "between", "contains", "icontains", "like", "ilike", "regex", "startswith", "endswith":
		return true
	}
	return key != "" && strings.ContainsAny(key[:1], "$<>=!~") || isConnective(key)
}

func (f *Filter) add(path, operator string, value any) error {
	if len(f.conditions) == maxConditions {
		return fault.New(fault.TooLarge, "the filter has over %d conditions; use fewer, or $in for a list of values", maxConditions)
	}
	wrong := func(want string) error {
		return fault.New(fault.Invalid, "%s on %q has the wrong kind of value; give it %s", operator, path, want)
	}
	c := condition{path: path}
	switch name := strings.TrimPrefix(operator, "$"); name {
	case "eq", "ne":
		c.test, c.negate = equalsAny([]any{value}), name == "ne"
	case "in", "nin":
		values, ok := value.([]any)
		if !ok {
			return wrong("a list")
		}
		if len(values) > maxOperands {
			return fault.New(fault.TooLarge, "%s on %q lists over %d values; list fewer", operator, path, maxOperands)
		}
		c.test, c.negate = equalsAny(values), name == "nin"
	case "gt", "gte", "lt", "lte":
		bound := newOperand(value)
		if !bound.isText && !bound.isNumber {
			return wrong("a number or text")
		}
		c.test = orAnyItem(func(value []byte) bool {
			order, ok := bound.order(value)
			return ok && (order > 0 && name[0] == 'g' || order < 0 && name[0] == 'l' || order == 0 && name[len(name)-1] == 'e')
		})
	case "exists":
		want, ok := value.(bool)
		if !ok {
			return wrong("true or false")
		}
		c.test, c.negate = func([]byte) bool { return true }, !want
	default:
		return fault.New(fault.Invalid, "unknown filter operator %q on %q; use %s, or a dotted path for a nested field", operator, path, operatorNames)
	}
	f.conditions = append(f.conditions, c)
	return nil
}

func equalsAny(values []any) func([]byte) bool {
	operands := make([]operand, len(values))
	for i, value := range values {
		operands[i] = newOperand(value)
	}
	return orAnyItem(func(value []byte) bool {
		for i := range operands {
			if operands[i].equals(value) {
				return true
			}
		}
		return false
	})
}

// orAnyItem lets a list, such as tags, pass a test through any of its items.
func orAnyItem(test func([]byte) bool) func([]byte) bool {
	return func(value []byte) bool {
		if value[0] == '[' {
			for item, rest := nextValue(value[1:]); item != nil; item, rest = nextValue(rest) {
				if test(item) {
					return true
				}
			}
		}
		return test(value)
	}
}
