// Package memvouch is long-term memory for AI agents that can vouch for what it returns.
//
// Create a store once with [Init], open it with [Open], and call [Store.Remember] and [Store.Recall].
// An answer is what the genuine history gives, or an error that matches [ErrIntegrity].
//
// A store lives in two directories. Anyone may be able to edit the data directory. The trust directory
// holds the keys and the head, and whoever can write there can forge the store, so keep it apart.
package memvouch

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/embed"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/memory"
)

// Config says where a store lives. The zero value is the user's own store.
type Config struct {
	// Data is the untrusted directory: by default $MEMVOUCH_DATA, or one under the user's data directory.
	Data string
	// Trust is the trusted directory: by default $MEMVOUCH_TRUST, or one under the user's config directory.
	Trust string
	// DB is a PostgreSQL URL that takes the place of the database in Data: by default $MEMVOUCH_DB.
	// Its parameter "schema" names the store's schema. A Config that sets both Data and Trust is complete,
	// and takes none of DB, Head, Keys and Witnesses from the environment.
	DB string
	// Head is the URL of a second PostgreSQL, which keeps the head for servers on several machines: by default $MEMVOUCH_HEAD.
	Head string
	// Keys is a key file, or "exec:" and a command that prints one, in place of the keys in Trust: by default $MEMVOUCH_KEYS.
	Keys string
	// Witnesses is a file that lists witnesses and their quorum: by default $MEMVOUCH_WITNESSES.
	Witnesses string
	// Encrypt makes Init create a store whose bodies are encrypted.
	Encrypt bool
	// Embedder is "none", a model's folder or an OpenAI-compatible URL: by default $MEMVOUCH_EMBEDDER, or the pulled model if there is one.
	Embedder string
	// Now replaces the clock, for tests and simulations.
	Now func() time.Time
}

// Resolved returns c with its defaults filled in.
func (c Config) Resolved() (Config, error) {
	if c.Data == "" || c.Trust == "" {
		c.DB, c.Head = cmp.Or(c.DB, os.Getenv("MEMVOUCH_DB")), cmp.Or(c.Head, os.Getenv("MEMVOUCH_HEAD"))
		c.Keys, c.Witnesses = cmp.Or(c.Keys, os.Getenv("MEMVOUCH_KEYS")), cmp.Or(c.Witnesses, os.Getenv("MEMVOUCH_WITNESSES"))
	}
	c.Data, c.Trust = cmp.Or(c.Data, os.Getenv("MEMVOUCH_DATA")), cmp.Or(c.Trust, os.Getenv("MEMVOUCH_TRUST"))
	if c.Data != "" && c.Trust != "" {
		return c, nil
	}
	config, err := os.UserConfigDir()
	data := config
	if err == nil && runtime.GOOS != "windows" && runtime.GOOS != "darwin" {
		if data = os.Getenv("XDG_DATA_HOME"); data == "" {
			data, err = os.UserHomeDir()
			data = filepath.Join(data, ".local", "share")
		}
	}
	if err != nil {
		return c, fault.New(fault.Invalid, "there is no default place for the store (%w); set MEMVOUCH_DATA and MEMVOUCH_TRUST", err)
	}
	c.Data, c.Trust = cmp.Or(c.Data, filepath.Join(data, "memvouch", "data")), cmp.Or(c.Trust, filepath.Join(config, "memvouch", "trust"))
	return c, nil
}

func (c Config) ledger() (ledger.Config, error) {
	c, err := c.Resolved()
	return ledger.Config{Data: c.Data, Trust: c.Trust, DB: c.DB, Head: c.Head, Keys: c.Keys, Witnesses: c.Witnesses, Encrypt: c.Encrypt, Now: c.Now}, err
}

// Store is a store as one caller sees it. It is safe for concurrent use, and several processes may open the same one.
type Store struct {
	local  *memory.Store
	remote remote
	caller api.Caller
	watch  func(op string, in, out any, err error) // set by a server, for its metrics
}

// remote runs an operation on a server.
type remote interface {
	Call(ctx context.Context, op string, caller api.Caller, in, out any) error
	Close() error
}

// call runs an operation here or on the server.
func call[In, Out any](ctx context.Context, s *Store, op string, run func(*memory.Store, context.Context, api.Caller, In) (*Out, error), in In) (*Out, error) {
	if s.remote == nil {
		out, err := run(s.local, ctx, s.caller, in)
		if s.watch != nil {
			s.watch(op, new(in), out, err)
		}
		return out, err
	}
	out := new(Out)
	if err := s.remote.Call(ctx, op, s.caller, in, out); err != nil {
		return nil, err
	}
	return out, nil
}

// Init creates a store. It fails with [ErrConflict] if there is one.
func Init(ctx context.Context, c Config) error {
	config, err := c.ledger()
	if err != nil {
		return err
	}
	return ledger.Init(ctx, config)
}

// Open opens a store as its operator. It never creates one.
func Open(ctx context.Context, c Config) (*Store, error) {
	config, err := c.ledger()
	if err != nil {
		return nil, err
	}
	local, err := memory.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	local.SetEmbedder(embed.Open(cmp.Or(c.Embedder, os.Getenv("MEMVOUCH_EMBEDDER"))))
	return &Store{local: local}, nil
}

// Verify audits a store's files, even if they do not open, and writes nothing. progress may be nil.
func Verify(ctx context.Context, c Config, progress func(done, total int64)) (*Audit, error) {
	config, err := c.ledger()
	if err != nil {
		return nil, err
	}
	return memory.VerifyFiles(ctx, config, progress)
}

// As returns the same store as the named principal sees it. It needs no token, so it works only on a local store.
func (s *Store) As(name string) *Store {
	return &Store{local: s.local, remote: s.remote, watch: s.watch, caller: api.Caller{Name: cmp.Or(name, absent)}}
}

// WithToken returns the same store as the holder of a token sees it.
func (s *Store) WithToken(token string) *Store {
	return &Store{local: s.local, remote: s.remote, watch: s.watch, caller: api.Caller{Token: cmp.Or(token, absent)}}
}

// absent stands for an empty name or token, which must be refused and not mean the operator.
const absent = "(none)"

// Close releases the store, for every caller that As or WithToken made from it.
func (s *Store) Close() error {
	if s.remote != nil {
		return s.remote.Close()
	}
	return s.local.Close()
}
