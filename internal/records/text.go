package records

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/memvouch/memvouch/internal/fault"
)

// Text returns r as UTF-8: it drops a byte-order mark, and decodes UTF-16 that has one.
// Other bytes pass unchanged, so that a reader can name the line that is not UTF-8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func checkUTF8(line int, b []byte) error {
	if utf8.Valid(b) {
		return nil
	}
	return Invalid(line, "the text is not in the UTF-8 encoding; save the file as UTF-8")
}

// Joined files have a byte-order mark at the start of each part.
var byteOrderMark = []byte("\ufeff")

const headSize = 64 << 10

// window is a read buffer that lets a parser look as far ahead as one record, and counts lines.
type window struct {
	r       io.Reader
	buf     []byte
	rest    []byte // the unread end of buf
	line    int    // of rest[0]
	err     error
	crOnly  bool // lines end in a bare CR
	overran bool // the last line was too long, and its end is still unread
}

// more extends rest, which may move, and reports whether it grew.
// It at least doubles a long rest, so parsing a record again from its start stays linear.
func (w *window) more() bool {
	if w.err != nil {
		return false
	}
	if size := max(headSize, 2*len(w.rest)); size > len(w.buf) {
		w.buf = make([]byte, size)
	}
	kept := copy(w.buf, w.rest)
	n := kept
	// Not io.ReadFull, which would hide the source's own io.ErrUnexpectedEOF.
	for n < len(w.buf) && w.err == nil {
		var got int
		got, w.err = w.r.Read(w.buf[n:])
		n += got
	}
	w.rest = w.buf[:n]
	w.mendLineEnds(w.rest[kept:])
	return n > kept
}

func (w *window) mendLineEnds(b []byte) {
	if !w.crOnly {
		return
	}
	for i, c := range b {
		if c == '\r' {
			b[i] = '\n'
		}
	}
}

// failure is nil unless reading stopped before the end of the file.
func (w *window) failure() error {
	if w.err == nil || errors.Is(w.err, io.EOF) {
		return nil
	}
	return fault.New(fault.Failed, "line %d: cannot read the file: %w; check it and run the command again", w.line, w.err)
}

func (w *window) take(n int) []byte {
	b := w.rest[:n]
	w.rest = w.rest[n:]
	w.line += bytes.Count(b, []byte{'\n'})
	return b
}

// nextLineNumber finishes a line that overran. Doing so late lets its refusal out at once.
func (w *window) nextLineNumber() int {
	for w.overran {
		if i := bytes.IndexByte(w.rest, '\n'); i >= 0 {
			w.take(i + 1)
			w.overran = false
		} else {
			w.rest = nil
			w.overran = w.more()
		}
	}
	return w.line
}

// readLine returns the next line without its end, or nothing if it overran.
func (w *window) readLine() ([]byte, error) {
	for {
		end := bytes.IndexByte(w.rest, '\n')
		size := end
		if end < 0 {
			size = len(w.rest)
		}
		switch {
		case size > MaxSize:
			w.overran = true
			return nil, nil
		case end >= 0:
			size++
		case w.more():
			continue
		case w.failure() != nil:
			return nil, w.failure()
		case size == 0:
			return nil, io.EOF
		}
		return bytes.TrimPrefix(bytes.TrimRight(w.take(size), "\r\n"), byteOrderMark), nil
	}
}

func (w *window) tooLong(line int) error {
	if w.overran {
		return TooLarge(line)
	}
	return nil
}
