package search

import (
	"bytes"
	"encoding/json"
	"iter"
)

// A filter may visit every memory, so these find a field without decoding the rest. They do not validate.

// lookup returns the value at a dotted path, or nil. A key may itself hold dots, and then wins over a nested field.
func lookup(object []byte, path string) []byte {
	var nested []byte
	for key, value := range fields(object) {
		switch n := len(key); {
		case n > len(path) || path[:n] != string(key):
		case n == len(path):
			return value
		case path[n] == '.' && nested == nil:
			nested = lookup(value, path[n+1:])
		}
	}
	return nested
}

// fields yields an object's keys and raw values, and nothing for any other value.
func fields(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		rest := skipSeparators(object)
		if len(rest) == 0 || rest[0] != '{' {
			return
		}
		for rest = rest[1:]; ; {
			var key, value []byte
			key, rest = nextValue(rest)
			value, rest = nextValue(rest)
			if key, _ = unquote(key); value == nil || !yield(key, value) {
				return
			}
		}
	}
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func skipSeparators(data []byte) []byte {
	for len(data) > 0 && isSeparator(data[0]) {
		data = data[1:]
	}
	return data
}

// nextValue cuts the next key or value from inside an object or a list. It returns nil at the end.
func nextValue(data []byte) (value, rest []byte) {
	data = skipSeparators(data)
	depth, end := 0, 0
	for ; end < len(data); end++ {
		c := data[end]
		closes := c == '}' || c == ']'
		if depth == 0 && (closes || isSeparator(c)) {
			break
		}
		switch {
		case c == '"':
			for end++; end < len(data) && data[end] != '"'; end++ {
				if data[end] == '\\' {
					end++
				}
			}
		case c == '{' || c == '[':
			depth++
		case closes:
			depth--
		}
	}
	if end == 0 || end > len(data) {
		return nil, nil
	}
	return data[:end], data[end:]
}

// unquote returns the text of a JSON string, and any other value as it is.
func unquote(value []byte) (text []byte, quoted bool) {
	if len(value) < 2 || value[0] != '"' {
		return value, false
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], true
	}
	var s string
	if json.Unmarshal(value, &s) != nil {
		return value, false
	}
	return []byte(s), true
}
