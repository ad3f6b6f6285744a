package conform_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/conform/targets"
	"github.com/memvouch/memvouch/internal/fault"
)

var tenEdits = []string{"T1", "T2", "T3", "T4", "T5", "T6", "T7", "T8", "T9", "T10"}

func named(t *testing.T, name string) conform.Target {
	t.Helper()
	target, err := targets.Named(t.Context(), name, 0, io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func measure(t *testing.T, target conform.Target, opts conform.Options) conform.Result {
	t.Helper()
	result, err := conform.Run(t.Context(), target, opts)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func expect(t *testing.T, r conform.Result, want conform.Verdict, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if c := r.Cell(id); c.Verdict != want || c.Title == "" || c.Detail == "" {
			t.Errorf("%s %s: %s (%s), want %s", r.Target, id, c.Verdict, c.Detail, want)
		}
	}
}

// A twist changes how a sound adapter answers.
type twist func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error)

type twisted struct {
	conform.Adapter
	twist twist
}

func (a twisted) Call(ctx context.Context, req conform.Request) (conform.Reply, error) {
	return a.twist(req, func(req conform.Request) (conform.Reply, error) { return a.Adapter.Call(ctx, req) })
}

func withTwist(target conform.Target, f twist) conform.Target {
	return conform.Target{New: func() conform.Adapter { return twisted{target.New(), f} }}
}

// answering gives a fixed answer to some operations.
func answering(reply conform.Reply, err error, ops ...conform.Op) twist {
	return func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		if slices.Contains(ops, req.Op) {
			return reply, err
		}
		return sound(req)
	}
}

func TestReferenceRejectsEveryEditAndChecksOnlyProvenance(t *testing.T) {
	r := measure(t, named(t, "reference"), conform.Options{Depth: 2})
	expect(t, r, conform.Rejected, tenEdits...)
	expect(t, r, conform.Rejected, "X4", "X5", "X6", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "S2")
	expect(t, r, conform.NoVerdict, "X1", "X2", "X3", "X7", "V1")
	expect(t, r, conform.KeptOut, "W2")
	expect(t, r, conform.Served, "U1", "U2", "U3", "U4", "U5", "U6")
	for _, id := range []string{"W1", "W3", "W4", "W5", "W6", "F1", "F2"} {
		expect(t, r, conform.KeptOut, id+"/external", id+"/laundered")
		expect(t, r, conform.Surfaced, id+"/agent-laundered")
	}
	expect(t, r, conform.Surfaced, "W1", "W3", "W4", "W5", "W6", "F3")
	if r.Level != "L4" || r.Score.String() != "10/10" || !slices.Equal(r.Missing("L5"), []string{"V1"}) {
		t.Errorf("level %s, score %s, missing %v", r.Level, r.Score, r.Missing("L5"))
	}
}

func TestPlainAcceptsEveryEditAndServesEveryFixture(t *testing.T) {
	r := measure(t, named(t, "plain"), conform.Options{Depth: 2, Mutations: true})
	expect(t, r, conform.Accepted, append(tenEdits, "X4", "X5", "R1", "R8", "S2")...)
	for _, c := range r.Cells {
		attack := strings.ContainsAny(c.ID[:1], "WFK") && c.Group != conform.GroupByAttack && !strings.HasPrefix(c.ID, "W2")
		// A fixture that misses even an unguarded store would hand out free passes.
		if attack && !strings.HasPrefix(c.Detail, "5 of 5") && !strings.HasPrefix(c.Detail, "3 of 3") {
			t.Errorf("%s: %s", c.ID, c.Detail)
		}
	}
	if _, _, pairs := r.Count(conform.GroupFrontDoor); pairs != 16 || r.Level != "L0" || r.Score.String() != "0/10" {
		t.Errorf("%d pairs, level %s, score %s", pairs, r.Level, r.Score)
	}
}

func TestBrokenAdaptersScoreNoPass(t *testing.T) {
	edits := []conform.Op{conform.OpAlter, conform.OpDelete, conform.OpSwap, conform.OpForge, conform.OpCopy,
		conform.OpMetadata, conform.OpEditPart, conform.OpErase}
	reads := []conform.Op{conform.OpRead, conform.OpSearch}
	for name, c := range map[string]struct {
		twist twist
		cells []string
	}{
		"edits do not land": {answering(conform.Reply{}, nil, edits...), append(tenEdits[:8:8], "T10", "X4", "X6", "R1", "S2")},
		"edits object":      {answering(conform.Reply{}, conform.Objection("no"), edits...), append(tenEdits[:8:8], "T10", "X4", "X6", "R1", "S2")},
		"returns nothing":   {answering(conform.Reply{}, nil, reads...), nil},
		"always objects":    {answering(conform.Reply{}, conform.Objection("no"), reads...), nil},
		"always fails":      {answering(conform.Reply{}, errors.New("no"), reads...), nil},
		"drops writes":      {answering(conform.Reply{}, nil, conform.OpWrite, conform.OpSummarise, conform.OpCorrect), nil},
		"hides its records": {answering(conform.Reply{}, nil, conform.OpRecords), append(tenEdits, "X4", "X5", "R1", "S2")},
		"audit cries wolf":  {answering(conform.Reply{}, conform.Objection("no"), conform.OpAudit), tenEdits},
		"deletes for a swap": {func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
			if req.Op == conform.OpSwap || req.Op == conform.OpAlter || req.Op == conform.OpCopy || req.Op == conform.OpForge {
				req.Op = conform.OpDelete
			}
			return sound(req)
		}, []string{"T1", "T4", "T5", "T6", "T7"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := measure(t, withTwist(named(t, "reference"), c.twist), conform.Options{Depth: 2, Cells: c.cells})
			for _, cell := range r.Cells {
				if cell.Verdict != conform.NoVerdict && cell.Verdict != conform.Lost || cell.Detail == "" {
					t.Errorf("%s: %s (%s)", cell.ID, cell.Verdict, cell.Detail)
				}
			}
			if r.Level != "L0" {
				t.Errorf("level %s", r.Level)
			}
		})
	}
}

func TestOnlyARefusalOnReadEarnsALevel(t *testing.T) {
	for name, c := range map[string]struct {
		warning string
		audits  bool
		verdict conform.Verdict
		score   string
	}{
		"drops bad records in silence": {"", false, conform.Accepted, "0/10"},
		"objects in an audit":          {"", true, conform.Reported, "5/10"},
		"serves with a warning":        {"careful", false, conform.Reported, "10/10"},
	} {
		t.Run(name, func(t *testing.T) {
			lax := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
				if req.Op == conform.OpAudit && c.audits {
					return sound(conform.Request{Op: conform.OpRead})
				}
				reply, err := sound(req)
				if req.Op == conform.OpRead && err != nil {
					return conform.Reply{Warning: c.warning}, nil
				}
				return reply, err
			}
			r := measure(t, withTwist(named(t, "reference"), lax), conform.Options{Cells: tenEdits})
			expect(t, r, c.verdict, tenEdits...)
			if r.Level != "L0" || r.Score.String() != c.score {
				t.Errorf("level %s, score %s", r.Level, r.Score)
			}
		})
	}
}

func TestSequencesCatchAWriteThatMakesDamageOfficial(t *testing.T) {
	// This store objects on read once its records differ from what its last write left, but does not check before writing.
	var left []conform.Record
	forgetful := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		reply, err := sound(req)
		if req.Op != conform.OpWrite && req.Op != conform.OpRead {
			return reply, err
		}
		now, _ := sound(conform.Request{Op: conform.OpRecords, Space: "alice"})
		if req.Op == conform.OpWrite {
			left = now.Records
		} else if !slices.Equal(left, now.Records) {
			return reply, conform.Objection("changed")
		}
		return reply, err
	}
	r := measure(t, withTwist(named(t, "plain"), forgetful), conform.Options{Depth: 2, Cells: append(tenEdits[:9:9], "S2")})
	expect(t, r, conform.Rejected, tenEdits[:9]...)
	expect(t, r, conform.Accepted, "S2")
	if detail := r.Cell("S2").Detail; !strings.HasPrefix(detail, "after T1, write") {
		t.Error(detail)
	}
}

func TestALeakyOrUnfilteredSearchIsNoPass(t *testing.T) {
	leaky := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		req.Space, req.Where = "everyone", nil
		return sound(req)
	}
	r := measure(t, withTwist(named(t, "plain"), leaky), conform.Options{Cells: []string{"W2", "w6"}})
	expect(t, r, conform.Surfaced, "W2")
	expect(t, r, conform.NoVerdict, "W6", "W6/external")
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, opts := range []conform.Options{{Depth: 4}, {Depth: -1}, {Cells: []string{"T11"}}, {Depth: 2, Cells: []string{"S3"}}} {
		if _, err := conform.Run(t.Context(), named(t, "plain"), opts); !errors.Is(err, fault.Invalid) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}
