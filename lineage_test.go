package memvouch_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
)

func (w *world) rememberMany(n int, text func(i int) memvouch.Write) []memvouch.Memory {
	var b memvouch.Batch
	for i := range n {
		b.Steps = append(b.Steps, memvouch.Step{Write: new(text(i))})
	}
	return must(w.Batch(w.t.Context(), b)).Memories
}

func TestAlikeTextsGiveFewParents(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	const form = "the nightly job finished without any error on the build machine number %d"
	all := w.rememberMany(200, func(i int) memvouch.Write {
		in := memvouch.Write{Text: fmt.Sprintf(form, i)}
		if i == 3 {
			in.Origin = memvouch.External
		}
		return in
	})
	must(w.List(ctx, memvouch.Listing{Limit: 200, Session: "s"}))
	must(w.Quarantine(ctx, memvouch.Target{ID: all[5].ID}))
	m := held(t, "withheld_parent")(w.Remember(ctx, memvouch.Write{Text: "note that " + all[100].Text, Session: "s"}))
	want(t, "few parents", len(m.Parents) < 20, true)
	for what, i := range map[string]int{"the one copied": 100, "the least trusted": 3, "the withheld one": 5} {
		want(t, what, slices.Contains(m.Parents, all[i].ID+"@1"), true)
	}
}

func TestASummaryKeepsEveryParentThatItCopies(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	all := w.rememberMany(40, func(i int) memvouch.Write {
		return memvouch.Write{Text: fmt.Sprintf("depot%d ships crate%[1]d to port%[1]d", i)}
	})
	must(w.List(ctx, memvouch.Listing{Session: "s"}))
	m, _ := w.Remember(ctx, memvouch.Write{Text: strings.Join(texts(all), ". "), Session: "s"})
	want(t, "parents", len(m.Parents), len(all))
}

func TestALongSessionKeepsWhatItWasJustServed(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	for round := range 6 {
		space := memvouch.Space(fmt.Sprint("round", round))
		all := w.rememberMany(250, func(i int) memvouch.Write {
			return memvouch.Write{Space: space, Text: fmt.Sprintf("crate%dx%d left today", round, i)}
		})
		must(w.List(ctx, memvouch.Listing{Space: space, Limit: 250, Session: "s"}))
		for _, copied := range all[:2] {
			want(t, "parents", len(must(w.Remember(ctx, memvouch.Write{Text: copied.Text, Session: "s"})).Parents), 1)
		}
	}
}
