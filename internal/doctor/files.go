package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/memvouch/memvouch"
)

func (r *Report) files(c memvouch.Config) {
	trust, err := resolve(c.Trust)
	if err != nil {
		return // opening the store says what is missing
	}
	data, err := resolve(c.Data)
	if err != nil {
		data = "" // the database may be on a server
	}
	if runtime.GOOS != "windows" { // where modes say nothing
		r.permissions(data, trust)
	}
	if data != "" {
		r.apart(data, trust)
		r.disk(data)
	}
	if data == "" || !sameDevice(data, trust) {
		r.disk(trust)
	}
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// contents returns a directory and what is in it, with links followed.
func contents(dir string) (paths []string) {
	names, _ := os.ReadDir(dir)
	for _, name := range names {
		if path, err := resolve(filepath.Join(dir, name.Name())); err == nil {
			paths = append(paths, path)
		}
	}
	return append([]string{dir}, paths...)
}

func allows(path string, mode fs.FileMode) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&mode != 0
}

func (r *Report) permissions(data, trust string) {
	const groupAndOthers, othersWrite = 0o077, 0o002
	before := len(r.Checks)
	for _, path := range contents(trust) {
		if allows(path, groupAndOthers) {
			r.add("permissions", Problem, "other accounts have access to "+path+", and whoever has the keys can forge the store", fmt.Sprintf("run `chmod -R go= %q`, and `memvouch key rotate` if anyone may have read them", trust))
			break
		}
	}
	for dir := filepath.Dir(trust); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if allows(dir, othersWrite) && !allows(dir, fs.ModeSticky) {
			r.add("permissions", Problem, "anyone can write in "+dir+", and so replace the trust directory", fmt.Sprintf("run `chmod o-w %q`", dir))
		}
	}
	if allows(data, groupAndOthers) {
		r.add("permissions", Warning, "other accounts have access to "+data+", where edits are detected but reading is not", fmt.Sprintf("run `chmod -R go= %q`", data))
	}
	if len(r.Checks) == before {
		r.passf("permissions", "only the owner has access to the store's directories")
	}
}

func within(path, dir string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}

// apart looks for a way in which whoever can write the data can also reach the keys or the head.
func (r *Report) apart(data, trust string) {
	const move = "stop what uses the store, move the trust directory's files to a directory of their own, and set MEMVOUCH_TRUST"
	for _, secret := range contents(trust) {
		if within(secret, data) || within(data, secret) {
			r.add("apart", Problem, secret+" and the data directory lie one inside the other", move)
			return
		}
		for _, exposed := range contents(data) {
			if sameContent(secret, exposed) {
				r.add("apart", Problem, exposed+" is a copy of, or a link to, "+secret, "remove it from the data directory, and run `memvouch key rotate`")
				return
			}
		}
	}
	if holder := sharedHolder(data, trust); holder != "" {
		r.add("apart", Warning, holder+" holds both directories, so restoring it would turn the head back with the data, unnoticed", move)
		return
	}
	r.passf("apart", "the keys and the head are outside the data directory; a program that runs as their owner can still reach both")
}

func sameContent(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	if err != nil || otherErr != nil || !first.Mode().IsRegular() || !second.Mode().IsRegular() || first.Size() == 0 || first.Size() != second.Size() {
		return false
	}
	one, err := os.ReadFile(a)
	other, otherErr := os.ReadFile(b)
	return err == nil && otherErr == nil && string(one) == string(other)
}

// sharedHolder returns a repository or a synchronised folder that has both directories in it.
func sharedHolder(data, trust string) string {
	for dir := filepath.Dir(trust); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if !within(data, dir) {
			continue
		}
		for _, sign := range []string{".git", ".stfolder", ".dropbox"} {
			if _, err := os.Stat(filepath.Join(dir, sign)); err == nil {
				return dir
			}
		}
		if name := filepath.Base(dir); name == "Dropbox" || name == "Mobile Documents" || strings.HasPrefix(name, "OneDrive") {
			return dir
		}
	}
	return ""
}

func (r *Report) disk(dir string) {
	const megabyte, least = 1 << 20, 100
	probe, err := os.CreateTemp(dir, ".doctor-*")
	if err == nil {
		defer func() { _, _ = probe.Close(), os.Remove(probe.Name()) }()
		if _, err = probe.WriteString("probe"); err == nil {
			err = probe.Sync()
		}
	}
	free, remote, known := volume(dir)
	switch {
	case err != nil:
		r.add("disk", Problem, fmt.Sprintf("%s takes no writes (%v), and even a read must be recorded", dir, err), "free some space, or give this account the right to write there")
	case remote:
		r.add("disk", Warning, dir+" is on a network file system, whose locks SQLite cannot rely on", "move it to a local disk, and share the store with `memvouch serve`")
	case !known:
		r.passf("disk", "%s takes writes", dir)
	case free < least*megabyte:
		r.add("disk", Problem, fmt.Sprintf("%s has only %d MB free, and even a read must be recorded", dir, free/megabyte), "free some space")
	default:
		r.passf("disk", "%s takes writes, and has %d MB free", dir, free/megabyte)
	}
}
