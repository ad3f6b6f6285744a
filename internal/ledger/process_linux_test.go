package ledger

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const nobody = 65534

func init() {
	restrict = func(limit string) error {
		switch {
		case limit == "little space":
			return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 200_000, Max: 200_000})
		case limit == "no space":
			return syscall.Setrlimit(syscall.RLIMIT_FSIZE, new(syscall.Rlimit))
		case os.Getuid() == 0:
			return syscall.Setuid(nobody) // permissions do not bind root
		}
		return nil
	}
}

func TestAFullDiskLosesNothingAndCanBeAudited(t *testing.T) {
	config := newConfig(t)
	must(t, Init(t.Context(), config))
	lines := spawn(t, config, job{Do: "write", Count: 1000, Limit: "little space"}).finish()
	acknowledged, refusal := lines[:len(lines)-1], lines[len(lines)-1]
	if len(acknowledged) == 0 || !strings.HasPrefix(refusal, "unavailable") || !strings.Contains(refusal, "full") {
		t.Fatalf("%d writes, then %q", len(acknowledged), refusal)
	}
	if got := spawn(t, config, job{Do: "verify", Limit: "no space"}).finish(); len(got) != 1 || !strings.HasSuffix(got[0], " []}") {
		t.Fatalf("the audit said %q", got)
	}
	wantTexts(t, mustOpen(t, config), 0, acknowledged...)
}

func TestAReadOnlyDirectoryCanBeAuditedButNotWritten(t *testing.T) {
	for _, crashed := range []bool{false, true} {
		config := newConfig(t)
		must(t, Init(t.Context(), config))
		if j := (job{Do: "write", Count: 1}); crashed {
			j.PauseAt = afterSwap
			spawn(t, config, j).kill()
			must(t, os.Remove(config.database()+"-shm"))
		} else {
			spawn(t, config, j).finish()
		}
		chmod := func(mode fs.FileMode) {
			must(t, filepath.Walk(filepath.Dir(filepath.Dir(config.Data)), func(path string, _ fs.FileInfo, _ error) error {
				return os.Chmod(path, mode)
			}))
		}
		chmod(0o555)
		audit := spawn(t, config, job{Do: "verify", Limit: "permissions"}).finish()
		refusal := spawn(t, config, job{Do: "write", Count: 1, Limit: "permissions"}).finish()
		chmod(0o700)
		if len(audit) != 1 || audit[0] != "{1 []}" || len(refusal) != 1 || !strings.HasPrefix(refusal[0], "unavailable") {
			t.Fatalf("crashed %v: the audit said %q and the writer %q", crashed, audit, refusal)
		}
	}
}
