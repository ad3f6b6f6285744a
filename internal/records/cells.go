package records

import "bytes"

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
