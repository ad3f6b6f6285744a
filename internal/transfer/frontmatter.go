package transfer

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/memvouch/memvouch/internal/records"
)

// Every row repeats its front matter, so a longer block is read as notes.
const (
	maxFrontMatter      = 16 << 10
	maxFrontMatterLines = 200
)

// readFrontMatter follows a "---" line. If no front matter is there, it leaves the lines to be read as notes.
func (m *markdown) readFrontMatter(first bool) {
	var lines []line
	var source []byte
	for len(source) < maxFrontMatter && len(lines) < maxFrontMatterLines {
		l, err := m.nextLine()
		if err != nil {
			break // the reader gives the same error again
		}
		lines = append(lines, l)
		if end := strings.TrimSpace(l.text); end == "---" || end == "..." {
			fields := frontMatterFields(source)
			// Further down, "Note: text" between two rules is prose. Exports with a block for each memory give an id.
			if len(fields) > 0 && (first || slices.ContainsFunc(fields, func(f records.Field) bool { return f.Name == "id" })) {
				m.front = fields
				return
			}
			break
		}
		if l.err != nil {
			break
		}
		source = append(append(source, l.text...), '\n')
	}
	m.ahead = append(lines, m.ahead...)
}

func frontMatterFields(source []byte) []records.Field {
	var doc yaml.Node
	if yaml.Unmarshal(source, &doc) != nil {
		return looseFields(string(source))
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind != yaml.MappingNode {
		return nil
	}
	object, err := records.ParseJSON(0, appendYAML(nil, doc.Content[0]))
	if err != nil {
		return nil
	}
	var fields []records.Field
	for f := range object.Members() {
		fields = append(fields, shared(f))
	}
	return fields
}

// looseFields reads "name: text" lines that are not YAML, most often because the text has a colon.
// Taking them for notes would lose a label such as "origin: external".
func looseFields(source string) []records.Field {
	var fields []records.Field
	for l := range strings.Lines(source) {
		name, text, ok := strings.Cut(l, ":")
		if strings.TrimSpace(l) == "" {
			continue
		}
		if !ok || strings.ContainsAny(name, " \t") {
			return nil
		}
		f := stringField(name, strings.TrimSpace(text))
		f.Key = records.Fold(name)
		fields = append(fields, shared(f))
	}
	return fields
}

// shared makes metadata of the fields that name one memory, since front matter covers many.
func shared(f records.Field) records.Field {
	if f.Key == "id" || f.Key == "key" {
		f.Key = ""
	}
	return f
}

// appendYAML appends a node as JSON. Aliases are not expanded, since they can multiply a small file.
func appendYAML(b []byte, n *yaml.Node) []byte {
	switch n.Kind {
	case yaml.MappingNode:
		b = append(b, '{')
		for i := 0; i+1 < len(n.Content); i += 2 {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendYAML(append(appendString(b, n.Content[i].Value), ':'), n.Content[i+1])
		}
		return append(b, '}')
	case yaml.SequenceNode:
		b = append(b, '[')
		for i, item := range n.Content {
			if i > 0 {
				b = append(b, ',')
			}
			b = appendYAML(b, item)
		}
		return append(b, ']')
	case yaml.AliasNode:
		return appendString(b, "*"+n.Value)
	}
	if n.Tag == "!!null" {
		return append(b, "null"...)
	}
	if (n.Tag == "!!int" || n.Tag == "!!float" || n.Tag == "!!bool") && json.Valid([]byte(n.Value)) {
		return append(b, n.Value...)
	}
	return appendString(b, n.Value)
}
