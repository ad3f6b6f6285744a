package memvouch_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
)

func TestAChangeDoesNotShowOutsideContentUnrecorded(t *testing.T) {
	for name, change := range map[string]func(bot *memvouch.Store, id string) (*memvouch.Memory, error){
		"update": func(bot *memvouch.Store, id string) (*memvouch.Memory, error) {
			return bot.Update(t.Context(), id, memvouch.Write{Text: "another note"})
		},
		"delete": func(bot *memvouch.Store, id string) (*memvouch.Memory, error) {
			return bot.Delete(t.Context(), memvouch.Change{ID: id})
		},
	} {
		w, ctx := newWorld(t), t.Context()
		bot := w.add("bot", "agent")
		in := memvouch.Write{Key: "planted key", Text: "a note", Metadata: memvouch.Metadata{"tag": "planted tag"}, Source: "planted source", Origin: memvouch.External}
		reply := must(json.Marshal(must(change(bot, must(w.Remember(ctx, in)).ID))))
		want(t, name+" shows it", strings.Contains(string(reply), "planted"), false)
	}
}

func TestAChangeDoesNotShowAQuarantinedMemory(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	bot := w.add("bot", "agent")
	m := must(bot.Remember(ctx, memvouch.Write{Key: "planted key", Text: "a note", Metadata: memvouch.Metadata{"tag": "planted tag"}, Source: "planted source"}))
	must(w.Quarantine(ctx, memvouch.Target{ID: m.ID}))
	deleted := must(bot.Delete(ctx, memvouch.Change{ID: m.ID}))
	back := held(t, "withheld_parent")(bot.Undelete(ctx, memvouch.Change{ID: m.ID}))
	want(t, "shown", strings.Contains(string(must(json.Marshal([]any{deleted, back}))), "planted"), false)
}

func TestAUsersCorrectionDoesNotRaiseOutsideMetadata(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	app := w.add("app", "ingest")
	for origin, kept := range map[memvouch.Origin]int{memvouch.External: 0, "": 1} {
		m := must(app.Remember(ctx, memvouch.Write{Text: "a note", Metadata: memvouch.Metadata{"tag": "x"}, Origin: origin}))
		must(app.Update(ctx, m.ID, memvouch.Write{Text: "my own note", Origin: memvouch.User}))
		got := must(w.Get(ctx, memvouch.Lookup{ID: m.ID}))
		want(t, "trust", got.Trust, memvouch.Trusted)
		want(t, "metadata", len(got.Metadata), kept)
	}
}

func TestAnApprovalDoesNotCoverAnotherSource(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	bot := w.add("bot", "agent")
	in := memvouch.Write{Text: "a note", Source: page}
	must(w.Quarantine(ctx, memvouch.Target{ID: must(bot.Remember(ctx, in)).ID}))
	must(w.Approve(ctx, memvouch.Decision{Source: page}))
	want(t, "identical", must(bot.Remember(ctx, in)).Trust, memvouch.Trusted)
	in.Source = "https://example.org/words-that-nobody-reviewed"
	want(t, "with another source", must(bot.Remember(ctx, in)).Trust, memvouch.Untrusted)
}

func TestAnAgentCannotImportAUsersOrigin(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must(w.add("bot", "agent").Import(ctx, strings.NewReader(`{"key":"k","text":"a note","origin":"user"}`), memvouch.ImportOptions{}))
	want(t, "origin", must(w.Get(ctx, memvouch.Lookup{Key: "k"})).Origin, "")
}
