package targets

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/pg"
	"github.com/memvouch/memvouch/internal/storage"
	"github.com/memvouch/memvouch/internal/storage/postgres"
	"github.com/memvouch/memvouch/internal/storage/sqlite"
)

// Postgres returns memvouch with a witness, and with its scratch stores in schemas that it makes and drops in that database.
func Postgres(ctx context.Context, url string) (conform.Target, error) {
	pool, err := pg.New(url)
	if err != nil {
		return conform.Target{}, err
	}
	conn, err := pool.Connect(ctx)
	if err != nil {
		return conform.Target{}, fault.New(fault.Unavailable, "%w; name a database in which the role may create schemas", err)
	}
	conn.Close()
	return conform.Target{Flags: "--postgres URL", Workers: min(4, runtime.GOMAXPROCS(0)), Witnessed: true,
		New: func() conform.Adapter { return &onPostgres{url: url} }}, nil
}

// onPostgres plays the database's administrator, who dumps the tables, edits the dump and loads it back, all without keys.
// The dump is a SQLite file in the data directory, so every edit and snapshot of the suite applies to it. The store never opens it.
type onPostgres struct {
	own
	url     string
	db      *postgres.DB
	witness *scratchWitness
	loaded  [sha256.Size]byte // the dump that the tables last matched
}

func (p *onPostgres) Call(ctx context.Context, req conform.Request) (reply conform.Reply, err error) {
	isRaw := isEdit(req.Op) || req.Op == conform.OpRecords || req.Op == conform.OpPart || req.Op == conform.OpEditPart || req.Op == conform.OpLeaves
	switch {
	case req.Op == conform.OpOpen && req.Data != p.config.Data:
		err = p.prepare(ctx, req.Trust)
	case isRaw && p.store != nil:
		err = p.dump(ctx)
	case isRaw, req.Op == conform.OpOpen:
		err = p.load(ctx)
	}
	if err != nil {
		return reply, err
	}
	reply, err = p.own.Call(ctx, req)
	switch {
	case err != nil:
	case req.Op == conform.OpDescribe:
		reply.Info.Name = "memvouch-postgres"
	case req.Op == conform.OpClose:
		err = p.dump(ctx)
	case isRaw:
		err = p.load(ctx)
	}
	return reply, err
}

// prepare gives the next scratch store its own schema.
func (p *onPostgres) prepare(ctx context.Context, trust string) (err error) {
	if err := p.release(ctx); err != nil {
		return err
	}
	separator := "?"
	if strings.Contains(p.url, "?") {
		separator = "&"
	}
	schema := "memvouch_conform_" + strings.ToLower(rand.Text())
	url, list := p.url+separator+"schema="+schema, filepath.Join(trust, "witnesses")
	db, err := postgres.Open(url)
	if err != nil {
		return err
	} else if db.Schema() != schema { // it is going to be dropped
		return errors.New("the URL names a schema of its own; leave that out")
	}
	p.db, p.place = db, func(c *memvouch.Config) { c.DB, c.Witnesses = url, list }
	if p.witness, err = startWitness(); err != nil {
		return err
	}
	return os.WriteFile(list, []byte(p.witness.line), 0o600)
}

func (p *onPostgres) dumpPath() string { return filepath.Join(p.config.Data, "memvouch.db") }

func (p *onPostgres) dump(ctx context.Context) error {
	if err := os.RemoveAll(p.dumpPath()); err != nil {
		return err
	}
	if err := copyTables(ctx, p.db, func(s storage.Snapshot) error { return sqlite.Copy(ctx, p.dumpPath(), s) }); err != nil {
		return err
	}
	content, err := os.ReadFile(p.dumpPath())
	p.loaded = sha256.Sum256(content)
	return err
}

// load leaves the tables alone unless the dump was changed.
func (p *onPostgres) load(ctx context.Context) error {
	content, err := os.ReadFile(p.dumpPath())
	if errors.Is(err, fs.ErrNotExist) {
		p.loaded = [sha256.Size]byte{}
		return p.dropSchema(ctx)
	} else if err != nil || sha256.Sum256(content) == p.loaded {
		return err
	}
	p.loaded = sha256.Sum256(content)
	dump, err := sqlite.Open(ctx, p.dumpPath(), true)
	if err != nil {
		return err
	}
	return errors.Join(copyTables(ctx, dump, func(s storage.Snapshot) error { return p.db.Replace(ctx, s) }), dump.Close())
}

func copyTables(ctx context.Context, from storage.DB, to func(storage.Snapshot) error) error {
	s, err := from.Read(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	return to(s)
}

func (p *onPostgres) dropSchema(ctx context.Context) error {
	conn, err := p.db.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Script(ctx, "DROP SCHEMA IF EXISTS @ CASCADE")
}

func (p *onPostgres) release(ctx context.Context) error {
	err := p.own.Close()
	if p.db != nil {
		err = errors.Join(err, p.dropSchema(ctx), p.db.Close())
	}
	if p.witness != nil {
		err = errors.Join(err, p.witness.server.Close())
	}
	p.db, p.witness = nil, nil
	return err
}

func (p *onPostgres) Close() error { return p.release(context.Background()) }
