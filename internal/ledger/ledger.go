// Package ledger is an append-only log that gives its genuine history or an integrity error. It knows nothing of memories.
//
// The head fixes the tree, the seal ties the directory to that tree, the directory names each stream's last entry,
// and each entry names the one before it. docs/format.md has the bytes.
package ledger

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/storage"
)

const lockWait = time.Minute

// Config says where a store is.
type Config struct {
	Data      string           // the directory of the database, which is not trusted
	Trust     string           // the directory of the keys and the head
	DB        string           // a PostgreSQL URL, instead of the database in Data
	Head      string           // a PostgreSQL URL, instead of the head in Trust
	Keys      string           // a file or a command, instead of the keys in Trust
	Witnesses string           // a file that lists witnesses
	Encrypt   bool             // read by Init only
	Now       func() time.Time // nil means the clock
	// ReadOnly is for audits. It cannot advance the head, so it also shows a sealed commit that is not yet acknowledged.
	ReadOnly bool

	mending bool // the database is about to be replaced, so it may be missing
}

func (c Config) database() string { return filepath.Join(c.Data, "memvouch.db") }

// Ledger is an open log. It is safe for concurrent use, and other processes may have the same log open.
type Ledger struct {
	config Config
	name   string
	keys   *anchor.Keys
	head   anchor.Keeper
	db     storage.DB

	witnesses *witnesses // nil if there are none

	archived bool // a backup, whose seal may be under a retired key
	keyless  bool // a salvage without the keys, which checks no tag

	seen  atomic.Pointer[state] // the largest state found at the head; a smaller head is never accepted
	pages pageCache

	turn  chan struct{} // held by the caller that commits for all who wait
	mu    sync.Mutex
	queue []*request
}

// Open opens a store that Init made, and checks its seal against its head.
func Open(ctx context.Context, config Config) (*Ledger, error) {
	l, err := attach(ctx, config)
	if err != nil {
		return nil, err
	}
	if err = l.View(ctx, func(*View) error { return nil }); err == nil {
		err = l.followWitnesses(ctx)
	}
	if err != nil {
		_ = l.Close() // the first error says more
		return nil, err
	}
	return l, nil
}

func attach(ctx context.Context, config Config) (_ *Ledger, err error) {
	witnesses, err := readWitnesses(config)
	if err != nil {
		return nil, err
	}
	dir, err := config.keeper(ctx)
	if err != nil {
		return nil, explain(err)
	}
	defer func() {
		if err != nil {
			closeKeeper(dir)
		}
	}()
	head, _, err := dir.Read(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		head, err = awaitHead(ctx, config, dir)
	}
	if err != nil {
		return nil, explain(err)
	}
	keys, err := config.keyDir().Keys()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, damaged(partHead, "the keys are missing from %s", config.keyDir().KeyPlace())
	} else if err != nil {
		return nil, explain(err)
	}
	db, err := config.openDB(ctx)
	if err != nil {
		return nil, explain(err)
	}
	l := newLedger(config, head.Name, keys, dir, db)
	l.witnesses = witnesses
	return l, nil
}

// awaitHead tells apart no store, one that another process is creating, and one that has lost its head.
func awaitHead(ctx context.Context, config Config, dir anchor.Keeper) (anchor.Head, error) {
	if exists, err := config.hasDB(ctx); err != nil {
		return anchor.Head{}, err
	} else if !exists {
		return anchor.Head{}, fault.New(fault.Unavailable, "there is no store in %s; run `memvouch init`", config.dbPlace())
	}
	if !config.ReadOnly {
		if unlock, err := dir.Lock(ctx, lockWait); err == nil {
			unlock()
		}
	}
	head, _, err := dir.Read(ctx)
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.Integrity, "%w; put it back and run `memvouch verify`, or run `memvouch salvage --unverified` if it is lost, or `memvouch init` again if that was interrupted",
			&Problem{Part: partHead, Pos: -1, Detail: "the head is missing from " + config.headPlace() + ", so nothing vouches for the database"})
	}
	return head, err
}

func newLedger(config Config, name string, keys *anchor.Keys, head anchor.Keeper, db storage.DB) *Ledger {
	if config.Now == nil {
		config.Now = time.Now
	}
	return &Ledger{config: config, name: name, keys: keys, head: head, db: db, turn: make(chan struct{}, 1)}
}

// Close releases the database. Calls in progress finish, and later ones are unavailable.
func (l *Ledger) Close() error {
	l.witnesses.close()
	closeKeeper(l.head)
	return l.db.Close()
}

// Name returns the log's name, which is the first line of its checkpoints.
func (l *Ledger) Name() string { return l.name }

// Encrypted reports whether bodies are encrypted.
func (l *Ledger) Encrypted() bool { return l.keys.Encrypted }

// Opaque gives data a name that only the holder of the keys can compute, the same for the life of the store.
func (l *Ledger) Opaque(purpose string, data []byte) entry.Hash { return l.keys.Opaque(purpose, data) }
