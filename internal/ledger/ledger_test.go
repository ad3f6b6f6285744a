package ledger

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t testing.TB, err error, code fault.Code) {
	t.Helper()
	if fault.CodeOf(err) != code || !errors.Is(err, code) {
		t.Fatalf("got %v (%s), want %s", err, fault.CodeOf(err), code)
	}
}

// relocate lets the same tests run on PostgreSQL.
var relocate = func(*Config) {}

func newConfig(t testing.TB) Config {
	dir := t.TempDir()
	config := Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust")}
	relocate(&config)
	return config
}

func mustOpen(t testing.TB, config Config) *Ledger {
	t.Helper()
	l, err := Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

func newStore(t testing.TB) *Ledger {
	t.Helper()
	config := newConfig(t)
	must(t, Init(t.Context(), config))
	return mustOpen(t, config)
}

func stream(n int) entry.Stream { return entry.Stream{1, byte(n >> 16), byte(n >> 8), byte(n)} }

func draft(home int, body string, drops ...int64) Draft {
	return Draft{Kind: 1, Streams: []entry.Stream{stream(home)}, Facts: []byte("facts"), Body: []byte(body), Drops: drops}
}

func appendAll(tx *Tx, drafts ...Draft) error {
	for _, d := range drafts {
		if _, err := tx.Append(d); err != nil {
			return err
		}
	}
	return nil
}

func write(t testing.TB, l *Ledger, drafts ...Draft) error {
	return l.Commit(t.Context(), func(tx *Tx) error { return appendAll(tx, drafts...) })
}

func text(e *Entry) string {
	if e.Dropped {
		return "(dropped)"
	}
	return string(e.Body)
}

func scanTexts(v *View, home int) (texts []string, err error) {
	_, err = v.Scan(stream(home), Tip{}, func(e *Entry) error {
		texts = append(texts, text(e))
		return nil
	})
	return texts, err
}

func load(t testing.TB, l *Ledger, home int) (texts []string, err error) {
	err = l.View(t.Context(), func(v *View) error {
		texts, err = scanTexts(v, home)
		return err
	})
	return texts, err
}

func wantTexts(t testing.TB, l *Ledger, home int, want ...string) {
	t.Helper()
	got, err := load(t, l, home)
	must(t, err)
	if !slices.Equal(got, want) {
		t.Fatalf("stream %d holds %q, want %q", home, got, want)
	}
}

func TestEveryReadFindsWhatWasWritten(t *testing.T) {
	for _, encrypt := range []bool{false, true} {
		config := newConfig(t)
		config.Encrypt = encrypt
		must(t, Init(t.Context(), config))
		l := mustOpen(t, config)

		// Enough streams for three levels of directory, and one long enough to be read in parts.
		const entries, streams, session = 3000, 1500, 9999
		want := map[int][]string{}
		var drafts []Draft
		for i := range entries {
			home := i % 2 * (i / 2 % streams)
			d := draft(home, fmt.Sprint("text ", i))
			d.Streams = append(d.Streams, stream(session))
			want[home], drafts = append(want[home], string(d.Body)), append(drafts, d)
		}
		for part := range slices.Chunk(drafts, 77) {
			must(t, write(t, l, part...))
		}
		must(t, write(t, l, draft(0, "", 2)))
		want[0] = append(want[0], "")
		want[0][2] = "(dropped)"

		l = mustOpen(t, config)
		for home, texts := range want {
			wantTexts(t, l, home, texts...)
		}
		wantTexts(t, l, streams+1)
		must(t, l.View(t.Context(), func(v *View) error {
			next := int64(entries)
			must(t, v.Back(stream(session), true, func(e *Entry) (bool, error) {
				next--
				at, err := v.At(e.Pos)
				must(t, err)
				got, err := v.Get(e.Ref())
				must(t, err)
				if e.Pos != next || text(at) != text(e) || text(got) != text(e) || e.Dropped != (next == 2) {
					t.Fatalf("at %d: entry %d %q, At %q, Get %q", next, e.Pos, text(e), text(at), text(got))
				}
				return true, nil
			}))
			must(t, v.Range(0, v.Size(), func(e *Entry) error {
				if next++; e.Pos != next-1 {
					t.Fatalf("Range gave %d, want %d", e.Pos, next-1)
				}
				return nil
			}))
			if next != entries+1 || l.Encrypted() != encrypt {
				t.Fatalf("Range ended at %d, encrypted %v", next, l.Encrypted())
			}
			return nil
		}))
	}
}
