package ledger

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

const childVariable = "MEMVOUCH_LEDGER_TEST_JOB"

// job is what a child process does. It prints a line for each acknowledgement or answer.
type job struct {
	Data, Trust string
	DB, Head    string
	Do          string // "init", "write", "drop", "read", "find" or "verify"
	Name        string // starts each body written
	Count       int    // of writes
	PauseAt     string // the step at which it prints "paused" and waits for its input to close
	Limit       string // what restrict takes away first
}

// restrict is set on the systems that can do it.
var restrict func(limit string) error

func TestMain(m *testing.M) {
	var j job
	if json.Unmarshal([]byte(os.Getenv(childVariable)), &j) != nil {
		os.Exit(m.Run())
	}
	if err := j.run(context.Background()); err != nil {
		fmt.Printf("%s: %v\n", fault.CodeOf(err), err)
	}
}

func (j job) run(ctx context.Context) error {
	if j.Limit != "" {
		if err := restrict(j.Limit); err != nil {
			return err
		}
	}
	config := Config{Data: j.Data, Trust: j.Trust, DB: j.DB, Head: j.Head}
	switch j.Do {
	case "init":
		return Init(ctx, config)
	case "find":
		return find(j.Data, j.Name)
	case "verify":
		report, err := Verify(ctx, config, nil)
		fmt.Println(report)
		return err
	}
	l, err := attach(ctx, config)
	if err != nil {
		return err
	}
	intercept(l, func(step string) (err error) {
		if step == j.PauseAt {
			j.PauseAt = ""
			fmt.Println("paused")
			_, err = io.ReadAll(os.Stdin)
		}
		return err
	})
	for i := range j.Count {
		d := draft(0, fmt.Sprint(j.Name, i))
		if j.Do == "drop" {
			d.Drops = []int64{0}
		}
		if err := l.Commit(ctx, func(tx *Tx) error { return appendAll(tx, d) }); err != nil {
			return err
		}
		fmt.Println(string(d.Body))
	}
	return errors.Join(l.View(ctx, func(v *View) error {
		texts, err := scanTexts(v, 0)
		if j.Do == "read" {
			fmt.Println(texts)
		}
		return err
	}), l.Close())
}

type child struct {
	*exec.Cmd
	t     *testing.T
	input io.Closer
	lines *bufio.Scanner
}

func spawn(t *testing.T, config Config, j job) *child {
	j.Data, j.Trust, j.DB, j.Head = config.Data, config.Trust, config.DB, config.Head
	encoded, err := json.Marshal(j)
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	c := &child{Cmd: exec.CommandContext(t.Context(), self), t: t}
	c.Env, c.Stderr = append(os.Environ(), childVariable+"="+string(encoded), "GORACE=atexit_sleep_ms=0"), os.Stderr
	c.input, err = c.StdinPipe()
	must(t, err)
	output, err := c.StdoutPipe()
	must(t, errors.Join(err, c.Start()))
	c.lines = bufio.NewScanner(output)
	if j.PauseAt != "" {
		if line := c.line(); line != "paused" {
			t.Fatalf("the child did not pause %s: %q", j.PauseAt, line)
		}
	}
	return c
}

func (c *child) line() string {
	c.lines.Scan()
	return c.lines.Text()
}

// finish lets the child go on, and returns the rest of what it prints.
func (c *child) finish() (lines []string) {
	must(c.t, c.input.Close())
	for c.lines.Scan() {
		lines = append(lines, c.lines.Text())
	}
	_ = c.Wait() // a killed child has failed, and any other has printed its error
	return lines
}

func (c *child) kill() []string {
	_ = c.Process.Kill() // it may have finished
	return c.finish()
}

func wantKept(t *testing.T, l *Ledger, acknowledged []string) {
	t.Helper()
	texts, err := load(t, l, 0)
	must(t, err)
	for _, body := range acknowledged {
		if !slices.Contains(texts, body) {
			t.Fatalf("%q is not in the log", body)
		}
	}
	wantSound(t, l)
}

func TestKillAtEachStepOfAWriteAndOfItsRecovery(t *testing.T) {
	for _, step := range writeSteps {
		config := newConfig(t)
		must(t, Init(t.Context(), config))
		want := spawn(t, config, job{Do: "write", Name: "kept", Count: 1}).finish()
		spawn(t, config, job{Do: "write", Name: "killed", Count: 1, PauseAt: step}).kill()
		if problems := audited(t, config); len(problems) > 0 {
			t.Fatalf("killed %s: false alarm: %v", step, problems)
		}
		if step == afterCommit || step == beforeSwap {
			for _, again := range writeSteps {
				spawn(t, config, job{Do: "read", PauseAt: again}).kill()
			}
		}
		if step != beforeCommit {
			want = append(want, "killed0")
		}
		l := mustOpen(t, config)
		must(t, write(t, l, draft(0, "after")))
		wantTexts(t, l, 0, append(want, "after")...)
		wantSound(t, l)
	}
}

func TestWritersKilledInFullFlightLoseNothingAcknowledged(t *testing.T) {
	config := newConfig(t)
	must(t, Init(t.Context(), config))
	var acknowledged []string
	for round := range 6 {
		var children []*child
		for i := range 3 {
			children = append(children, spawn(t, config, job{Do: "write", Name: fmt.Sprint(round, "/", i, "/"), Count: 200}))
		}
		for _, c := range children {
			for range 1 + 3*round {
				acknowledged = append(acknowledged, c.line())
			}
			acknowledged = append(acknowledged, c.kill()...)
		}
		l := mustOpen(t, config)
		wantKept(t, l, acknowledged)
		must(t, l.Close())
	}
}

func TestProcessesShareAStore(t *testing.T) {
	const writers, each = 12, 10
	config := newConfig(t)
	must(t, Init(t.Context(), config))
	var children []*child
	for i := range writers {
		children = append(children, spawn(t, config, job{Do: "write", Name: fmt.Sprint(i, "/"), Count: each}))
	}
	l := mustOpen(t, config)
	var acknowledged []string
	for _, c := range children {
		acknowledged = append(acknowledged, c.finish()...)
		wantKept(t, l, acknowledged)
	}
	if texts, err := load(t, l, 0); err != nil || len(texts) != writers*each {
		t.Fatalf("%d entries, %v", len(texts), err)
	}
}

func TestAReaderOvertakenBetweenItsTwoReadsRaisesNoAlarm(t *testing.T) {
	l := newStore(t)
	reader := spawn(t, l.config, job{Do: "read", PauseAt: betweenReads})
	must(t, write(t, l, draft(0, "new")))
	if got := reader.finish(); !slices.Equal(got, []string{"[new]"}) {
		t.Fatalf("the reader said %q", got)
	}
}

func TestNothingIsServedBeforeTheHeadReachesIt(t *testing.T) {
	l := newStore(t)
	writer := spawn(t, l.config, job{Do: "write", Name: "new", Count: 1, PauseAt: beforeSwap})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tries := 0
	intercept(l, func(string) error {
		if tries++; tries == 3 {
			cancel()
		}
		return nil
	})
	wantCode(t, l.View(ctx, func(*View) error { return nil }), fault.Unavailable)
	wantSound(t, l)

	config := l.config
	config.ReadOnly = true
	must(t, mustOpen(t, config).View(t.Context(), func(v *View) error {
		_, err := v.Checkpoint()
		wantCode(t, err, fault.Conflict)
		return nil
	}))
	wantTexts(t, l, 0, writer.finish()...)
}

func TestAKilledInitCanBeFinished(t *testing.T) {
	for _, file := range []string{"trust/lock", "trust/keys", "data/memvouch.db", "data/memvouch.db-wal", "trust/head.new"} {
		config := newConfig(t)
		exists := func(name string) bool {
			_, err := os.Stat(filepath.Join(filepath.Dir(config.Data), name))
			return err == nil
		}
		c := spawn(t, config, job{Do: "init"})
		for !exists(file) && !exists("trust/head") {
			runtime.Gosched()
		}
		c.kill()
		if !exists("trust/head") {
			must(t, Init(t.Context(), config))
		}
		l := mustOpen(t, config)
		must(t, write(t, l, draft(0, "first")))
		wantKept(t, l, []string{"first"})
	}
}

// holding returns the files of the store that hold text. It asks another process, since closing a file drops this one's locks on it.
func holding(t *testing.T, config Config, text string) string {
	return strings.Join(spawn(t, config, job{Do: "find", Name: text}).finish(), " ")
}

func find(dir, text string) error {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if data, _ := os.ReadFile(filepath.Join(dir, file.Name())); strings.Contains(string(data), text) {
			fmt.Println(file.Name())
		}
	}
	return err
}

func TestAnErasureKilledBeforeItsScrubIsFinishedByTheNextCommit(t *testing.T) {
	l := newStore(t)
	must(t, write(t, l, draft(0, "a secret")))
	spawn(t, l.config, job{Do: "drop", Name: "erasure", Count: 1, PauseAt: afterSwap}).kill()
	if holding(t, l.config, "a secret") == "" {
		t.Fatal("the kill came too late to test anything")
	}
	must(t, write(t, l))
	if files := holding(t, l.config, "a secret"); files != "" {
		t.Fatalf("still in %s", files)
	}
}
