package memvouch_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
)

// A world is a scratch store with a clock that the test moves.
type world struct {
	*memvouch.Store
	t      testing.TB
	config memvouch.Config
	clock  atomic.Int64
}

func newWorld(t testing.TB) *world {
	t.Helper()
	dir := t.TempDir()
	w := &world{t: t}
	w.clock.Store(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC).UnixMicro())
	w.config = memvouch.Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust"), Now: w.now, Embedder: "none"}
	if err := memvouch.Init(t.Context(), w.config); err != nil {
		t.Fatal(err)
	}
	w.Store = w.open()
	return w
}

func (w *world) now() time.Time       { return time.UnixMicro(w.clock.Add(1000)) }
func (w *world) wait(d time.Duration) { w.clock.Add(d.Microseconds()) }

// open gives a second handle with caches of its own, as another process has.
func (w *world) open() *memvouch.Store {
	w.t.Helper()
	s := must(memvouch.Open(w.t.Context(), w.config))
	w.t.Cleanup(func() { s.Close() })
	return s
}

func (w *world) add(name, role string, grants ...memvouch.Space) *memvouch.Store {
	w.t.Helper()
	return w.WithToken(must(w.AddPrincipal(w.t.Context(), memvouch.NewPrincipal{Name: name, Role: role, Grants: grants})).Token)
}

func (w *world) policy(text string) {
	must(w.ApplyPolicy(w.t.Context(), memvouch.Policy{Text: text}))
}

// database opens the file behind the store's back.
func (w *world) database() *sql.DB {
	db := must(sql.Open("sqlite", filepath.Join(w.config.Data, "memvouch.db")))
	w.t.Cleanup(func() { db.Close() })
	return db
}

// must panics, which fails the test and shows the line.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

func wantErr(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v (%v), want %v", err, codeOf(err), want)
	}
}

func codeOf(err error) any {
	if err == nil {
		return nil
	}
	return memvouch.ErrorOf(err).Code
}

func want[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func texts(memories []memvouch.Memory) []string {
	all := []string{}
	for _, m := range memories {
		all = append(all, m.Content())
	}
	return all
}

func wantTexts(t testing.TB, memories []memvouch.Memory, want ...string) {
	t.Helper()
	if got := texts(memories); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

// held returns a write that must have been quarantined for code.
func held(t testing.TB, code string) func(*memvouch.Memory, error) *memvouch.Memory {
	return func(m *memvouch.Memory, err error) *memvouch.Memory {
		t.Helper()
		wantErr(t, err, memvouch.ErrQuarantined)
		if !slices.ContainsFunc(m.Reasons, func(r memvouch.Reason) bool { return r.Code == code || r.Check == code }) {
			t.Fatalf("quarantined for %+v, want %s", m.Reasons, code)
		}
		return m
	}
}
