package ledger

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

func TestOnlyInitCreatesAStoreAndOnlyOnce(t *testing.T) {
	config := newConfig(t)
	_, err := Open(t.Context(), config)
	wantCode(t, err, fault.Unavailable)
	if _, statErr := os.Stat(config.Trust); statErr == nil || !strings.Contains(err.Error(), "`memvouch init`") {
		t.Fatalf("Open said %q, and looking for its directory gave %v", err, statErr)
	}
	must(t, Init(t.Context(), config))
	wantCode(t, Init(t.Context(), config), fault.Conflict)
	wantCode(t, Init(t.Context(), Config{Data: config.Data, Trust: t.TempDir()}), fault.Conflict)

	// As if it had stopped just before the head.
	first := mustOpen(t, config)
	must(t, first.Close())
	must(t, os.Remove(headFile(config)))
	config.Encrypt = true
	must(t, Init(t.Context(), config))
	l := mustOpen(t, config)
	must(t, write(t, l, draft(0, "a secret")))
	if files := holding(t, config, "a secret"); files != "" || l.Name() == first.Name() {
		t.Fatalf("plain text is in %q, and the name went from %s to %s", files, first.Name(), l.Name())
	}
	wantCode(t, write(t, first, draft(0, "to the log that was replaced")), fault.Integrity)
}

func TestNestedDirectoriesAreRefused(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(dir, link))
	for _, config := range []Config{
		{Data: dir, Trust: dir},
		{Data: dir, Trust: filepath.Join(dir, "a", "b")},
		{Data: filepath.Join(link, "data"), Trust: dir},
		{Data: dir},
	} {
		wantCode(t, Init(t.Context(), config), fault.Invalid)
		_, err := Open(t.Context(), config)
		wantCode(t, err, fault.Invalid)
	}
	must(t, Init(t.Context(), Config{Data: filepath.Join(dir, "store"), Trust: filepath.Join(dir, "store-trust")}))
}

func TestCachesAreBoundToStoreAndName(t *testing.T) {
	l, other := newStore(t), newStore(t)
	must(t, l.DropCache("a"))
	must(t, l.SealCache("a", []byte("index")))
	must(t, other.SealCache("a", []byte("another index")))
	copyFile(t, l.cachePath("a"), l.cachePath("b"))
	copyFile(t, l.cachePath("a"), other.cachePath("a"))
	data, ok := l.OpenCache("a")
	_, renamed := l.OpenCache("b")
	_, moved := other.OpenCache("a")
	if string(data) != "index" || !ok || renamed || moved {
		t.Fatalf("read %q %v, renamed %v, moved %v", data, ok, renamed, moved)
	}
	copyFile(t, l.cachePath("a"), l.cachePath("a")+".123")
	must(t, l.DropCache("a"))
	if left, err := os.ReadDir(filepath.Dir(l.cachePath("a"))); err != nil || len(left) != 1 {
		t.Fatalf("left %v, %v", left, err)
	}
}
