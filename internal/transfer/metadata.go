package transfer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/records"
)

// Cells such as 007, +49 and 12e3 are names, not numbers.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]\d\d)?$`)

// metadata joins a row's metadata object and its unknown fields.
type metadata struct {
	own    []records.Field // objects
	extras []records.Field
	buf    []byte
	seen   map[string][2]int // where in buf each name's value lies
}

func (m *metadata) reset() { m.own, m.extras = m.own[:0], m.extras[:0] }

func (m *metadata) add(f records.Field) {
	if f.Kind == records.Cell {
		f.Name = strings.ToLower(f.Name)
	}
	m.extras = append(m.extras, f)
}

func (m *metadata) merge(f records.Field) error {
	if f = structured(f); f.Kind != records.Object {
		return errors.New(`it is not a JSON object; write it as {"name": value}, or rename the field`)
	}
	m.own = append(m.own, f)
	return nil
}

// object returns the joined object, or nil if it would be empty.
func (m *metadata) object() (json.RawMessage, error) {
	m.buf = m.buf[:0]
	if len(m.own) == 1 && len(m.extras) == 0 {
		m.buf = appendCompact(m.buf, m.own[0])
	} else if err := m.join(); err != nil {
		return nil, err
	}
	if len(m.buf) <= len("{}") {
		return nil, nil
	}
	return bytes.Clone(m.buf), nil
}

func (m *metadata) join() error {
	var fields []records.Field
	for _, object := range m.own {
		fields = slices.AppendSeq(fields, object.Members())
	}
	if fields = append(fields, m.extras...); len(fields) == 0 {
		return nil
	}
	if m.seen == nil || len(m.seen) > records.MaxFields {
		m.seen = map[string][2]int{}
	}
	clear(m.seen)
	for _, f := range fields {
		before := len(m.buf)
		m.buf = append(appendString(append(m.buf, ','), f.Name), ':')
		start := len(m.buf)
		m.buf = appendCompact(m.buf, f)
		at, twice := m.seen[f.Name]
		switch {
		case !twice:
			m.seen[f.Name] = [2]int{start, len(m.buf)}
		case bytes.Equal(m.buf[at[0]:at[1]], m.buf[start:]):
			m.buf = m.buf[:before]
		default:
			return fmt.Errorf("the row has two values for the metadata %.40q; rename one", f.Name)
		}
	}
	m.buf = append(m.buf, '}')
	m.buf[0] = '{'
	return nil
}

// appendCompact appends f as JSON without white space, so that a file's layout never changes a memory.
func appendCompact(b []byte, f records.Field) []byte {
	switch f.Kind {
	case records.Cell:
		text := cellText(f)
		switch text {
		case "true", "True", "TRUE", "false", "False", "FALSE":
			return append(b, strings.ToLower(text)...)
		}
		if plainNumber.MatchString(text) {
			return append(b, text...)
		}
		return appendString(b, text)
	case records.Object, records.Array:
		out := bytes.NewBuffer(b)
		if bytes.ContainsAny(f.Raw, " \t\r\n") && json.Compact(out, f.Raw) == nil {
			return out.Bytes()
		}
	}
	return append(b, f.Raw...)
}

// appendString appends s, which is valid UTF-8, as a JSON string.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = fmt.Appendf(b, `\u%04x`, c)
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}

func stringField(name, text string) records.Field {
	return records.Field{Name: name, Kind: records.String, Raw: appendString(nil, text)}
}
