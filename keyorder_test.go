package memvouch_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
)

func TestListingByKeyMatchesASortedModel(t *testing.T) {
	w, ctx, random := newWorld(t), t.Context(), rand.New(rand.NewPCG(1, 2))
	anyKey := func() string { return fmt.Sprint(random.IntN(2000)) }
	ids := map[string]string{}
	for _, count := range []int{5, 400, 20} { // so that new keys are both inserted and sorted
		batch := memvouch.Batch{Steps: []memvouch.Step{{Write: &memvouch.Write{Text: "no key"}}}}
		for range count {
			batch.Steps = append(batch.Steps, memvouch.Step{Write: &memvouch.Write{Key: anyKey(), Text: "state", Payload: true}})
		}
		written := must(w.Batch(ctx, batch)).Memories[1:]
		for _, m := range written {
			ids[m.Key] = m.ID
		}
		if count == 400 {
			must(w.Erase(ctx, memvouch.Erasure{IDs: []string{written[0].ID}}))
			delete(ids, written[0].Key)
		}
		for i := range 12 {
			in := memvouch.Listing{ByKey: true, Newest: i%2 == 0, KeyPrefix: []string{"", "1", "12"}[i%3], Limit: 40}
			if i >= 6 {
				in.AfterKey = written[1].Key
			}
			var want, got []string
			for key := range ids {
				if strings.HasPrefix(key, in.KeyPrefix) && (in.AfterKey == "" || key != in.AfterKey && key < in.AfterKey == in.Newest) {
					want = append(want, key)
				}
			}
			if slices.Sort(want); in.Newest {
				slices.Reverse(want)
			}
			for more := true; more; more = in.Cursor != "" {
				page := must(w.List(ctx, in))
				for _, m := range page.Memories {
					got = append(got, m.Key)
				}
				in.Cursor = page.Next
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%+v gave %q, want %q", in, got, want)
			}
		}
	}
	wantErr(t, errOf(w.List(ctx, memvouch.Listing{AfterKey: "1"})), memvouch.ErrInvalid)
}

func TestOccupiedSpacesLeaveOutEmptiedOnes(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	must(w.Remember(ctx, memvouch.Write{Space: "kept", Text: "a note"}))
	must(w.Remember(ctx, memvouch.Write{Space: "expired", Text: "a note", ExpiresAt: w.now().Add(time.Minute)}))
	must(w.Delete(ctx, memvouch.Change{ID: must(w.Remember(ctx, memvouch.Write{Space: "deleted", Text: "a note"})).ID}))
	w.wait(time.Hour)
	if got := must(w.Spaces(ctx, memvouch.SpaceListing{Occupied: true})).Spaces; !slices.Equal(got, []memvouch.Space{"kept"}) {
		t.Errorf("the occupied spaces are %q", got)
	}
}

func TestAPayloadIsNotSentBackToItsWriter(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	m := must(w.Remember(ctx, memvouch.Write{Text: "state", Payload: true}))
	if read := must(w.Get(ctx, memvouch.Lookup{ID: m.ID})); m.Text != "" || read.Text != "state" {
		t.Errorf("the write gave %q and the read %q", m.Text, read.Text)
	}
}
