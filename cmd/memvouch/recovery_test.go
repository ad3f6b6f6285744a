package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
)

// killWhen kills a command once a file matching pattern has changed since it began, and a little later each round.
func (s *shell) killWhen(pattern string, round int, args ...string) {
	look := func() (state string) {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			if info, err := os.Stat(path); err == nil {
				state += fmt.Sprint(path, info.Size())
			}
		}
		return state
	}
	before, cmd, ended := look(), s.command(args...), make(chan error, 1)
	noError(s.t, cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && (look() == before || look() == "") {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(time.Duration(round*round) * 5 * time.Millisecond)
	_ = cmd.Process.Kill() // it may have finished, which the caller accepts too
	<-ended                //nolint:errcheck // it was killed, or had finished
}

func TestEveryWayOutCanBeKilled(t *testing.T) {
	s := newShell(t)
	const rows = 600
	var file strings.Builder
	for i := range rows {
		fmt.Fprintf(&file, "{\"text\": \"note %d\"}\n", i)
	}
	if out := s.pipe(strings.NewReader(file.String()), "import", "-"); out.code != 0 {
		t.Fatalf("%+v", out)
	}
	secret := document[memvouch.Memory](t, s.must("remember", "zebrafish", "--json")).ID
	backup, wal := filepath.Join(s.dir, "backup.db"), filepath.Join(s.data, "memvouch.db-wal")
	s.must("backup", backup)
	s.must("erase", secret, "--yes")
	policy := filepath.Join(s.dir, "policy.yaml")
	noError(t, os.WriteFile(policy, []byte("retention: {reads: 1ms}"), 0o600))

	for round := range 3 {
		other := fmt.Sprint(backup, round)
		s.killWhen(other+".partial-*/*", round, "backup", other)
		if _, err := os.Stat(other); err == nil {
			s.must("restore", other, "--dry-run")
		}

		s.killWhen([]string{filepath.Join(s.data, "recovering-*/*"), filepath.Join(s.trust, "journal")}[min(round, 1)], round, "restore", backup, "--yes")
		if out := s.run("verify"); out.code != 0 && !strings.Contains(out.stdout, "`memvouch restore` again") {
			t.Fatalf("after a killed restore: %+v", out)
		}
		s.must("restore", backup, "--yes")

		_, err := editEntries(t.Context(), filepath.Join(s.data, "memvouch.db"), "note 599", "note 000")
		noError(t, err)
		s.killWhen(wal+"*", round*3, "repair", backup)
		s.must("repair", backup)

		s.killWhen(filepath.Join(s.trust, "keys"), round, "key", "rotate")
		s.must("policy", "apply", policy)
		s.must("recall", "a question to prune")
		s.killWhen(filepath.Join(s.data, "*-scrub"), round, "prune")
		if texts := s.texts(); len(texts) != rows || texts[rows-1] != "note 599" {
			t.Fatalf("round %d left %d memories", round, len(texts))
		}
	}
	s.must("restore", backup, "--yes")
	if left, _ := filepath.Glob(filepath.Join(s.data, "recovering-*")); len(left) > 0 {
		t.Errorf("scratch directories were left: %v", left)
	}
}
