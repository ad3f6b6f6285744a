package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/storage"
)

// The seal is replaced by every commit. Kept whole on a nearly empty page, it is replaced in place and needs no vacuum.
const tables = `
	CREATE TABLE @.entries (pos bigint PRIMARY KEY, stream bytea, header bytea, tag bytea, body bytea);
	CREATE INDEX entries_stream ON @.entries (stream, pos);
	CREATE TABLE @.tree (id bigint PRIMARY KEY, data bytea);
	CREATE TABLE @.directory (id bigint PRIMARY KEY, data bytea) WITH (fillfactor = 50);
	CREATE TABLE @.seal (id bigint PRIMARY KEY, data bytea) WITH (fillfactor = 10);
	ALTER TABLE @.seal ALTER data SET STORAGE PLAIN`

// shape lists each column of the four tables, marked if its table is anything but plain and logged.
const shape = `SELECT relname || '.' || attname || ' ' || atttypid::regtype || CASE WHEN relkind <> 'r' OR relpersistence <> 'p' OR relrowsecurity
		OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid) OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid)
		OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid) THEN ' altered' ELSE '' END
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
	WHERE nspname = $1::text AND relname IN ('directory', 'entries', 'seal', 'tree') ORDER BY relname, attnum`

const wantShape = "directory.id bigint,directory.data bytea," +
	"entries.pos bigint,entries.stream bytea,entries.header bytea,entries.tag bytea,entries.body bytea," +
	"seal.id bigint,seal.data bytea,tree.id bigint,tree.data bytea"

func (db *DB) shape(ctx context.Context, c *pg.Conn) (string, error) {
	var columns []string
	err := c.Send(ctx, pg.SQL(shape, []byte(db.Schema())).Each(func(cells [][]byte) {
		columns = append(columns, string(bytes.Join(cells, nil)))
	}))
	return strings.Join(columns, ","), err
}

// checkSchema runs once a connection. A later change can spoil rows, but the ledger checks those.
func (db *DB) checkSchema(ctx context.Context, c *pg.Conn) error {
	switch found, err := db.shape(ctx, c); {
	case err != nil || found == wantShape:
		return err
	case found == "":
		return fmt.Errorf("%w: the tables are missing from %s", storage.ErrAbsent, db)
	case db.mending && hasColumns(found):
		return nil
	}
	return fmt.Errorf("%w: a table, column, trigger, rule or row policy was added, changed or removed", storage.ErrDamaged)
}

// hasColumns reports whether rows can still be read, whatever was added.
func hasColumns(found string) bool {
	columns := strings.Split(strings.ReplaceAll(found, " altered", ""), ",")
	return !slices.ContainsFunc(strings.Split(wantShape, ","), func(want string) bool { return !slices.Contains(columns, want) })
}

// Exists reports whether the schema has any of the tables.
func (db *DB) Exists(ctx context.Context) (bool, error) {
	c, err := db.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer c.Close()
	found, err := db.shape(ctx, c)
	return found != "", err
}

// Create makes the tables, unless the schema has any of them.
func (db *DB) Create(ctx context.Context) error {
	c, err := db.Connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	if found, err := db.shape(ctx, c); err != nil || found != "" {
		return err
	}
	return c.Install(ctx, tables)
}
