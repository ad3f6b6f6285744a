package policy

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memvouch/memvouch/internal/fault"
)

// MaxBytes is the size of the largest policy file.
const MaxBytes = 1 << 20

// Parse reads a policy file. Keys that it does not set come from its preset, by default service.
func Parse(data []byte) (*Policy, error) {
	if len(data) > MaxBytes {
		return nil, fault.New(fault.Invalid, "the policy is larger than %d bytes; use patterns instead of long lists", MaxBytes)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, fault.New(fault.Invalid, "the policy is not text; save it as UTF-8")
	}
	root, err := document(data)
	if err != nil {
		return nil, err
	}
	p := Default()
	if root == nil {
		return p, nil
	}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if key, value := root.Content[i], root.Content[i+1]; key.Value == "preset" {
			if p, err = preset(value.Value); err != nil {
				return nil, mistake(value, "preset", err)
			}
		}
	}
	d := decoder{budget: MaxBytes}
	if err := d.decode(root, reflect.ValueOf(p).Elem(), "the policy", ""); err != nil {
		return nil, err
	}
	return p, nil
}

// document returns the file's one YAML document, or nil if it holds only comments.
func document(data []byte) (root *yaml.Node, err error) {
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(data, err)
		case isNull(doc.Content[0]):
		case root != nil:
			return nil, mistake(&doc, "a second document", errors.New("starts here; remove the --- line"))
		default:
			root = doc.Content[0]
		}
	}
}

var (
	yamlError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
)

func syntaxError(data []byte, err error) error {
	if at := tabIndent.FindIndex(data); at != nil {
		return fault.New(fault.Invalid, "line %d: a tab indents this line, which YAML forbids; indent with spaces",
			1+bytes.Count(data[:at[0]], []byte("\n")))
	}
	line, cause := 1, err.Error()
	if m := yamlError.FindStringSubmatch(cause); m != nil {
		cause = strings.TrimPrefix(cause, m[0])
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	return fault.New(fault.Invalid, "line %d: %s; check the indentation and brackets from here on, and quote values that start with *", line, cause)
}
