package install

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/memvouch/memvouch/internal/fault"
)

const byteOrderMark = "\uFEFF"

// A file is a configuration file with edits that are not saved yet.
type file struct {
	path    string
	before  string // as on disk
	existed bool
	text    string // without a byte order mark
	newline string
	added   [][]string // the paths of values that were made to hold ours
	gone    bool
	err     error // the first failure, after which nothing is saved
}

func load(path string) *file {
	data, err := os.ReadFile(path)
	f := &file{path: path, before: string(data), existed: err == nil, newline: "\n"}
	if !errors.Is(err, fs.ErrNotExist) {
		f.fail(err)
	}
	if f.text = strings.TrimPrefix(f.before, byteOrderMark); strings.Contains(f.text, "\r\n") {
		f.newline = "\r\n"
	}
	if strings.TrimSpace(f.text) == "" && !f.isTOML() {
		f.text = "{}\n"
	}
	return f
}

func (f *file) isTOML() bool { return filepath.Ext(f.path) == ".toml" }

func (f *file) fail(err error) {
	if err != nil && f.err == nil {
		f.err = fault.New(fault.Invalid, "%s cannot be edited (%w), and nothing was changed; mend the file", f.path, err)
	}
}

func (f *file) empty() bool {
	return strings.Trim(f.text, "{} \t\r\n") == ""
}

func (f *file) change() (c Change, changed bool) {
	c = Change{Path: f.path, before: f.before, after: f.text, gone: f.gone}
	if strings.HasPrefix(f.before, byteOrderMark) {
		c.after = byteOrderMark + c.after
	}
	if f.gone || f.empty() && strings.TrimSpace(f.before) == "" {
		c.after = ""
	}
	// The lines around a change may hold another server's credentials.
	for line := range strings.Lines(string(diff.Diff("", []byte(c.before), "", []byte(c.after)))) {
		if (line[0] == '+' || line[0] == '-') && line != "--- \n" && line != "+++ \n" {
			c.Diff += line
		}
	}
	return c, c.after != c.before
}

// A Change is the edit of one file.
type Change struct {
	Path string `json:"path"`
	Diff string `json:"diff"`

	before, after string
	gone          bool
}

func (c Change) check() error {
	if now, _ := os.ReadFile(c.Path); string(now) != c.before {
		return fault.New(fault.Conflict, "%s changed meanwhile, and nothing was written; close the host and run this again", c.Path)
	}
	return nil
}

func (c Change) save() error {
	if c.gone {
		return os.Remove(c.Path)
	}
	return replaceFile(c.Path, c.after)
}

// replaceFile writes a whole file or none of it, through a symbolic link, and keeps its mode. A new one is private.
func replaceFile(path, text string) error {
	target, _ := filepath.EvalSymlinks(path)
	target = cmp.Or(target, path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(target), ".memvouch-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.WriteString(text)
	if info, missing := os.Stat(target); missing == nil {
		err = errors.Join(err, temp.Chmod(info.Mode().Perm()))
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), target)
}

func fingerprint(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:6])
}
