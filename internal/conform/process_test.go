package conform_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/conform/targets"
)

const misbehaveEnv = "CONFORM_TEST_ADAPTER"

func TestMain(m *testing.M) {
	if how := os.Getenv(misbehaveEnv); how != "" {
		serveReference(how)
		return
	}
	os.Exit(m.Run())
}

// serveReference is the reference store behind the protocol. It misbehaves when asked to swap.
func serveReference(how string) {
	target, _ := targets.Named(context.Background(), "reference", 0, io.Discard)
	adapter, in := target.New(), json.NewDecoder(os.Stdin)
	for {
		var req conform.Request
		if in.Decode(&req) != nil {
			return
		}
		if req.Op == conform.OpSwap {
			misbehave(how)
			continue
		}
		var out struct {
			conform.Reply
			OK          bool   `json:"ok"`
			Objection   string `json:"objection,omitempty"`
			Unsupported string `json:"unsupported,omitempty"`
		}
		reply, err := adapter.Call(context.Background(), req)
		objection, _ := errors.AsType[conform.Objection](err)
		unsupported, _ := errors.AsType[conform.Unsupported](err)
		out.Reply, out.OK, out.Objection, out.Unsupported = reply, err == nil, string(objection), string(unsupported)
		_ = json.NewEncoder(os.Stdout).Encode(out)
	}
}

func misbehave(how string) {
	switch how {
	case "crash":
		fmt.Fprintln(os.Stderr, "traceback\nout of cheese")
		os.Exit(1)
	case "hang":
		time.Sleep(time.Hour)
	case "flood":
		fmt.Println(strings.Repeat("x", 17<<20))
	default:
		fmt.Println(how)
	}
}

// impatient shortens the timeout only for the request that hangs, so that a loaded machine spoils no other.
type impatient struct{ *conform.Process }

func (p impatient) Call(ctx context.Context, req conform.Request) (conform.Reply, error) {
	p.Timeout = conform.DefaultTimeout
	if req.Op == conform.OpSwap && strings.HasSuffix(p.Env[0], "hang") {
		p.Timeout = 50 * time.Millisecond
	}
	return p.Process.Call(ctx, req)
}

func TestAMisbehavingAdapterSpoilsOneCell(t *testing.T) {
	for how, reason := range map[string]string{
		"crash":                 "exited during swap: out of cheese",
		"hang":                  "gave no answer in 50ms",
		"flood":                 "sent a line of over",
		"Loading model...":      `sent "Loading model..." instead of a reply`,
		`{"op":"swap"}`:         "instead of a reply",
		`{"error":"disk full"}`: "swap failed: disk full",
	} {
		t.Run(how, func(t *testing.T) {
			target := conform.Target{New: func() conform.Adapter {
				return impatient{&conform.Process{Command: []string{os.Args[0]}, Env: []string{misbehaveEnv + "=" + how}}}
			}}
			r := measure(t, target, conform.Options{Cells: []string{"T3", "T4", "T5"}})
			expect(t, r, conform.Rejected, "T3", "T5")
			expect(t, r, conform.NoVerdict, "T4")
			if detail := r.Cell("T4").Detail; !strings.Contains(detail, reason) {
				t.Errorf("got %q, want %q", detail, reason)
			}
		})
	}
}

func TestAnAdapterThatCannotStartIsAnError(t *testing.T) {
	target, err := targets.Command(`"no such/program" --flag`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conform.Run(t.Context(), target, conform.Options{}); err == nil || !strings.Contains(err.Error(), "no such/program") {
		t.Error(err)
	}
	for _, line := range []string{"", "  ", `python3 "unclosed`} {
		if _, err := targets.Command(line, 0); err == nil {
			t.Errorf("%q was taken for a command", line)
		}
	}
}

func TestScratchStoresAreRemoved(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	measure(t, named(t, "reference"), conform.Options{Cells: []string{"T9", "W5"}})
	if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
		t.Error(left, err)
	}
}
