package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/memvouch/memvouch"
)

func init() {
	// edit-entries DATABASE FROM TO changes stored text behind the store's back.
	scriptCommands["edit-entries"] = func(ts *testscript.TestScript, _ bool, args []string) {
		edited, err := editEntries(context.Background(), ts.MkAbs(args[0]), args[1], args[2])
		if ts.Check(err); edited == 0 {
			ts.Fatalf("no entry holds %q", args[1])
		}
	}
}

// A shell runs the real program on one store.
type shell struct {
	t                *testing.T
	dir, data, trust string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func newShell(t *testing.T) *shell {
	dir := t.TempDir()
	s := &shell{t, dir, filepath.Join(dir, "data"), filepath.Join(dir, "trust")}
	s.must("init")
	return s
}

func (s *shell) command(args ...string) *exec.Cmd {
	cmd := exec.Command("memvouch", args...) // TestMain put it on the path
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.dir, "MEMVOUCH_DATA=" + s.data, "MEMVOUCH_TRUST=" + s.trust, "MEMVOUCH_EMBEDDER=none", "GORACE=atexit_sleep_ms=0"}
	return cmd
}

func (s *shell) finish(cmd *exec.Cmd) outcome {
	var stdout, stderr bytes.Buffer
	if cmd.Stderr = &stderr; cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		s.t.Errorf("cannot run %v: %v", cmd.Args, err)
	}
	return outcome{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func (s *shell) run(args ...string) outcome { return s.finish(s.command(args...)) }

func (s *shell) pipe(stdin io.Reader, args ...string) outcome {
	cmd := s.command(args...)
	cmd.Stdin = stdin
	return s.finish(cmd)
}

func (s *shell) must(args ...string) string {
	s.t.Helper()
	out := s.run(args...)
	if out.code != 0 {
		s.t.Fatalf("%q: %+v", args, out)
	}
	return out.stdout
}

// texts verifies the store, and returns what its memories say.
func (s *shell) texts() (texts []string) {
	s.t.Helper()
	s.must("verify")
	for line := range strings.Lines(s.must("export")) {
		texts = append(texts, document[memvouch.Memory](s.t, line).Text)
	}
	return texts
}

func document[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return v
}
