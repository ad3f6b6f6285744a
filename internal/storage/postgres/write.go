package postgres

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/storage"
)

const (
	givenRows     = "unnest($1::bigint[], $2::bytea[], $3::bytea[], $4::bytea[], $5::bytea[]) given (pos, stream, header, tag, body)"
	insertEntries = "INSERT INTO @.entries SELECT * FROM " + givenRows
	rewriteRows   = "UPDATE @.entries e SET tag = given.tag, body = given.body FROM " + givenRows + " WHERE e.pos = given.pos"
	dropBodies    = "UPDATE @.entries SET body = NULL WHERE pos = ANY ($1::bigint[])"
	putPages      = " SELECT * FROM unnest($1::bigint[], $2::bytea[]) ON CONFLICT (id) DO UPDATE SET data = excluded.data"
	putSeal       = "INSERT INTO @.seal VALUES (1, $1) ON CONFLICT (id) DO UPDATE SET data = excluded.data RETURNING id"

	// A message may not reach 1 GB, so a large change takes several statements.
	statementBytes = 16 << 20
)

// queries returns the statements that apply all of a change but its seal.
func queries(change *storage.Change) []pg.Query {
	batch := rowQueries(insertEntries, change.Entries)
	if len(change.Drops) > 0 {
		batch = append(batch, pg.SQL(dropBodies, pg.Array(pg.Bigint, change.Drops, func(pos *int64) []byte { return pg.Int(*pos) })))
	}
	batch = append(batch, rowQueries(rewriteRows, change.Rewrites)...)
	batch = appendPages(batch, "INSERT INTO @.tree"+putPages, change.Tree)
	return appendPages(batch, "INSERT INTO @.directory"+putPages, change.Directory)
}

// Commit sends the whole change and its COMMIT in one round trip.
func (t *tx) Commit(change *storage.Change) error {
	applied := false
	batch := append(queries(change), pg.SQL(putSeal, change.Seal).Each(func([][]byte) { applied = true }), pg.SQL("COMMIT"))

	err := t.conn.Send(t.ctx, batch...)
	// An ordinary error before the last write makes the server skip the COMMIT. After any other, it may have run.
	if e, ok := errors.AsType[*pgconn.PgError](err); err == nil || ok && e.SeverityUnlocalized == "ERROR" && !applied {
		return classify(err)
	}
	return fmt.Errorf("%w: %w", storage.ErrInDoubt, err)
}

func rowQueries(sql string, rows []storage.Row) (batch []pg.Query) {
	for len(rows) > 0 {
		n := 0
		for size := 0; n < len(rows) && size < statementBytes; n++ {
			size += len(rows[n].Header) + len(rows[n].Body)
		}
		batch = append(batch, pg.SQL(sql,
			pg.Array(pg.Bigint, rows[:n], func(r *storage.Row) []byte { return pg.Int(r.Pos) }),
			pg.Array(pg.Bytea, rows[:n], func(r *storage.Row) []byte { return r.Stream }),
			pg.Array(pg.Bytea, rows[:n], func(r *storage.Row) []byte { return r.Header }),
			pg.Array(pg.Bytea, rows[:n], func(r *storage.Row) []byte { return r.Tag }),
			pg.Array(pg.Bytea, rows[:n], func(r *storage.Row) []byte { return r.Body })))
		rows = rows[n:]
	}
	return batch
}

func appendPages(batch []pg.Query, sql string, pages []storage.Page) []pg.Query {
	if len(pages) == 0 {
		return batch
	}
	return append(batch, pg.SQL(sql,
		pg.Array(pg.Bigint, pages, func(p *storage.Page) []byte { return pg.Int(p.ID) }),
		pg.Array(pg.Bytea, pages, func(p *storage.Page) []byte { return p.Data })))
}
