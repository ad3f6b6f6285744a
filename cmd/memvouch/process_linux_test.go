package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// unprivileged returns a command that file modes bind. Root ignores them, so its child runs as nobody, from a copy that nobody may run.
func (s *shell) unprivileged(args ...string) *exec.Cmd {
	cmd := s.command(args...)
	if os.Getuid() != 0 {
		return cmd
	}
	const nobody = 65534
	program, err := os.ReadFile(cmd.Path)
	s.check(err)
	cmd.Path = filepath.Join(s.dir, "memvouch")
	s.check(os.WriteFile(cmd.Path, program, 0o755))
	s.check(filepath.WalkDir(filepath.Dir(s.dir), func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	cmd.Dir, cmd.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	return cmd
}

func (s *shell) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shell) chmodAll(dir string, dirMode, fileMode fs.FileMode) {
	files, err := os.ReadDir(dir)
	s.check(err)
	for _, f := range files {
		s.check(os.Chmod(filepath.Join(dir, f.Name()), fileMode))
	}
	s.check(os.Chmod(dir, dirMode))
}

func TestReadOnlyDirectory(t *testing.T) {
	for name, cause := range map[string]string{"data": "read-only", "trust": "permission denied"} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t)
			if out := s.finish(s.unprivileged("remember", "kept")); out.code != 0 {
				t.Fatalf("while writable: %+v", out)
			}
			dir := filepath.Join(s.dir, name)
			s.chmodAll(dir, 0o500, 0o400)
			refused, audit := s.finish(s.unprivileged("remember", "refused", "--json")), s.finish(s.unprivileged("verify"))
			s.chmodAll(dir, 0o700, 0o600)
			refusedClearly(t, refused, cause, 7)
			if audit.code != 0 {
				t.Errorf("verify: %+v", audit)
			}
			if got := s.texts(); !slices.Equal(got, []string{"kept"}) {
				t.Errorf("the store holds %q", got)
			}
		})
	}
}

func TestFullDisk(t *testing.T) {
	s := newShell(t)
	s.must("remember", "kept")
	// A limit on file size fails writes part of the way through, as a full disk does.
	cmd := exec.Command("sh", "-c", "ulimit -f 256 && exec memvouch remember - --json")
	cmd.Env, cmd.Stdin = s.command().Env, strings.NewReader(strings.Repeat("far too much ", 70_000))
	refusedClearly(t, s.finish(cmd), "disk", 7, 8)
	s.must("remember", "later")
	if got := s.texts(); !slices.Equal(got, []string{"kept", "later"}) {
		t.Errorf("the store holds %.40q", got)
	}
}

func TestLostOutputIsAFailure(t *testing.T) {
	s := newShell(t)
	s.must("remember", "kept")
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	s.check(err)
	defer full.Close()
	for _, name := range []string{"export", "list"} {
		cmd := s.command(name)
		cmd.Stdout = full
		if out := s.finish(cmd); out.code != 1 || !strings.Contains(out.stderr, "no space left") {
			t.Errorf("%s: %+v", name, out)
		}
	}
}
