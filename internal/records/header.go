package records

import (
	"bytes"
	"regexp"
	"slices"
)

const (
	separators = ",\t;|"
	maxTitles  = 10
)

var markdownLine = regexp.MustCompile("^\\s*([-*+] |\\d+[.)] |```|~~~|\\|?\\s*:?---)")

// candidate is a line that may name a table's columns.
type candidate struct {
	offset    int
	titles    int // lines above it that are not blank
	separator byte
	names     int  // cells that are not blank
	known     bool // it has one of the caller's columns
	fits      bool // the row below is no wider
	regular   bool // it and the rows below are too alike to be prose
}

// rank orders candidates; among equals the first line wins.
func (h candidate) rank() int {
	rank := 0
	for _, good := range []bool{h.known && h.names > 1, h.known, h.fits && h.names > 1} {
		if rank *= 2; good {
			rank++
		}
	}
	return rank
}

// findHeader looks past title rows for the line that names the columns.
func (r *Reader) findHeader(head []byte, separators string) candidate {
	var best candidate
	offset, titles := 0, 0
	for line := range bytes.Lines(head) {
		if titles > maxTitles || markdownLine.Match(line) {
			break
		}
		if len(bytes.Trim(line, " \r\n\""+separators)) > 0 {
			for _, separator := range []byte(separators) {
				h := r.judge(head[offset:], separator)
				h.offset, h.titles = offset, titles
				if best.separator == 0 || h.rank() > best.rank() || h.rank() == best.rank() && h.offset == best.offset && h.names > best.names {
					best = h
				}
			}
			titles++
		}
		offset += len(line)
	}
	return best
}

func (r *Reader) judge(b []byte, separator byte) candidate {
	h := candidate{separator: separator}
	s := splitter{separator: separator}
	size, result := s.split(b, true)
	if result != whole || b[0] == '|' {
		return h
	}
	columns, terse := len(s.cells), true
	for _, cell := range s.cells {
		name := columnName(cell)
		if name != "" {
			h.names++
		}
		// "# Memory" is a heading, and "Note:" starts a sentence.
		h.known = h.known || slices.Contains(r.columns, Fold(name)) && !bytes.ContainsAny(cell, "#:.!?=")
		terse = terse && len(bytes.Fields(cell)) <= 4 && !bytes.HasSuffix(bytes.TrimSpace(cell), []byte{'.'})
	}
	spaced := bytes.Contains(b[:size], []byte{separator, ' '})
	alike, below := 0, 0
	h.fits = true
	for b = b[size:]; len(b) > 0 && below < 5; b = b[size:] {
		if size, result = s.split(b, true); result != whole {
			break
		}
		if s.width() == 0 {
			continue
		}
		if below++; below == 1 {
			h.fits = s.width() <= columns
			h.known = h.known && (h.names > 1 || !markdownLine.Match(b[:size]))
		}
		if len(s.cells) == columns {
			alike++
		}
	}
	// A sentence can have "note" between two commas.
	h.known = h.known && (h.names == 1 || terse && !spaced || alike > 0 && (terse || !spaced) || terse && below == 0)
	h.regular = h.names > 1 && terse && !spaced && below >= 2 && alike == below
	return h
}

func (r *Reader) openTable(tabsOnly bool) error {
	candidates := separators
	if tabsOnly {
		candidates = "\t"
	}
	h := r.findHeader(r.in.rest, candidates)
	r.in.take(h.offset)
	t := &table{Reader: r, splitter: splitter{separator: h.separator}}
	if line := r.in.rest[:indexOrEnd(r.in.rest, '\n')]; h.separator == 0 || bytes.IndexByte(line, h.separator) < 0 {
		t.separator = '\n'
	}
	if h.separator == '\t' {
		r.format = TSV
	}
	r.header.Titles, r.read = h.titles, t.next
	return t.readHeader()
}
