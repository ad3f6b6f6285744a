package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
)

func (l *Ledger) waiting() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.queue)
}

// together runs the callbacks in order, as one group.
func together(t *testing.T, l *Ledger, fns ...func(*Tx) error) []error {
	errs := make([]error, len(fns))
	var wg sync.WaitGroup
	l.turn <- struct{}{}
	for i, fn := range fns {
		wg.Go(func() { errs[i] = l.Commit(t.Context(), fn) })
		for l.waiting() <= i {
			runtime.Gosched()
		}
	}
	<-l.turn
	wg.Wait()
	return errs
}

func TestAGroupSharesOneCommitAndDiscardsOnlyWhatFailed(t *testing.T) {
	l := newStore(t)
	must(t, write(t, l, draft(0, "old")))
	var events []string
	intercept(l, func(step string) error {
		events = append(events, step)
		return nil
	})
	callback := func(name string, end func() error, drafts ...Draft) func(*Tx) error {
		return func(tx *Tx) error {
			tx.OnAbort(func() { events = append(events, "abort "+name) })
			texts, err := scanTexts(tx.View, 0)
			events = append(events, fmt.Sprint(name, texts))
			return errors.Join(err, appendAll(tx, drafts...), end())
		}
	}
	succeed := func() error { return nil }
	errs := together(t, l,
		callback("a", succeed, draft(0, "a")),
		callback("b", func() error { return errInjected }, draft(0, "b", 0, 1), draft(5, "b")),
		callback("c", func() error { panic("oops") }, draft(0, "c")),
		callback("d", succeed, draft(0, "d", 1)),
		callback("e", succeed),
	)
	want := append([]string{"a[old]", "b[old a]", "abort b", "c[old a]", "abort c", "d[old a]", "e[old (dropped) d]"}, writeSteps...)
	if !slices.Equal(events, want) {
		t.Fatalf("got  %q\nwant %q", events, want)
	}
	if !errors.Is(errs[1], errInjected) || !errors.Is(errs[2], fault.Failed) || errors.Join(errs[0], errs[3], errs[4]) != nil {
		t.Fatal(errs)
	}
	events = nil
	if must(t, write(t, l)); len(events) > 0 {
		t.Fatalf("a commit of nothing wrote: %q", events)
	}
	wantTexts(t, l, 0, "old", "(dropped)", "d")
	wantTexts(t, l, 5)
	wantSound(t, l)
}

func TestEachWriteFailsAsLostAndAsStored(t *testing.T) {
	for _, step := range writeSteps {
		l := newStore(t)
		failAt(l, step)
		aborted := 0
		errs := together(t, l, func(tx *Tx) error {
			tx.OnAbort(func() { aborted++ })
			return appendAll(tx, draft(0, "doubtful"))
		}, func(tx *Tx) error {
			tx.OnAbort(func() { aborted++ })
			return fault.New(fault.Conflict, "refused because of an entry that may not exist")
		})
		code, want := fault.Unknown, []string{"doubtful"}
		if step == beforeCommit {
			code, want = fault.Unavailable, nil
		}
		wantCode(t, errs[0], code)
		wantCode(t, errs[1], code)
		if aborted != 2 {
			t.Errorf("%s: %d callbacks heard of the abort", step, aborted)
		}
		l = mustOpen(t, l.config)
		wantTexts(t, l, 0, want...)
		wantSound(t, l)
	}
}

func TestConcurrentCallersSeeTheirOwnWrites(t *testing.T) {
	const callers, each = 16, 15
	l := newStore(t)
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			for i := range each {
				var drops []int64
				err := l.Commit(t.Context(), func(tx *Tx) error {
					tip, err := tx.Tip(stream(caller))
					if i == caller && i > 0 {
						drops = []int64{tip.Pos}
					}
					return errors.Join(err, appendAll(tx, draft(caller, "text", drops...)))
				})
				if texts, readErr := load(t, l, caller); err != nil || readErr != nil || len(texts) != i+1 {
					t.Errorf("after %d writes, read %d: %v, %v", i+1, len(texts), err, readErr)
					return
				}
			}
		})
	}
	wg.Wait()
	wantSound(t, l)
}

func TestAWaiterThatGivesUpWritesNothing(t *testing.T) {
	l := newStore(t)
	unlock, err := l.head.Lock(t.Context(), 0)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	wantCode(t, l.Commit(ctx, func(tx *Tx) error { return appendAll(tx, draft(0, "late")) }), fault.Unavailable)
	unlock()
	must(t, write(t, l, draft(0, "next")))
	wantTexts(t, l, 0, "next")
}

func TestTimeNeverGoesBack(t *testing.T) {
	config := newStore(t).config
	for _, c := range [][2]int64{{50, 50}, {20, 50}, {70, 70}} {
		config.Now = func() time.Time { return time.UnixMicro(c[0]) }
		must(t, mustOpen(t, config).Commit(t.Context(), func(tx *Tx) error {
			e, err := tx.Append(draft(0, ""))
			if err == nil && (e.Time != c[1] || tx.Now() != c[1]) {
				t.Errorf("at clock %d the entry got %d, want %d", c[0], e.Time, c[1])
			}
			return err
		}))
	}
}

func TestBadDraftsAreRefused(t *testing.T) {
	l := newStore(t)
	must(t, write(t, l, draft(0, "text"), draft(0, "")))
	for _, drafts := range [][]Draft{
		{{}},
		{{Streams: []entry.Stream{stream(0), stream(1), stream(0)}}},
		{draft(1, "another stream's body", 0)},
		{draft(0, "no body", 1)},
		{draft(0, "itself", 2)},
		{draft(0, "before the log", -1)},
		{draft(0, "once", 0), draft(0, "twice", 0)},
	} {
		wantCode(t, write(t, l, drafts...), fault.Invalid)
	}
	wantTexts(t, l, 0, "text", "")
}

func TestScanCatchesUpAndChecksEarlierDrops(t *testing.T) {
	l := newStore(t)
	catchUp := func(after Tip) (tip Tip, seen int, err error) {
		err = l.View(t.Context(), func(v *View) error {
			tip, err = v.Scan(stream(0), after, func(*Entry) error { seen++; return nil })
			return err
		})
		return tip, seen, err
	}
	must(t, write(t, l, draft(0, "a secret"), draft(0, "b")))
	first, _, err := catchUp(Tip{})
	must(t, err)
	var body []byte
	cell(t, l.config, "SELECT body FROM entries WHERE pos = 0", &body)
	must(t, write(t, l, draft(0, "", 0)))
	second, seen, err := catchUp(first)
	if err != nil || seen != 1 || second.Seq != 3 {
		t.Fatalf("saw %d entries up to %+v: %v", seen, second, err)
	}
	if _, _, err := catchUp(Tip{Seq: 4, Pos: 3}); !errors.Is(err, ErrAhead) {
		t.Fatalf("a tip from the future gave %v", err)
	}

	mustEdit(t, l.config, "UPDATE entries SET body = ? WHERE pos = 0", body)
	for _, after := range []Tip{{}, first} {
		_, _, err = catchUp(after)
		wantAlarm(t, err)
	}
	wantAlarm(t, l.View(t.Context(), func(v *View) error {
		return v.Back(stream(0), true, func(*Entry) (bool, error) { return true, nil })
	}))
	if problems := audited(t, l.config); len(problems) != 1 || problems[0].Pos != 0 {
		t.Fatalf("the audit found %+v", problems)
	}
}

func TestDroppedBodiesLeaveEveryFile(t *testing.T) {
	l, rng := newStore(t), rand.New(rand.NewPCG(3, 3))
	size := int64(0)
	for round := range 5 {
		var drops []int64
		for range 10 {
			var drafts []Draft
			for range 30 {
				word := "<kept>"
				if rng.IntN(3) <= round%3 {
					word, drops = "<secret>", append(drops, size)
				}
				drafts, size = append(drafts, draft(0, strings.Repeat(word, 1+rng.IntN(1<<rng.IntN(12))))), size+1
			}
			must(t, write(t, l, drafts...))
		}
		if round == 0 && holding(t, l.config, "<secret>") == "" {
			t.Fatal("plain text cannot be found, so its absence shows nothing")
		}
		must(t, write(t, l, draft(0, "<secret>"), draft(0, "", append(drops, size)...)))
		size += 2
		if files := holding(t, l.config, "<secret>"); files != "" {
			t.Fatalf("round %d: still in %s", round, files)
		}
	}
	wantSound(t, l)
}
