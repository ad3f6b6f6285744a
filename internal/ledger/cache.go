package ledger

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/memvouch/memvouch/internal/anchor"
)

// cachePath hides the name, which may be personal and need not be a valid file name.
func (l *Ledger) cachePath(name string) string {
	id := l.Opaque("cache file", []byte(name))
	return filepath.Join(l.config.Data, "cache", hex.EncodeToString(id[:16]))
}

func (l *Ledger) cacheContext(name string) []byte { return []byte(l.name + "\n" + name) }

// SealCache stores data that can be rebuilt, encrypted and bound to this log and name.
// An older version can be put back, so the data must say which tip it was built from.
func (l *Ledger) SealCache(name string, data []byte) error {
	if l.config.ReadOnly {
		return errReadOnly
	}
	if l.config.Head != "" {
		return nil // an erasure on another machine could not remove it
	}
	path := l.cachePath(name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return explain(err)
	}
	f, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return explain(err)
	}
	_, err = f.Write(l.keys.Encrypt(anchor.Cache, data, l.cacheContext(name)))
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name()) // DropCache removes it otherwise
	}
	return explain(err)
}

// OpenCache returns what SealCache stored. Anything wrong with the file is a miss.
func (l *Ledger) OpenCache(name string) (data []byte, ok bool) {
	path := l.cachePath(name)
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false // opening a pipe would block
	}
	sealed, err := os.ReadFile(path)
	if err != nil {
		return nil, false
	}
	return l.keys.Decrypt(anchor.Cache, sealed, l.cacheContext(name))
}

// DropCache removes a cache, and any copy that an interrupted SealCache left.
func (l *Ledger) DropCache(name string) error {
	if l.config.ReadOnly {
		return errReadOnly
	}
	dir, base := filepath.Split(l.cachePath(name))
	files, err := fs.Glob(os.DirFS(dir), base+"*")
	for _, file := range files {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file)))
	}
	return explain(err)
}

// DropCaches removes every cache.
func (l *Ledger) DropCaches() error {
	return explain(os.RemoveAll(filepath.Join(l.config.Data, "cache")))
}
