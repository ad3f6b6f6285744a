package records

import (
	"bytes"
	"io"

	"github.com/memvouch/memvouch/internal/fault"
)

func (r *Reader) readJSONLine() error {
	for {
		r.record.Line = r.in.nextLineNumber()
		line, err := r.in.readLine()
		if err != nil {
			return err
		}
		if r.record.Err = r.in.tooLong(r.record.Line); r.record.Err != nil {
			return nil
		}
		if line = bytes.TrimSpace(line); len(line) > 0 && string(line) != endOfFileMark {
			r.setObject(bytes.TrimSuffix(line, []byte{','}))
			return nil
		}
	}
}

// endOfFileMark is the Ctrl-Z that DOS tools append.
const endOfFileMark = "\x1a"

func (r *Reader) setObject(b []byte) {
	rec := &r.record
	if rec.Err = checkJSON(rec.Line, b); rec.Err != nil {
		return
	}
	if b[0] != '{' {
		rec.Err = Invalid(rec.Line, `the row is not a JSON object; write it as {"name": value}`)
		return
	}
	r.names.members(b, func(f Field) bool {
		if len(rec.Fields) == MaxFields {
			rec.Err = tooManyFields(rec.Line)
			return false
		}
		rec.Fields = append(rec.Fields, f)
		return true
	})
}

func tooManyFields(line int) error {
	return fault.New(fault.TooLarge, "line %d: the row has more than %d fields; remove some", line, MaxFields)
}

// document reads the rows of a JSON file without ever holding more than one.
type document struct {
	*Reader
	wrapped   bool // top-level objects wrap arrays of rows, as in {"results": [...]}
	inWrapper bool
	inArray   bool
	sawArray  bool // in this wrapper
}

func (d *document) next() error {
	for {
		c, ok := d.peek()
		d.record.Line = d.in.line
		switch {
		case !ok && (d.inArray || d.inWrapper || d.in.failure() != nil):
			return d.cutShort()
		case !ok:
			return io.EOF
		case c == ',':
			d.in.take(1)
		case d.inArray && c == ']':
			d.in.take(1)
			d.inArray = false
		case d.inArray:
			return d.row()
		case d.inWrapper && c == '}':
			d.in.take(1)
			d.inWrapper = false
			if !d.sawArray {
				d.record.Err = Invalid(d.record.Line, "the object that ends here holds no list of rows; move it to a file of its own")
				return nil
			}
		case d.inWrapper:
			if err := d.member(); err != nil {
				return err
			}
		case c == '[':
			d.in.take(1)
			d.inArray = true
		case c == '{' && d.wrapped:
			d.in.take(1)
			d.inWrapper, d.sawArray = true, false
		case c == '{':
			return d.row()
		default:
			return d.unexpected()
		}
	}
}

// peek returns the next byte that is not white space.
func (d *document) peek() (byte, bool) {
	for {
		d.in.take(len(d.in.rest) - len(bytes.TrimLeft(d.in.rest, " \t\r\n"+endOfFileMark)))
		if len(d.in.rest) < len(byteOrderMark) && d.in.more() {
			continue
		}
		if len(d.in.rest) == 0 {
			return 0, false
		}
		if !bytes.HasPrefix(d.in.rest, byteOrderMark) {
			return d.in.rest[0], true
		}
		d.in.take(len(byteOrderMark))
	}
}

// member steps into a wrapper's array, or over any other member.
func (d *document) member() error {
	if d.in.rest[0] != '"' {
		return d.unexpected()
	}
	if _, err := d.value(); err != nil {
		return err
	}
	if c, _ := d.peek(); c != ':' {
		return d.unexpected()
	}
	d.in.take(1)
	if c, _ := d.peek(); c == '[' {
		d.in.take(1)
		d.inArray, d.sawArray = true, true
		return nil
	}
	_, err := d.value()
	return err
}

func (d *document) row() error {
	b, err := d.value()
	switch {
	case err != nil:
		return err
	case b == nil:
		d.record.Err = TooLarge(d.record.Line)
	default:
		d.setObject(b)
	}
	return nil
}

// value consumes one value. It returns nil for one over MaxSize.
func (d *document) value() ([]byte, error) {
	var s scanner
	size, dropped := 0, false
	for {
		n, done := s.scan(d.in.rest[size:])
		size += n
		switch {
		case s.broken:
			d.in.take(size - 1)
			return nil, Invalid(d.in.line, "a JSON string is not closed on its line, so the rest of the file cannot be read; correct the line")
		case done && (dropped || size > MaxSize):
			d.in.take(size)
			return nil, nil
		case done && size == 0:
			return nil, d.unexpected()
		case done:
			return d.in.take(size), nil
		case size > MaxSize:
			d.in.take(size)
			size, dropped = 0, true
		}
		if !d.in.more() {
			if s.deepest > MaxDepth {
				return nil, tooDeep(d.record.Line)
			}
			return nil, d.cutShort()
		}
	}
}

func (d *document) cutShort() error {
	if err := d.in.failure(); err != nil {
		return err
	}
	return Invalid(d.record.Line, "the file ends before its JSON is closed; look for a missing bracket from here on, or copy the file again")
}

func (d *document) unexpected() error {
	if len(d.in.rest) == 0 {
		return d.cutShort()
	}
	return Invalid(d.in.line, "not valid JSON at %.20q, so the rest of the file cannot be read; correct the line", d.in.rest)
}
