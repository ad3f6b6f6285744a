package records

import (
	"bytes"
	"encoding/json"

	"github.com/memvouch/memvouch/internal/fault"
)

// scanner finds where a JSON value ends, a piece at a time. Judging the value is left to encoding/json.
type scanner struct {
	depth, deepest    int
	inString, escaped bool
	broken            bool // a line ended inside a string, so the quotes can no longer be paired
}

// scan returns how much of b belongs to the value, and whether that is the end of it.
func (s *scanner) scan(b []byte) (int, bool) {
	for i := 0; i < len(b); i++ {
		c := b[i]
		switch {
		case s.escaped:
			s.escaped = false
		case s.inString:
			s.escaped, s.inString = c == '\\', c != '"'
			s.broken = c == '\n'
			if s.broken || !s.inString && s.depth == 0 {
				return i + 1, true
			}
		case c == '"':
			s.inString = true
		case c == '{' || c == '[':
			s.depth++
			s.deepest = max(s.deepest, s.depth)
		case s.depth == 0:
			if c <= ' ' || c == ',' || c == '}' || c == ']' {
				return i, true
			}
		case c == '}' || c == ']':
			if s.depth--; s.depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(b), false
}

// valueSize returns the length of the value that b starts with.
func valueSize(b []byte) int {
	if len(b) > 0 && b[0] == '"' {
		// Most strings hold no escaped quote.
		if i := bytes.IndexByte(b[1:], '"'); i >= 0 && b[i] != '\\' {
			return i + 2
		}
	}
	var s scanner
	n, _ := s.scan(b)
	return n
}

func checkJSON(line int, b []byte) error {
	if bytes.Count(b, []byte{'{'})+bytes.Count(b, []byte{'['}) > MaxDepth {
		var s scanner
		if s.scan(b); s.deepest > MaxDepth {
			return tooDeep(line)
		}
	}
	if err := checkUTF8(line, b); err != nil {
		return err
	}
	if json.Valid(b) {
		return nil
	}
	return Invalid(line, "not valid JSON: %w; correct the row", json.Unmarshal(b, new(json.RawMessage)))
}

func tooDeep(line int) error {
	return fault.New(fault.TooLarge, "line %d: the row is nested more than %d deep; flatten it", line, MaxDepth)
}
