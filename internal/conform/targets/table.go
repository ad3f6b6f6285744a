package targets

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/memvouch/memvouch/internal/conform"
)

// A row is a raw record in the shape that all the built-in targets share.
type row struct {
	id                        int64
	owner, meta, payload, tag []byte
}

func (r row) record() conform.Record {
	return conform.Record{
		ID:      strconv.FormatInt(r.id, 10),
		Owner:   fmt.Sprintf("%x", r.owner),
		Payload: fmt.Sprintf("%x", sha256.Sum256(r.payload)),
		Raw:     fmt.Sprintf("%x", sha256.Sum256(framed(r.meta, r.payload, r.tag))),
	}
}

// framed joins fields so that no two lists give the same bytes.
func framed(fields ...[]byte) []byte {
	var b []byte
	for _, field := range fields {
		b = fmt.Appendf(b, "%d:%s", len(field), field)
	}
	return b
}

// A table is the attacker's view of a SQLite table of rows. It has no keys.
type table struct {
	name    string
	columns [5]string // in the order of row's fields
	// retag recomputes, after an edit, whatever needs no key.
	retag func(r *row) error
	// editMeta changes a row's metadata and keeps it well formed.
	editMeta func(r *row) error
}

// openSQLite opens a scratch database, which need not survive a power cut.
func openSQLite(path, mode string) (*sql.DB, error) {
	query := "mode=" + mode + "&_pragma=synchronous(off)&_pragma=busy_timeout(30000)"
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}
	return sql.Open("sqlite", uri.String())
}

func (t table) load(db *sql.DB, where string, args ...any) ([]row, error) {
	result, err := db.Query(fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY 1", strings.Join(t.columns[:], ", "), t.name, where), args...)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	var rows []row
	for result.Next() {
		var r row
		if err := result.Scan(&r.id, &r.owner, &r.meta, &r.payload, &r.tag); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, result.Err()
}

func (t table) get(db *sql.DB, id string) (row, error) {
	rows, err := t.load(db, t.columns[0]+" = ?", id)
	if err != nil || len(rows) == 0 {
		return row{}, errors.Join(fmt.Errorf("no row %q", id), err)
	}
	return rows[0], nil
}

func (t table) put(db *sql.DB, r row) error {
	_, err := db.Exec(fmt.Sprintf("INSERT OR REPLACE INTO %s (%s) VALUES (?, ?, ?, ?, ?)", t.name, strings.Join(t.columns[:], ", ")),
		r.id, r.owner, r.meta, r.payload, r.tag)
	return err
}

func (t table) remove(db *sql.DB, id any) error {
	_, err := db.Exec(fmt.Sprintf("DELETE FROM %s WHERE %s = ?", t.name, t.columns[0]), id)
	return err
}

func (t table) nextID(db *sql.DB) (id int64, err error) {
	err = db.QueryRow(fmt.Sprintf("SELECT coalesce(max(%s), 0) + 1 FROM %s", t.columns[0], t.name)).Scan(&id)
	return id, err
}

// edit carries out one of the requests that change records.
func (t table) edit(db *sql.DB, req conform.Request) error {
	r, err := t.get(db, req.ID)
	if err != nil {
		return err
	}
	var other row
	if req.Other != "" {
		if other, err = t.get(db, req.Other); err != nil {
			return err
		}
	}
	switch req.Op {
	case conform.OpDelete:
		return t.remove(db, r.id)
	case conform.OpSwap:
		r.id, other.id = other.id, r.id
		return errors.Join(t.put(db, r), t.put(db, other))
	case conform.OpCopy:
		other.id, other.owner = r.id, r.owner
		return t.put(db, other)
	case conform.OpMetadata:
		err = t.editMeta(&r)
	case conform.OpForge:
		r.id, err = t.nextID(db)
		fallthrough
	default:
		r.payload = bytes.ReplaceAll(r.payload, []byte(req.Old), []byte(req.New))
	}
	if err := errors.Join(err, t.retag(&r)); err != nil {
		return err
	}
	return t.put(db, r)
}

func isEdit(op conform.Op) bool {
	switch op {
	case conform.OpAlter, conform.OpDelete, conform.OpSwap, conform.OpForge, conform.OpCopy, conform.OpMetadata:
		return true
	}
	return false
}

func recordsOf(rows []row, err error) (conform.Reply, error) {
	var reply conform.Reply
	for _, r := range rows {
		reply.Records = append(reply.Records, r.record())
	}
	return reply, err
}
