// Package records reads named fields from JSON Lines, JSON, CSV and TSV files as people save them.
// It streams, and knows nothing of memories.
package records

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/memvouch/memvouch/internal/fault"
)

// Limits on one record.
const (
	MaxSize   = 4 << 20
	MaxDepth  = 64
	MaxFields = 1024
)

// The formats of a file.
const (
	JSONLines = "jsonl"
	JSON      = "json" // an array, an object that wraps arrays, or indented objects in a row
	CSV       = "csv"
	TSV       = "tsv"
	Prose     = "prose" // each line, blank or not, is a record of one unnamed field
)

// Options describes a file.
type Options struct {
	Name    string   // the file's name; only a hint
	Format  string   // overrides what the content suggests
	Columns []string // names of which a record has at least one; they tell a header from a title
	Prose   bool     // read a file of no other format as Prose, rather than as CSV
}

// Record is one row of a file.
type Record struct {
	Line   int   // where it starts, from 1
	Err    error // why it is rejected; reading can go on
	Fields []Field
}

// Get returns the first field whose Key is key, which must be folded, or else a Null field.
func (r *Record) Get(key string) Field {
	for i := range r.Fields {
		if r.Fields[i].Key == key {
			return r.Fields[i]
		}
	}
	return Field{}
}

// Reader reads the records of one file.
type Reader struct {
	in      window
	format  string
	columns []string // folded
	names   names
	record  Record
	read    func() error // fills record
	err     error
	header  Header
}

// Open recognises the format of r from its first bytes.
func Open(r io.Reader, o Options) (*Reader, error) {
	rd := &Reader{in: window{r: Text(r), line: 1}, names: names{}}
	for _, c := range o.Columns {
		rd.columns = append(rd.columns, Fold(c))
	}
	if err := rd.detect(o); err != nil {
		return nil, err
	}
	return rd, nil
}

// Format returns one of the format constants.
func (r *Reader) Format() string { return r.format }

// Header is the line that names a table's columns.
type Header struct {
	Line   int
	Names  []string
	Titles int // lines above it that are not blank, and are no records
}

// Header returns a table's header, and for any other format one without names.
func (r *Reader) Header() Header { return r.header }

// Next returns the next record, which with its Raw bytes is valid until the next call.
// The error is io.EOF at the end; any other means that the file cannot be read further.
func (r *Reader) Next() (*Record, error) {
	if r.err == nil {
		r.record = Record{Fields: r.record.Fields[:0]}
		r.err = r.read()
	}
	if r.err != nil {
		return nil, r.err
	}
	if r.record.Err != nil {
		r.record.Fields = r.record.Fields[:0]
	}
	return &r.record, nil
}

func (r *Reader) readProse() error {
	r.record.Line = r.in.nextLineNumber()
	line, err := r.in.readLine()
	if err != nil {
		return err
	}
	r.record.Err = cmp.Or(r.in.tooLong(r.record.Line), checkUTF8(r.record.Line, line))
	r.record.Fields = append(r.record.Fields, Field{Kind: Cell, Raw: line})
	return nil
}

// Fold reduces a name to lower-case letters and digits, so that "Created At" matches "created_at".
func Fold(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

// Invalid is a refusal that names a line.
func Invalid(line int, format string, args ...any) error {
	return fault.New(fault.Invalid, "line %d: %w", line, fmt.Errorf(format, args...))
}

// TooLarge is the refusal of a record over MaxSize.
func TooLarge(line int) error {
	return fault.New(fault.TooLarge, "line %d: the row is larger than %d MiB; split it", line, MaxSize>>20)
}
