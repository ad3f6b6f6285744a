package records

import (
	"bytes"
	"encoding/json"
	"iter"
)

// Kind is the type of a field's value.
type Kind uint8

// The kinds of JSON, and Cell for a table's text, which has no type of its own.
const (
	Null Kind = iota
	String
	Number
	Bool
	Object
	Array
	Cell
)

// Field is one named value.
type Field struct {
	Name string // as the file spells it
	Key  string // Fold(Name)
	Kind Kind
	Raw  []byte // valid JSON, or the text of a Cell
}

// Empty reports whether the field is null, an empty string or a blank cell.
func (f Field) Empty() bool {
	return f.Kind == Null || f.Kind == String && len(f.Raw) == 2 || f.Kind == Cell && len(bytes.TrimSpace(f.Raw)) == 0
}

// Text returns a string's or cell's text, nothing for null, and any other value as it was written.
func (f Field) Text() string { return string(f.Bytes()) }

// Bytes is Text without the copy. The result may share memory with Raw.
func (f Field) Bytes() []byte {
	switch f.Kind {
	case Null:
		return nil
	case String:
		return unquote(f.Raw)
	}
	return f.Raw
}

// Members yields the members of an Object, with their names, or the elements of an Array.
func (f Field) Members() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		if f.Kind == Object || f.Kind == Array {
			names(nil).members(f.Raw, yield)
		}
	}
}

// ParseJSON reads one JSON value, such as a cell that holds an object. It applies MaxDepth.
func ParseJSON(line int, b []byte) (Field, error) {
	b = bytes.TrimSpace(b)
	if err := checkJSON(line, b); err != nil {
		return Field{}, err
	}
	return jsonField(b), nil
}

func jsonField(raw []byte) Field {
	f := Field{Kind: Number, Raw: raw}
	switch raw[0] {
	case '"':
		f.Kind = String
	case '{':
		f.Kind = Object
	case '[':
		f.Kind = Array
	case 't', 'f':
		f.Kind = Bool
	case 'n':
		f.Kind = Null
	}
	return f
}

func unquote(raw []byte) []byte {
	if bytes.IndexByte(raw, '\\') < 0 {
		return raw[1 : len(raw)-1]
	}
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return raw
	}
	return []byte(s)
}

// names remembers the names of a file's fields, since every row repeats them.
type names map[string][2]string

func (n names) lookup(quoted []byte) (name, key string) {
	if known, ok := n[string(quoted)]; ok {
		return known[0], known[1]
	}
	name = string(unquote(quoted))
	key = Fold(name)
	if n != nil && len(n) < MaxFields && len(quoted) < 256 {
		n[string(quoted)] = [2]string{name, key}
	}
	return name, key
}

// members walks a valid object or array. It stops safely at anything else, so it can look at a file's cut-off head.
func (n names) members(b []byte, yield func(Field) bool) {
	object := b[0] == '{'
	b = b[1:]
	next := func() []byte {
		for len(b) > 0 && (b[0] <= ' ' || b[0] == ',' || b[0] == ':') {
			b = b[1:]
		}
		size := valueSize(b)
		value := b[:size]
		b = b[size:]
		return value
	}
	for {
		var name, key string
		if object {
			quoted := next()
			if len(quoted) < 2 || quoted[0] != '"' {
				return
			}
			name, key = n.lookup(quoted)
		}
		raw := next()
		if len(raw) == 0 {
			return
		}
		f := jsonField(raw)
		f.Name, f.Key = name, key
		if !yield(f) {
			return
		}
	}
}
