package sqlite

import (
	"database/sql/driver"
	"fmt"

	"github.com/memvouch/memvouch/internal/storage"
)

// One answer stops at either limit.
const (
	partRows  = 512
	partBytes = 4 << 20
)

var selectPages = [...]string{
	storage.Tree:      "SELECT id, data FROM tree WHERE id BETWEEN ? AND ? ORDER BY id",
	storage.Directory: "SELECT id, data FROM directory WHERE id BETWEEN ? AND ? ORDER BY id",
}

type tx struct {
	db        *DB
	conn      *conn
	committed bool
}

func (t *tx) Close() {
	if t.conn == nil {
		return
	}
	if !t.committed {
		_ = t.conn.exec("ROLLBACK") // a failure marks the connection, and closing it rolls back
	}
	t.db.release(t.conn)
	t.conn = nil
}

func (t *tx) Seal() (seal []byte, last int64, err error) {
	last = -1
	stray := false
	const sql = "SELECT id, data FROM seal UNION ALL SELECT NULL, max(pos) FROM entries"
	err = t.conn.query(sql, func(cells []driver.Value) bool {
		switch cells[0] {
		case int64(1):
			seal = blob(cells[1])
		case nil:
			if pos, ok := cells[1].(int64); ok {
				last = pos
			}
		default:
			stray = true
		}
		return !stray
	})
	if stray {
		err = fmt.Errorf("%w: the seal table has a stray row", storage.ErrDamaged)
	}
	return seal, last, err
}

func (t *tx) Entries(first, last int64, bodies bool) ([]storage.Row, bool, error) {
	sql := "SELECT pos, header, tag, NULL, stream FROM entries WHERE pos BETWEEN ? AND ? ORDER BY pos"
	if bodies {
		sql = "SELECT pos, header, tag, body, stream FROM entries WHERE pos BETWEEN ? AND ? ORDER BY pos"
	}
	return part(t.conn, sql, first, last, func(pos int64, cells []driver.Value) (storage.Row, int) {
		return row(pos, blob(cells[4]), cells)
	})
}

func (t *tx) Stream(stream []byte, first int64) ([]storage.Row, bool, error) {
	const sql = "SELECT pos, header, tag, body FROM entries INDEXED BY entries_stream WHERE pos >= ? AND stream = ? ORDER BY pos"
	return part(t.conn, sql, first, stream, func(pos int64, cells []driver.Value) (storage.Row, int) {
		return row(pos, stream, cells)
	})
}

func row(pos int64, stream []byte, cells []driver.Value) (storage.Row, int) {
	r := storage.Row{Pos: pos, Stream: stream, Header: blob(cells[1]), Tag: blob(cells[2]), Body: blob(cells[3])}
	return r, len(r.Stream) + len(r.Header) + len(r.Tag) + len(r.Body)
}

func (t *tx) Pages(table storage.Table, first, last int64) ([]storage.Page, bool, error) {
	return part(t.conn, selectPages[table], first, last, func(id int64, cells []driver.Value) (storage.Page, int) {
		data := blob(cells[1])
		return storage.Page{ID: id, Data: data}, len(data)
	})
}

func (t *tx) Index(fn func(stream []byte, pos int64)) error {
	return t.conn.query("SELECT stream, pos FROM entries INDEXED BY entries_stream ORDER BY stream, pos", func(cells []driver.Value) bool {
		pos, _ := cells[1].(int64)
		fn(blob(cells[0]), pos)
		return true
	})
}

// part reads rows whose first cell ascends from first. A corrupt file can break that order, and a caller asking for more would never finish.
func part[T any](c *conn, sql string, first int64, arg any, convert func(int64, []driver.Value) (T, int)) (items []T, more bool, err error) {
	total, ordered, previous := 0, true, first
	err = c.query(sql, func(cells []driver.Value) bool {
		id, ok := cells[0].(int64)
		if ordered = ok && (id > previous || id == first && len(items) == 0); !ordered {
			return false
		}
		if more = len(items) == partRows || total >= partBytes; more {
			return false
		}
		item, size := convert(id, cells)
		items, total, previous = append(items, item), total+size, id
		return true
	}, first, arg)
	if !ordered {
		err = fmt.Errorf("%w: rows are out of order", storage.ErrDamaged)
	}
	return items, more, err
}
