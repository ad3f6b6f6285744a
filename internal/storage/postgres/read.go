package postgres

import (
	"bytes"
	"context"
	"fmt"
	"math"

	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/storage"
)

// One answer stops at 512 rows or 4 MiB of bodies. The server sends every row that it finds, so it blanks the bodies
// past that limit, and the last cell of a row says whether it did.
const (
	partRows  = 512
	limit     = " LIMIT 513"
	past      = "sum(octet_length(body)) OVER w > 4194304"
	capped    = "SELECT pos, stream, header, tag, CASE WHEN " + past + " THEN NULL ELSE body END, " + past + " FROM @.entries "
	preceding = " ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) "

	selectOne     = "SELECT pos, stream, header, tag, body, false FROM @.entries WHERE pos BETWEEN $1 AND $2"
	selectHeaders = "SELECT pos, stream, header, tag, NULL::bytea, false FROM @.entries WHERE pos BETWEEN $1 AND $2 ORDER BY pos" + limit
	selectEntries = capped + "WHERE pos BETWEEN $1 AND $2 WINDOW w AS (ORDER BY pos" + preceding + "ORDER BY pos" + limit
	// Written with =, this could be planned as a walk over the whole log in order of position.
	selectStream = capped + "WHERE (stream, pos) >= ($2, $1) AND stream <= $2 WINDOW w AS (ORDER BY stream, pos" + preceding + "ORDER BY stream, pos" + limit
	selectIndex  = "SELECT stream, pos FROM @.entries WHERE (stream, pos) > ($1, $2) ORDER BY stream, pos LIMIT 8192"
)

var selectPages = [...]string{
	storage.Tree:      "SELECT id, data, false FROM @.tree WHERE id BETWEEN $1 AND $2 ORDER BY id" + limit,
	storage.Directory: "SELECT id, data, false FROM @.directory WHERE id BETWEEN $1 AND $2 ORDER BY id" + limit,
}

// A caller that asks for more would never finish on rows that do not ascend.
var errDisorder = fmt.Errorf("%w: rows are malformed or out of order", storage.ErrDamaged)

type tx struct {
	ctx     context.Context
	conn    *pg.Conn
	seal    []byte
	sealErr error
	last    int64
}

func (t *tx) Close() {
	if t.conn != nil {
		t.conn.Release()
		t.conn = nil
	}
}

func (t *tx) Seal() ([]byte, int64, error) { return t.seal, t.last, t.sealErr }

func (t *tx) Entries(first, last int64, bodies bool) ([]storage.Row, bool, error) {
	sql := selectHeaders
	if bodies && first == last {
		sql = selectOne
	} else if bodies {
		sql = selectEntries
	}
	return part(t, sql, first, pg.Int(last), 6, row)
}

func (t *tx) Stream(stream []byte, first int64) ([]storage.Row, bool, error) {
	return part(t, selectStream, first, stream, 6, row)
}

func row(pos int64, cells [][]byte) storage.Row {
	return storage.Row{Pos: pos, Stream: bytes.Clone(cells[1]), Header: bytes.Clone(cells[2]), Tag: bytes.Clone(cells[3]), Body: bytes.Clone(cells[4])}
}

func (t *tx) Pages(table storage.Table, first, last int64) ([]storage.Page, bool, error) {
	return part(t, selectPages[table], first, pg.Int(last), 3, func(id int64, cells [][]byte) storage.Page {
		return storage.Page{ID: id, Data: bytes.Clone(cells[1])}
	})
}

func (t *tx) Index(fn func(stream []byte, pos int64)) error {
	stream, pos := []byte{}, int64(math.MinInt64)
	for found, sound := true, true; found; {
		found = false
		err := t.conn.Send(t.ctx, pg.SQL(selectIndex, stream, pg.Int(pos)).Each(func(cells [][]byte) {
			if sound = sound && len(cells) == 2; !sound {
				return
			}
			next, ok := pg.ParseInt(cells[1])
			order := bytes.Compare(cells[0], stream)
			if sound = ok && (order > 0 || order == 0 && next > pos); sound {
				stream, pos, found = append(stream[:0], cells[0]...), next, true
				fn(stream, pos)
			}
		}))
		if err != nil {
			return classify(err)
		} else if !sound {
			return errDisorder
		}
	}
	return nil
}

// part reads rows of width cells, of which the first ascends from first.
func part[T any](t *tx, sql string, first int64, arg []byte, width int, convert func(int64, [][]byte) T) (items []T, more bool, err error) {
	sound, previous := true, first
	err = t.conn.Send(t.ctx, pg.SQL(sql, pg.Int(first), arg).Each(func(cells [][]byte) {
		if sound = sound && len(cells) == width; !sound || more {
			return
		}
		id, ok := pg.ParseInt(cells[0])
		sound = ok && (id > previous || id == first && len(items) == 0)
		if more = len(items) == partRows || len(items) > 0 && pg.True(cells[width-1]); !more {
			items, previous = append(items, convert(id, cells)), id
		}
	}))
	if err == nil && !sound {
		err = errDisorder
	}
	return items, more, classify(err)
}
