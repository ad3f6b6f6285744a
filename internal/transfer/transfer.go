// Package transfer reads users' files into rows to import. It touches no store.
package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/records"
)

// Row is one memory as a file states it. Its labels are claims, which the caller must judge.
type Row struct {
	Line int
	Err  error // why this row is rejected, with its line; reading goes on

	ID        string
	Space     []string
	Key, Text string
	Value     json.RawMessage // a JSON value in place of text
	Metadata  json.RawMessage // an object or nil; numbers keep their digits

	Origin, Source, Trust, Status string
	Parents                       []string
	CreatedAt, ExpiresAt          time.Time
	Vector                        []float32
}

// Options describes a file.
type Options struct {
	Name      string // the file's name; only a hint
	Format    string // overrides what the content suggests
	DateOrder string // "dmy" or "mdy", for ambiguous dates
}

const (
	formatMarkdown = "markdown"
	formatGraph    = "mcp"
	formatMem0     = "mem0"
)

// syntaxes maps Options.Format to the format beneath it. Graph and mem0 rows are told by their fields.
var syntaxes = map[string]string{
	"": "", formatGraph: "", formatMem0: "",
	"jsonl": records.JSONLines, "ndjson": records.JSONLines, "json": records.JSON,
	"csv": records.CSV, "tsv": records.TSV, formatMarkdown: records.Prose, "md": records.Prose,
}

// Reader reads the rows of one file, in constant memory.
type Reader struct {
	in     *records.Reader
	format string
	mapper mapper
	notes  *markdown
	queue  []Row // read but not yet returned, from index served
	served int
	entity *entity // whose observations come next
	count  int
	err    error
}

// Open recognises the format of r from its content.
func Open(r io.Reader, o Options) (*Reader, error) {
	syntax, ok := syntaxes[strings.ToLower(o.Format)]
	if !ok {
		return nil, fault.New(fault.Invalid, "unknown format %q; use jsonl, json, csv, tsv, markdown, mcp or mem0", o.Format)
	}
	if err := records.CheckDateOrder(o.DateOrder); err != nil {
		return nil, err
	}
	in, err := records.Open(r, records.Options{Name: o.Name, Format: syntax, Columns: contentColumns, Prose: true})
	if err != nil {
		return nil, err
	}
	if h := in.Header(); len(h.Names) > 0 && !slices.ContainsFunc(h.Names, holdsContent) {
		return nil, records.Invalid(h.Line, `the header %.200q has no text column; name one column "text", or pass --format markdown if these are notes`, strings.Join(h.Names, ", "))
	}
	rd := &Reader{in: in, format: in.Format(), mapper: mapper{dateOrder: o.DateOrder}}
	if rd.format == records.Prose {
		rd.format, rd.notes = formatMarkdown, &markdown{Reader: rd}
	}
	rd.fill() // the first row can tell whose file this is
	return rd, nil
}

// Format returns "jsonl", "json", "csv", "tsv", "markdown", "mcp" or "mem0".
func (r *Reader) Format() string { return r.format }

// Next returns the next row, which is the caller's to keep.
// The error is io.EOF at the end; any other means that the file cannot be read further.
func (r *Reader) Next() (Row, error) {
	if r.fill(); r.served == len(r.queue) {
		return Row{}, r.err
	}
	r.served++
	r.count++
	return r.queue[r.served-1], nil
}

// Warnings lists what a person should check, once Next has returned io.EOF.
func (r *Reader) Warnings() []string {
	var warnings []string
	if titles := r.in.Header().Titles; titles > 0 {
		warnings = append(warnings, fmt.Sprintf("%d line(s) above the header were taken for a title and not imported", titles))
	}
	if r.format == formatMem0 && errors.Is(r.err, io.EOF) && slices.Contains([]int{20, 100, 1000}, r.count) {
		warnings = append(warnings, fmt.Sprintf("the dump has exactly %d rows, where mem0 cuts a listing off; export again with a larger top_k", r.count))
	}
	return warnings
}

// fill reads until a row waits or the file ends.
func (r *Reader) fill() {
	if r.served < len(r.queue) {
		return
	}
	r.queue, r.served = r.queue[:0], 0
	for len(r.queue) == 0 && r.err == nil {
		switch {
		case r.entity != nil:
			r.nextObservation()
		case r.notes != nil:
			r.err = r.notes.step()
		default:
			r.err = r.readRecord()
		}
	}
}

func (r *Reader) readRecord() error {
	rec, err := r.in.Next()
	if err != nil {
		return err
	}
	if rec.Err != nil {
		r.add(Row{Line: rec.Line, Err: rec.Err})
		return nil
	}
	shape := shapeOf(rec.Fields)
	format := r.format
	if shape.content < 0 && r.readGraph(rec) {
		format = formatGraph
	} else {
		r.add(r.mapper.row(rec.Line, rec.Fields, shape))
	}
	if shape.mem0 && rec.Fields[0].Kind != records.Cell {
		format = formatMem0
	}
	if r.count == 0 {
		r.format = format
	}
	return nil
}

func (r *Reader) add(row Row) { r.queue = append(r.queue, row) }
