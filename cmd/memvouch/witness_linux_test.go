package main

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

// A litewitness is the real program, with an ssh-agent of its own.
type litewitness struct {
	t          *testing.T
	bin, dir   string
	name, line string // line is its entry in a list of witnesses
	stop       func()
}

func startWitness(t *testing.T, name string) *litewitness {
	w := &litewitness{t: t, bin: os.Getenv("MEMVOUCH_TESTWITNESS"), dir: t.TempDir(), name: name}
	if w.bin == "" {
		t.Skip("needs litewitness: set MEMVOUCH_TESTWITNESS to its directory, as .ci/needs/witness does")
	}
	w.background("unix", filepath.Join(w.dir, "agent"), "ssh-agent", "-D", "-a", "agent")
	w.output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", "key")
	w.output("ssh-add", "key")
	blob, err := base64.StdEncoding.DecodeString(strings.Fields(w.output("ssh-keygen", "-y", "-f", "key"))[1])
	noError(t, err)
	key, err := note.NewEd25519VerifierKey(name, blob[len(blob)-ed25519.PublicKeySize:])
	noError(t, err)
	addr, fingerprint := pgtest.FreeAddr(t), strings.Fields(w.output("ssh-keygen", "-l", "-f", "key"))[1]
	w.stop = w.background("tcp", addr, filepath.Join(w.bin, "litewitness"), "-name", name, "-key", fingerprint, "-ssh-agent", "agent", "-listen", addr)
	w.line = fmt.Sprintf("witness %s http://%s\n", key, addr)
	return w
}

func (w *litewitness) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = w.dir, []string{"SSH_AUTH_SOCK=agent", "HOME=" + w.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (w *litewitness) output(name string, args ...string) string {
	out, err := w.command(name, args...).CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}

func (w *litewitness) background(network, addr, name string, args ...string) (stop func()) {
	cmd := w.command(name, args...)
	noError(w.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Kill() // it may have been stopped before
		_ = cmd.Wait()
	}
	w.t.Cleanup(stop)
	pgtest.Await(w.t, name+" to listen", func() bool {
		if network == "unix" { // the path may be too long to dial
			_, err := os.Stat(addr)
			return err == nil
		}
		conn, err := net.Dial(network, addr)
		return err == nil && conn.Close() == nil
	})
	return stop
}

func (w *litewitness) add(in installation) {
	key := document[memvouch.Key](w.t, in.must("key", "public")).Key
	origin, _, _ := strings.Cut(key, "+")
	w.output(filepath.Join(w.bin, "witnessctl"), "add-log", "-origin", origin)
	w.output(filepath.Join(w.bin, "witnessctl"), "add-key", "-origin", origin, "-key", key)
}

func TestWitnessesCatchARestoreOfHeadAndDatabaseTogether(t *testing.T) {
	a, b, alone := startWitness(t, "a.example"), startWitness(t, "b.example"), newInstallation(t)
	list := func(quorum int) installation {
		path := filepath.Join(t.TempDir(), "witnesses")
		noError(t, os.WriteFile(path, fmt.Appendf(nil, "%s%squorum %d\n", a.line, b.line, quorum), 0o600))
		return alone.with("--witnesses", path)
	}
	both, either := list(2), list(1)
	both.must("init")
	a.add(alone)
	refusedClearly(t, both.run("list"), "b.example does not know this log", 7)
	b.add(alone)
	both.remember("kept")

	machine := filepath.Join(t.TempDir(), "machine")
	noError(t, os.CopyFS(machine, os.DirFS(alone.dir)))
	both.remember("lost")
	noError(t, os.RemoveAll(alone.dir))
	noError(t, os.CopyFS(alone.dir, os.DirFS(machine)))
	alone.must("verify") // nothing on the machine shows it
	refusedClearly(t, either.run("list"), "rolled back together", 3)
	if out := both.run("verify"); out.code != 3 || !strings.Contains(out.stdout, "rolled back together") {
		t.Fatalf("verify: %+v", out)
	}

	// Nor does it help to write on, first to the same size and then past it.
	for _, text := range []string{"level", "ahead"} {
		alone.remember(text)
		refusedClearly(t, either.run("list"), "another history", 3)
	}

	both.must("restore", "--current", "--yes")
	a.add(alone)
	b.add(alone)
	both.holds("kept", "level", "ahead")

	both.must("session", "saw", "browse", "--source", "https://vendor.example/help")
	poison := both.with("--session", "browse").remember("poison")
	both.must("recall", "poison", "--untrusted")
	both.must("quarantine", poison)
	both.must("recall", "poison")
	rollback := document[memvouch.RollbackReport](t, both.must("rollback", poison, "--yes"))
	bundle := filepath.Join(t.TempDir(), "evidence")
	both.must("evidence", rollback.ID, "--out", bundle)
	alone.must("replay", bundle, "--key", document[memvouch.Key](t, both.must("key", "public")).Key)
	signed, err := os.ReadFile(filepath.Join(bundle, "signed_checkpoint.json"))
	noError(t, err)
	for _, w := range []*litewitness{a, b} {
		if !strings.Contains(string(signed), fmt.Sprintf("%x", "\n— "+w.name+" ")) {
			t.Errorf("the evidence lacks the cosignature of %s", w.name)
		}
	}

	b.stop()
	refusedClearly(t, both.run("list"), "freshness unknown", 7)
	both.must("verify")
	either.holds("kept", "level", "ahead")
}
