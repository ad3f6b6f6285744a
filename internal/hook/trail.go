package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A trail is a directory of empty files that says whether the store has heard all that a conversation saw.
// It is kept outside the store because it must outlast a failure to reach the store.
// Losing it is safe: without a trail, writes are unattested.
type trail string

const (
	began     = "began"    // the hooks have been there from the start
	pending   = "pending-" // a sighting that has not reached the store
	recorded  = "recorded-"
	trailLife = 30 * 24 * time.Hour
)

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:12])
}

func trailOf(root, session string) trail {
	if root == "" {
		return ""
	}
	return trail(filepath.Join(root, digest(session)))
}

func (t trail) file(name string) string {
	if t == "" {
		return ""
	}
	return filepath.Join(string(t), name)
}

func (t trail) mark(name string) error {
	return errors.Join(os.MkdirAll(string(t), 0o700), os.WriteFile(t.file(name), nil, 0o600))
}

// expect notes a sighting before it is sent, so that even a killed hook leaves a sign.
func (t trail) expect(id string) {
	if t.mark(pending+id) != nil {
		t.abandon()
	}
}

func (t trail) abandon() { _ = os.Remove(t.file(began)) }

// settle clears a sighting. If another event will repeat it, it leaves word that there is no need.
func (t trail) settle(id string, repeats bool) {
	if !repeats || os.Rename(t.file(pending+id), t.file(recorded+id)) != nil {
		_ = os.Remove(t.file(pending + id))
	}
}

// repeated reports, once, that an earlier event recorded the sighting.
func (t trail) repeated(id string) bool { return os.Remove(t.file(recorded+id)) == nil }

func (t trail) whole() bool {
	files, err := os.ReadDir(string(t))
	whole := false
	for _, f := range files {
		if strings.HasPrefix(f.Name(), pending) {
			return false
		}
		whole = whole || f.Name() == began
	}
	return whole && err == nil
}

// sweep removes the trails of conversations that ended long ago.
func sweep(root string) {
	trails, _ := os.ReadDir(root)
	for _, t := range trails {
		if info, err := t.Info(); err == nil && time.Since(info.ModTime()) > trailLife {
			_ = os.RemoveAll(filepath.Join(root, t.Name()))
		}
	}
}
