package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	code "modernc.org/sqlite/lib"

	"github.com/memvouch/memvouch/internal/storage"
)

const (
	insertOne   = "INSERT OR FAIL INTO entries VALUES (?,?,?,?,?)" // FAIL needs no statement journal
	rowsAtATime = 16
)

var insertMany = insertOne + strings.Repeat(",(?,?,?,?,?)", rowsAtATime-1)

func (t *tx) Commit(change *storage.Change) error {
	if err := t.apply(change); err != nil {
		return err
	}
	err := t.conn.exec("COMMIT")
	t.committed = err == nil
	// A commit whose last frame could not be written is not in the WAL.
	if c := resultCode(err); err == nil || c == code.SQLITE_FULL || c == code.SQLITE_IOERR_WRITE {
		return err
	}
	t.db.mu.Lock()
	t.db.failed = err
	t.db.mu.Unlock()
	return fmt.Errorf("%w: %w", storage.ErrInDoubt, err)
}

func (t *tx) apply(change *storage.Change) error {
	if err := t.insert(change.Entries); err != nil {
		return err
	}
	if len(change.Drops) > 0 {
		if err := touch(t.db.scrubMark()); err != nil {
			return err
		}
	}
	for _, pos := range change.Drops {
		if err := t.conn.exec("UPDATE entries SET body = NULL WHERE pos = ?", pos); err != nil {
			return err
		}
	}
	for _, r := range change.Rewrites {
		if err := t.conn.exec("UPDATE entries SET tag = ?, body = ? WHERE pos = ?", r.Tag, nullable(r.Body), r.Pos); err != nil {
			return err
		}
	}
	if err := t.put("tree", change.Tree...); err != nil {
		return err
	}
	if err := t.put("directory", change.Directory...); err != nil {
		return err
	}
	return t.put("seal", storage.Page{ID: 1, Data: change.Seal})
}

func (t *tx) insert(rows []storage.Row) error {
	var args []any
	for len(rows) > 0 {
		sql, n := insertOne, 1
		if len(rows) >= rowsAtATime {
			sql, n = insertMany, rowsAtATime
		}
		args = args[:0]
		for _, r := range rows[:n] {
			args = append(args, r.Pos, r.Stream, r.Header, r.Tag, nullable(r.Body))
		}
		if err := t.conn.exec(sql, args...); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func nullable(b []byte) any {
	if b == nil {
		return nil
	}
	return b
}

func (t *tx) put(table string, pages ...storage.Page) error {
	for _, p := range pages {
		if err := t.conn.exec("REPLACE INTO "+table+" VALUES (?,?)", p.ID, p.Data); err != nil {
			return err
		}
	}
	return nil
}

// scrubMark is a file that exists from just before a drop until its scrub, so that a later process finishes after a crash.
func (db *DB) scrubMark() string { return db.path + "-scrub" }

// Scrub moves the zeroed pages into the main file and empties the WAL, which holds their older versions.
func (db *DB) Scrub(_ context.Context, wait bool) error {
	if _, err := os.Lstat(db.scrubMark()); !wait && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	c, err := db.take(false)
	if err != nil {
		return err
	}
	defer db.release(c)
	if !wait {
		if err := c.exec("PRAGMA busy_timeout=0"); err != nil {
			return err
		}
		defer func() { _ = c.exec(waitWhenBusy) }() // a failure retires the connection
	}
	busy := true
	err = c.query("PRAGMA wal_checkpoint(TRUNCATE)", func(cells []driver.Value) bool {
		busy = cells[0] != int64(0)
		return false
	})
	if err != nil {
		return err
	}
	if busy {
		return errors.New("a reader still holds an older state of the database")
	}
	return os.RemoveAll(db.scrubMark())
}
