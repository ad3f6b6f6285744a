package replay

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

const (
	maxDepth  = 32
	maxValues = 1_000_000
)

var errSyntax = errors.New("invalid JSON")

// parseJSON reads one JSON document that every parser would read alike. json.Unmarshal will not do:
// it keeps the last of two equal keys and repairs invalid UTF-8. Errors give a line and quote nothing.
func parseJSON(data []byte) (any, error) {
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	if !utf8.Valid(data) {
		return nil, errors.New("invalid UTF-8")
	}
	p := parser{Decoder: json.NewDecoder(bytes.NewReader(data))}
	p.UseNumber()
	v, err := p.value(0)
	if err == nil {
		if _, end := p.Token(); !errors.Is(end, io.EOF) {
			err = errSyntax
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%w near line %d", err, 1+bytes.Count(data[:p.InputOffset()], []byte("\n")))
	}
	return v, nil
}

type parser struct {
	*json.Decoder
	values int
}

func (p *parser) value(depth int) (any, error) {
	if p.values++; p.values > maxValues {
		return nil, fmt.Errorf("more than %d values", maxValues)
	}
	token, err := p.Token()
	if err != nil {
		return nil, errSyntax
	}
	opening, nested := token.(json.Delim)
	switch {
	case !nested:
		return token, nil
	case depth == maxDepth:
		return nil, fmt.Errorf("nesting deeper than %d levels", maxDepth)
	case opening == '{':
		return p.object(depth + 1)
	default:
		return p.array(depth + 1)
	}
}

func (p *parser) object(depth int) (any, error) {
	o := object{}
	for p.More() {
		token, err := p.Token()
		key, ok := token.(string)
		if err != nil || !ok {
			return nil, errSyntax
		}
		if _, seen := o[key]; seen {
			return nil, errors.New("a duplicate key")
		}
		if o[key], err = p.value(depth); err != nil {
			return nil, err
		}
	}
	return o, p.close()
}

func (p *parser) array(depth int) (any, error) {
	list := []any{}
	for p.More() {
		v, err := p.value(depth)
		if err != nil {
			return nil, err
		}
		list = append(list, v)
	}
	return list, p.close()
}

func (p *parser) close() error {
	if _, err := p.Token(); err != nil {
		return errSyntax
	}
	return nil
}

// encodeJSON ends with a newline and sorts the keys of maps.
func encodeJSON(v any, indent string) ([]byte, error) {
	var out bytes.Buffer
	e := json.NewEncoder(&out)
	e.SetEscapeHTML(false)
	e.SetIndent("", indent)
	err := e.Encode(v)
	return out.Bytes(), err
}
