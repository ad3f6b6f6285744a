package records

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// table reads CSV and TSV. It does not use encoding/csv, where one stray quote
// takes the rest of the file into memory and reports all those rows as one.
type table struct {
	*Reader
	splitter
	fields []Field // one for each column
}

func (t *table) readHeader() error {
	line := t.in.line
	t.header.Line = line
	if bytes.HasPrefix(t.in.rest, []byte("```")) {
		return Invalid(line, "the table is inside a Markdown code fence; remove the ``` lines")
	}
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
		if slices.ContainsFunc(t.fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }) {
			return Invalid(line, "two columns are named %.40q; rename one", name)
		}
		t.fields = append(t.fields, Field{Name: name, Key: Fold(name), Kind: Cell})
		t.header.Names = append(t.header.Names, name)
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
	if t.width() > len(t.fields) {
		rec.Err = Invalid(rec.Line, "the row has %d cells and the header has %d; put quotes around text that holds %q", t.width(), len(t.fields), t.separator)
		return
	}
	repeated := len(t.cells) >= len(t.fields)
	for i, f := range t.fields {
		if i < len(t.cells) {
			f.Raw = t.cells[i]
		}
		repeated = repeated && columnName(f.Raw) == f.Name
		rec.Fields = append(rec.Fields, f)
	}
	if repeated {
		rec.Err = Invalid(rec.Line, "the row repeats the header; remove it")
	} else if isTotal(rec.Fields) {
		rec.Err = Invalid(rec.Line, "the row looks like a spreadsheet's total; remove it, or fill its blank cells")
	}
}

// isTotal recognises the word "Total" followed by blanks and sums.
func isTotal(fields []Field) bool {
	first := bytes.TrimRight(fields[0].Raw, ": ")
	if !bytes.EqualFold(first, []byte("total")) && !bytes.EqualFold(first, []byte("grand total")) {
		return false
	}
	return slices.ContainsFunc(fields, Field.Empty) &&
		!slices.ContainsFunc(fields[1:], func(f Field) bool { return bytes.ContainsFunc(f.Raw, unicode.IsLetter) })
}
