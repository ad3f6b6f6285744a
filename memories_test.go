package memvouch_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
)

func TestLifeOfAMemory(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	first := must(w.Remember(ctx, memvouch.Write{Key: "region", Text: "deploy to us-east-1", Metadata: memvouch.Metadata{"team": "infra"}}))
	want(t, "trust", first.Trust, memvouch.Trusted)
	want(t, "writer", first.Writer, "operator")

	second := must(w.Update(ctx, first.ID, memvouch.Write{Text: "deploy to us-west-2"}))
	want(t, "id", second.ID, first.ID)
	want(t, "kept key", second.Key, "region")
	want(t, "kept metadata", second.Metadata["team"], any("infra"))
	want(t, "created", second.CreatedAt, first.CreatedAt)

	for _, s := range []*memvouch.Store{w.Store, w.open()} {
		want(t, "by key", must(s.Get(ctx, memvouch.Lookup{Key: "region"})).Text, second.Text)
		want(t, "old version", must(s.Get(ctx, memvouch.Lookup{ID: first.ID + "@1"})).Superseded, true)
		wantTexts(t, must(s.Recall(ctx, memvouch.Query{Query: "deploying"})).Memories, second.Text)
	}

	want(t, "status", must(w.Delete(ctx, memvouch.Change{ID: first.ID})).Status, memvouch.Deleted)
	wantErr(t, errOf(w.Get(ctx, memvouch.Lookup{ID: first.ID})), memvouch.ErrNotFound)
	wantErr(t, errOf(w.Update(ctx, first.ID, memvouch.Write{Text: "x"})), memvouch.ErrNotFound)
	wantTexts(t, must(w.Recall(ctx, memvouch.Query{Query: "deploy"})).Memories)
	wantTexts(t, must(w.List(ctx, memvouch.Listing{})).Memories)
	want(t, "listed as", must(w.List(ctx, memvouch.Listing{All: true})).Memories[0].Status, memvouch.Deleted)

	want(t, "undeleted", must(w.Undelete(ctx, memvouch.Change{Key: "region"})).Text, second.Text)
	wantErr(t, errOf(w.Undelete(ctx, memvouch.Change{Key: "region"})), memvouch.ErrConflict)
	wantTexts(t, must(w.Recall(ctx, memvouch.Query{Query: "deploy"})).Memories, second.Text)

	page := must(w.History(ctx, memvouch.Versions{ID: first.ID, Limit: 3}))
	wantTexts(t, page.Memories, second.Text, "", second.Text)
	wantTexts(t, must(w.History(ctx, memvouch.Versions{ID: first.ID, Cursor: page.Next})).Memories, first.Text)
}

func TestValuesFiltersAndExpiry(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	value := `{"drink":"caf\u00e9 au lait","cups":12345678901234567890}`
	must(w.Remember(ctx, memvouch.Write{Value: json.RawMessage(value), Metadata: memvouch.Metadata{"n": 9}}))
	must(w.Remember(ctx, memvouch.Write{Text: "cafe closes at ten", Metadata: memvouch.Metadata{"n": 10}, ExpiresAt: w.now().Add(time.Hour)}))

	recall := func(where memvouch.Metadata) []memvouch.Memory {
		return must(w.Recall(ctx, memvouch.Query{Query: "CAFE", K: 1, Where: where})).Memories
	}
	wantTexts(t, recall(memvouch.Metadata{"n": 9}), value)
	wantTexts(t, recall(memvouch.Metadata{"n": map[string]any{"$gt": 9}}), "cafe closes at ten")
	wantErr(t, errOf(w.Recall(ctx, memvouch.Query{Query: "x", Where: memvouch.Metadata{"n": map[string]any{"$near": 1}}})), memvouch.ErrInvalid)

	w.wait(2 * time.Hour)
	wantTexts(t, recall(memvouch.Metadata{"n": 10}))
	wantTexts(t, must(w.List(ctx, memvouch.Listing{})).Memories, value)
}

func TestConditionsAndRetries(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	create := memvouch.Write{Key: "k", Text: "one", IfVersion: new(0), IdempotencyKey: "a"}
	first := must(w.Remember(ctx, create))
	want(t, "retry", must(w.open().Remember(ctx, create)).ID, first.ID)
	wantErr(t, errOf(w.Remember(ctx, memvouch.Write{Key: "k", Text: "other", IdempotencyKey: "a"})), memvouch.ErrConflict)
	wantErr(t, errOf(w.Remember(ctx, memvouch.Write{Key: "k", Text: "two", IfVersion: new(0)})), memvouch.ErrConflict)

	var wins sync.Map
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if m, err := w.Remember(ctx, memvouch.Write{Key: "k", Text: fmt.Sprint("racer ", i), IfVersion: new(1)}); err == nil {
				wins.Store(i, m)
			}
		})
	}
	wg.Wait()
	n := 0
	for range wins.Range {
		n++
	}
	want(t, "winners of one compare-and-set", n, 1)
}

func TestBatchIsAllOrNothing(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	steps := []memvouch.Step{{Write: &memvouch.Write{Key: "a", Text: "apples"}}, {Delete: &memvouch.Change{Key: "missing"}}}
	wantErr(t, errOf(w.Batch(ctx, memvouch.Batch{Steps: steps})), memvouch.ErrNotFound)
	wantTexts(t, must(w.List(ctx, memvouch.Listing{})).Memories)

	steps[1].IfPresent = true
	for range 2 {
		wantTexts(t, must(w.Batch(ctx, memvouch.Batch{Steps: steps, IdempotencyKey: "b"})).Memories, "apples")
	}
	want(t, "version", must(w.Get(ctx, memvouch.Lookup{Key: "a"})).Version, 1)
}

func TestPagesCoverEverySpaceOnce(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	odd := memvouch.SpaceOf("acme", "a/b 100%")
	for _, space := range []memvouch.Space{"acme/z", "acme", odd, "acme-labs"} {
		for i := range 3 {
			must(w.Remember(ctx, memvouch.Write{Space: space, Text: fmt.Sprint("note ", i, " of ", space)}))
		}
	}
	want(t, "spaces", fmt.Sprint(must(w.Spaces(ctx, memvouch.SpaceListing{Space: "acme"})).Spaces), "[acme acme/a%2Fb 100% acme/z]")
	want(t, "segment", odd.Segments()[1], "a/b 100%")

	for _, newest := range []bool{false, true} {
		seen := map[string]int{}
		for l := (memvouch.Listing{Space: "acme", Under: true, Limit: 2, Newest: newest}); ; {
			page := must(w.List(ctx, l))
			for _, m := range page.Memories {
				seen[m.ID]++
				want(t, "times listed", seen[m.ID], 1)
			}
			if l.Cursor = page.Next; l.Cursor == "" {
				break
			}
		}
		want(t, "listed", len(seen), 9)
	}
	want(t, "recalled under a prefix", len(must(w.Recall(ctx, memvouch.Query{Space: "acme", Under: true, Query: "note", K: 20})).Memories), 9)
	cut := must(w.Recall(ctx, memvouch.Query{Space: "acme", Query: "note", Budget: 30}))
	want(t, "within the budget", fmt.Sprint(len(cut.Memories), cut.Cut), "2 true")
}

func TestLimits(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	deep := strings.Repeat("[", 33) + strings.Repeat("]", 33)
	for name, c := range map[string]struct {
		write memvouch.Write
		want  error
	}{
		"empty":         {memvouch.Write{Text: " \n"}, memvouch.ErrInvalid},
		"long text":     {memvouch.Write{Text: strings.Repeat("a", 1<<20+1)}, memvouch.ErrTooLarge},
		"long key":      {memvouch.Write{Text: "a", Key: strings.Repeat("k", 1025)}, memvouch.ErrTooLarge},
		"not UTF-8":     {memvouch.Write{Text: "a\xff"}, memvouch.ErrInvalid},
		"deep value":    {memvouch.Write{Value: json.RawMessage(deep)}, memvouch.ErrTooLarge},
		"broken value":  {memvouch.Write{Value: json.RawMessage("{")}, memvouch.ErrInvalid},
		"big metadata":  {memvouch.Write{Text: "a", Metadata: memvouch.Metadata{"k": strings.Repeat("v", 64<<10)}}, memvouch.ErrTooLarge},
		"empty segment": {memvouch.Write{Text: "a", Space: "a//b"}, memvouch.ErrInvalid},
		"deep space":    {memvouch.Write{Text: "a", Space: memvouch.Space(strings.Repeat("a/", 32) + "a")}, memvouch.ErrTooLarge},
		"origin":        {memvouch.Write{Text: "a", Origin: "system"}, memvouch.ErrInvalid},
		"parent":        {memvouch.Write{Text: "a", From: []string{"nothing"}}, memvouch.ErrNotFound},
	} {
		t.Run(name, func(t *testing.T) { wantErr(t, errOf(w.Remember(ctx, c.write)), c.want) })
	}
	wantErr(t, errOf(w.Recall(ctx, memvouch.Query{Query: "a", K: 1001})), memvouch.ErrInvalid)
	wantErr(t, errOf(w.List(ctx, memvouch.Listing{Cursor: "nonsense"})), memvouch.ErrInvalid)
	wantTexts(t, must(w.List(ctx, memvouch.Listing{Under: true})).Memories)
}
