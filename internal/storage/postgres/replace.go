package postgres

import (
	"context"

	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/storage"
)

const (
	emptyTables = "DELETE FROM @.entries; DELETE FROM @.tree; DELETE FROM @.directory; DELETE FROM @.seal"
	dropTables  = "DROP TABLE IF EXISTS @.seal, @.entries, @.tree, @.directory CASCADE;" // in the order that readers lock them
	selectBytes = `SELECT sum(pg_total_relation_size(c.oid))::bigint FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = $1::text AND relname IN ('directory', 'entries', 'seal', 'tree')`
)

// Replace implements storage.DB. Sound tables are refilled, which keeps their grants and lets readers finish. Others are made again.
func (db *DB) Replace(ctx context.Context, from storage.Snapshot) error {
	c, err := db.Connect(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	c.Patient = true
	if err := c.Send(ctx, pg.SQL(beginWrite), pg.SQL("SELECT pg_advisory_xact_lock($1)", pg.Int(db.LockKey("write")))); err != nil {
		return err
	}
	found, err := db.shape(ctx, c)
	if err == nil && found == wantShape {
		err = c.Script(ctx, emptyTables)
	} else if err == nil {
		err = c.Install(ctx, dropTables+tables)
	}
	if err != nil {
		return err
	}
	var seal []byte
	err = storage.Parts(ctx, from, func(part *storage.Change) error {
		seal = part.Seal
		return c.Send(ctx, queries(part)...)
	})
	if err != nil {
		return err
	}
	return (&tx{ctx: context.WithoutCancel(ctx), conn: c}).Commit(&storage.Change{Seal: seal})
}

// Compact implements storage.DB. It rewrites the tables, so readers wait for it.
func (db *DB) Compact(ctx context.Context) error {
	c, err := db.StartNew(ctx)
	if err != nil {
		return classify(err)
	}
	defer c.Close()
	c.Patient = true
	return classify(c.Script(ctx, "VACUUM FULL @.entries, @.directory, @.seal"))
}

// Bytes implements storage.DB.
func (db *DB) Bytes(ctx context.Context) (n int64, err error) {
	err = db.Do(ctx, pg.SQL(selectBytes, []byte(db.Schema())).Each(func(cells [][]byte) {
		if len(cells) == 1 {
			n, _ = pg.ParseInt(cells[0])
		}
	}))
	return n, classify(err)
}
