package records

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
)

// table reads CSV and TSV. It does not use encoding/csv, where one stray quote
// takes the rest of the file into memory and reports all those rows as one.
type table struct {
	*Reader
	splitter
	header []Field
	titles int
}

type outcome uint8

const (
	whole      outcome = iota
	incomplete         // the row may go on past the bytes at hand
	misquoted
	tooWide
)

// splitter cuts rows into cells.
type splitter struct {
	separator byte // '\n' in a table of one column
	cells     [][]byte
}

// split reads the row that b starts with and returns its length. final says that nothing follows b.
func (s *splitter) split(b []byte, final bool) (int, outcome) {
	s.cells = s.cells[:0]
	lineEnd := -1
	for at := 0; len(s.cells) < MaxFields; at++ {
		start := at
		for at < len(b) && b[at] == ' ' {
			at++
		}
		var cell []byte
		result := misquoted
		if at < len(b) && b[at] == '"' {
			cell, at, result = s.quoted(b, at+1, final)
			// Plain TSV has no quoting, so there a quote that does not pair up is text.
			if result == incomplete || result == misquoted && s.separator != '\t' {
				return 0, result
			}
		}
		if result != whole {
			if lineEnd < start {
				if lineEnd = start + indexOrEnd(b[start:], '\n'); lineEnd == len(b) && !final {
					return 0, incomplete
				}
			}
			at = start + indexOrEnd(b[start:lineEnd], s.separator)
			if cell = b[start:at]; at == lineEnd {
				cell = bytes.TrimRight(cell, "\r"+endOfFileMark)
			}
		}
		s.cells = append(s.cells, cell)
		if at == len(b) || b[at] == '\n' {
			return min(at+1, len(b)), whole
		}
	}
	return 0, tooWide
}

// quoted reads a cell from just after its opening quote, up to the separator or line end behind it.
func (s *splitter) quoted(b []byte, start int, final bool) (cell []byte, end int, result outcome) {
	end = start
	doubled := false
	for {
		end += indexOrEnd(b[end:], '"')
		if end+1 >= len(b) || b[end+1] != '"' {
			break
		}
		end, doubled = end+2, true
	}
	cell = b[start:end]
	for end++; end < len(b) && (b[end] == ' ' || b[end] == '\r'); {
		end++
	}
	switch {
	case end >= len(b) && !final:
		return nil, 0, incomplete
	case end > len(b), end < len(b) && b[end] != s.separator && b[end] != '\n':
		return nil, 0, misquoted
	case doubled:
		cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
	}
	return cell, end, whole
}

func indexOrEnd(b []byte, c byte) int {
	if i := bytes.IndexByte(b, c); i >= 0 {
		return i
	}
	return len(b)
}

// width counts cells up to the last that is not blank.
func (s *splitter) width() int {
	n := len(s.cells)
	for n > 0 && len(bytes.TrimSpace(s.cells[n-1])) == 0 {
		n--
	}
	return n
}

func (t *table) readHeader() error {
	line := t.in.line
	size, result := t.split(t.in.rest, t.in.err != nil)
	if result != whole {
		return Invalid(line, "cannot read the header; check its quotes, and keep it under %d columns", MaxFields)
	}
	if err := checkUTF8(line, t.in.take(size)); err != nil {
		return err
	}
	for i, cell := range t.cells[:t.width()] {
		name := columnName(cell)
		if name == "" {
			name = "column_" + strconv.Itoa(i+1)
		}
		if slices.ContainsFunc(t.header, func(f Field) bool { return strings.EqualFold(f.Name, name) }) {
			return Invalid(line, "two columns are named %.40q; rename one", name)
		}
		t.header = append(t.header, Field{Name: name, Key: Fold(name), Kind: Cell})
	}
	return nil
}

func columnName(cell []byte) string {
	return string(bytes.TrimSpace(bytes.TrimPrefix(cell, byteOrderMark)))
}

func (t *table) next() error {
	rec := &t.record
	for {
		rec.Line = t.in.nextLineNumber()
		if len(t.in.rest) == 0 && !t.in.more() && t.in.failure() == nil {
			return io.EOF
		}
		size, result := t.split(t.in.rest, t.in.err != nil && t.in.failure() == nil)
		switch {
		case result == incomplete && len(t.in.rest) <= MaxSize:
			if !t.in.more() && t.in.failure() != nil {
				return t.in.failure()
			}
		case result != whole:
			return t.rejectLine(result)
		case size > MaxSize:
			t.in.take(size)
			rec.Err = TooLarge(rec.Line)
			return nil
		case t.width() == 0:
			t.in.take(size)
		default:
			if rec.Err = checkUTF8(rec.Line, t.in.take(size)); rec.Err == nil {
				t.fill()
			}
			return nil
		}
	}
}

// rejectLine gives up on one line only, so that the rows behind a stray quote are still read.
func (t *table) rejectLine(result outcome) error {
	rec := &t.record
	if _, err := t.in.readLine(); err != nil {
		return err
	}
	switch {
	case t.in.overran:
		rec.Err = TooLarge(rec.Line)
	case result == incomplete:
		// The next lines may be rows or the inside of a huge cell.
		return Invalid(rec.Line, "a quote is not closed within %d MiB, so the rest of the file cannot be read; close it, or split the row", MaxSize>>20)
	case result == tooWide:
		rec.Err = tooManyFields(rec.Line)
	default:
		rec.Err = Invalid(rec.Line, `a quote is not closed where its cell ends; put the whole cell in quotes, and write "" for a quote inside it`)
	}
	return nil
}

func (t *table) fill() {
	rec := &t.record
	if t.width() > len(t.header) {
		rec.Err = Invalid(rec.Line, "the row has %d cells and the header has %d; put quotes around text that holds %q", t.width(), len(t.header), t.separator)
		return
	}
	repeated := len(t.cells) >= len(t.header)
	for i, f := range t.header {
		if i < len(t.cells) {
			f.Raw = t.cells[i]
		}
		repeated = repeated && columnName(f.Raw) == f.Name
		rec.Fields = append(rec.Fields, f)
	}
	if repeated {
		rec.Err = Invalid(rec.Line, "the row repeats the header; remove it")
	}
}
