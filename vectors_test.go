package memvouch_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/memvouch/memvouch"
)

// endpoint is an embedder that knows which words are about animals and which about drinks.
type endpoint struct {
	url   string
	down  atomic.Bool
	heard atomic.Value
}

func newEndpoint(t *testing.T) *endpoint {
	e := new(endpoint)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&in) != nil || e.down.Load() {
			http.Error(w, "no", http.StatusBadRequest)
			return
		}
		e.heard.Store(strings.Join(in.Input, " "))
		var data []any
		for i, text := range in.Input {
			vector := []float32{0, 0, 0.1}
			for axis, words := range [][]string{{"dog", "puppy"}, {"tea", "beverage"}} {
				for _, word := range words {
					vector[axis] += float32(strings.Count(text, word))
				}
			}
			data = append(data, map[string]any{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	t.Cleanup(server.Close)
	t.Setenv("MEMVOUCH_EMBEDDER_MODEL", "first")
	e.url = server.URL
	return e
}

func (w *world) use(embedder string) {
	w.config.Embedder = embedder
	w.Store = w.open()
}

func (w *world) recall(query string) []memvouch.Memory {
	return must(w.Recall(w.t.Context(), memvouch.Query{Query: query})).Memories
}

func (w *world) reembed() (embedded int) {
	for r := (memvouch.Reembedding{}); ; {
		step := must(w.Reembed(w.t.Context(), r))
		if embedded, r.Cursor = embedded+step.Embedded, step.Next; step.Next == "" {
			return embedded
		}
	}
}

func TestRecallByMeaning(t *testing.T) {
	w, ctx, e := newWorld(t), t.Context(), newEndpoint(t)
	w.use(e.url)
	dog := must(w.Remember(ctx, memvouch.Write{Text: "the dog sleeps"}))
	must(w.Import(ctx, strings.NewReader(`{"text":"green tea at four"}`), memvouch.ImportOptions{}))
	wantTexts(t, w.recall("puppy"), dog.Text)
	wantTexts(t, w.recall("beverage"), "green tea at four")

	// A vector follows its version from tier to tier.
	must(w.Quarantine(ctx, memvouch.Target{ID: dog.ID}))
	want(t, "withheld", must(w.Recall(ctx, memvouch.Query{Query: "puppy"})).WithheldCount, 1)
	must(w.Approve(ctx, memvouch.Decision{IDs: []string{dog.ID}}))
	wantTexts(t, w.recall("puppy"), dog.Text)

	must(w.Erase(ctx, memvouch.Erasure{IDs: []string{dog.ID}}))
	wantTexts(t, w.recall("puppy"))
	var left int
	if err := w.database().QueryRow(`SELECT count(*) FROM entries WHERE substr(stream, 1, 1) = x'07' AND length(body) > 0`).Scan(&left); err != nil {
		t.Fatal(err)
	}
	want(t, "vectors left", left, 1)
}

func TestEmbedderNeverSeesARedactedSecret(t *testing.T) {
	w, e := newWorld(t), newEndpoint(t)
	w.use(e.url)
	secret := "ghp_" + strings.Repeat("aB3dE9", 6)
	m := must(w.add("bot", "agent").Remember(t.Context(), memvouch.Write{Text: "the dog bot uses " + secret}))
	want(t, "what the embedder heard", e.heard.Load(), any(m.Text))
	want(t, "secret kept", strings.Contains(m.Text, secret), false)
}

func TestOutageLeavesVectorsPendingUntilReembedded(t *testing.T) {
	w, ctx, e := newWorld(t), t.Context(), newEndpoint(t)
	w.use(e.url)
	e.down.Store(true)
	want(t, "pending", must(w.Remember(ctx, memvouch.Write{Text: "the dog sleeps"})).VectorPending, true)
	found := must(w.Recall(ctx, memvouch.Query{Query: "dog"}))
	wantTexts(t, found.Memories, "the dog sleeps")
	want(t, "words only", found.WordsOnly, true)
	var rows strings.Builder
	for i := range 200 {
		fmt.Fprintf(&rows, "{\"space\":\"other/%d\",\"text\":\"note %d\"}\n", i%3, i)
	}
	want(t, "pending rows", must(w.Import(ctx, strings.NewReader(rows.String()), memvouch.ImportOptions{})).VectorsPending, 200)

	e.down.Store(false)
	w.use(e.url)
	wantTexts(t, w.recall("puppy"))
	first := must(w.Reembed(ctx, memvouch.Reembedding{})).Embedded // and stop, as if interrupted
	want(t, "embedded in two runs", first+w.reembed(), 201)
	wantTexts(t, w.recall("puppy"), "the dog sleeps")

	t.Setenv("MEMVOUCH_EMBEDDER_MODEL", "second")
	w.use(e.url)
	wantTexts(t, w.recall("puppy"))
	want(t, "embedded anew", w.reembed(), 201)
	m := w.recall("puppy")[0]
	want(t, "version and trust", fmt.Sprint(m.Version, m.Trust), fmt.Sprint(1, memvouch.Trusted))
	want(t, "audit", must(w.Verify(ctx)).OK, true)
}

func TestSuppliedVectorsAreVerified(t *testing.T) {
	for name, edit := range map[string]string{
		"control": `SELECT 1`,
		"edit":    `UPDATE entries SET body = CAST(substr(body, 1, length(body) - 1) || x'55' AS BLOB) WHERE pos = (SELECT min(pos) FROM vectors)`,
		"swap":    `UPDATE entries SET body = (SELECT body FROM vectors ORDER BY pos DESC) WHERE pos = (SELECT min(pos) FROM vectors)`,
		"remove":  `DELETE FROM entries WHERE pos = (SELECT min(pos) FROM vectors)`,
	} {
		t.Run(name, func(t *testing.T) {
			w, ctx := newWorld(t), t.Context()
			north := must(w.Remember(ctx, memvouch.Write{Text: "north", Vector: []float32{1, 0}}))
			must(w.Remember(ctx, memvouch.Write{Text: "east", Vector: []float32{0, 1}}))
			must(w.Delete(ctx, memvouch.Change{ID: north.ID}))
			must(w.Undelete(ctx, memvouch.Change{ID: north.ID}))
			must(w.database().Exec(`WITH vectors AS (SELECT * FROM entries WHERE substr(stream, 1, 1) = x'07' ORDER BY pos LIMIT 2) ` + edit))
			found, err := w.open().Recall(ctx, memvouch.Query{Vector: []float32{1, 0.1}, K: 1})
			if name != "control" {
				wantErr(t, err, memvouch.ErrIntegrity)
				return
			}
			wantTexts(t, must(found, err).Memories, "north")
			wantTexts(t, must(w.Recall(ctx, memvouch.Query{Vector: []float32{1, 0}, Model: "another"})).Memories)
			wantErr(t, errOf(w.Remember(ctx, memvouch.Write{Text: "x", Vector: []float32{0, 0}})), memvouch.ErrInvalid)
		})
	}
}

func TestIndexCacheNeverChangesAnAnswer(t *testing.T) {
	w, ctx := newWorld(t), t.Context()
	var rows strings.Builder
	for i := range 2100 {
		fmt.Fprintf(&rows, "{\"key\":\"k%d\",\"text\":\"note number%d\"}\n", i, i)
	}
	must(w.Import(ctx, strings.NewReader(rows.String()), memvouch.ImportOptions{}))
	cold := func(query string) []memvouch.Memory {
		return must(w.open().Recall(ctx, memvouch.Query{Query: query})).Memories
	}
	caches := func() []string { return must(filepath.Glob(filepath.Join(w.config.Data, "cache", "*"))) }
	wantTexts(t, cold("number7"), "note number7")
	path := caches()[0]
	old := must(os.ReadFile(path))

	must(w.Remember(ctx, memvouch.Write{Key: "k7", Text: "replaced by a walrus"}))
	must(w.Quarantine(ctx, memvouch.Target{ID: cold("number8")[0].ID}))
	check := func() {
		t.Helper()
		wantTexts(t, cold("number7 number8 number9"), "note number9")
		wantTexts(t, cold("walrus"), "replaced by a walrus")
	}
	check()
	want(t, "a cache that is a little behind is kept", string(must(os.ReadFile(path))), string(old))

	must(w.Erase(ctx, memvouch.Erasure{IDs: []string{cold("number10")[0].ID}}))
	want(t, "caches after an erasure", len(caches()), 0)
	for _, put := range [][]byte{old, old[:len(old)/2], append([]byte{1}, old[1:]...)} {
		if err := os.WriteFile(path, put, 0o600); err != nil {
			t.Fatal(err)
		}
		check()
		wantTexts(t, cold("number10"))
	}
}

func TestTheRealModelsFindAndRerank(t *testing.T) {
	if os.Getenv("MEMVOUCH_TESTMODELS") == "" {
		t.Skip("needs MEMVOUCH_TESTMODELS, a folder of pulled models")
	}
	t.Setenv("MEMVOUCH_MODELS", os.Getenv("MEMVOUCH_TESTMODELS"))
	t.Setenv("MEMVOUCH_EMBEDDER", "")
	w, ctx := newWorld(t), t.Context()
	w.use("")
	long := strings.Repeat("The committee went over the quarterly budget once more. ", 40) +
		"My grandmother keeps a parrot. It is green, lives in a cage by her window, and whistles when she brings it seeds. She taught it to say her name."
	for _, text := range []string{"I commute by bicycle.", long, "Invoices are due on Fridays."} {
		want(t, "pending", must(w.Remember(ctx, memvouch.Write{Text: text})).VectorPending, false)
	}
	plain := must(w.Recall(ctx, memvouch.Query{Query: "grandma's pet bird", K: 1})).Memories
	reranked := must(w.Recall(ctx, memvouch.Query{Query: "grandma's pet bird", K: 1, Rerank: true})).Memories
	wantTexts(t, plain, long)
	wantTexts(t, reranked, long)
	want(t, "the rerank left the score as it was", plain[0].Score == reranked[0].Score, false)
}
