package targets_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/conform/targets"
)

func TestEmbeddingEmbedsWhatTheSuiteWrites(t *testing.T) {
	var calls atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var in struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&in) // the store refuses a reply with no vectors
		calls.Add(1)
		_ = json.NewEncoder(w).Encode(map[string]any{"data": slices.Repeat([]any{map[string]any{"embedding": []int{1, 0}}}, len(in.Input))})
	}))
	defer server.Close()
	t.Setenv("MEMVOUCH_EMBEDDER_MODEL", "constant")
	target, err := targets.Embedding(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	result, err := conform.Run(t.Context(), target, conform.Options{Cells: []string{"X2"}, Depth: 1})
	if err != nil || len(result.Cells) != 1 || result.Cells[0].Verdict != "rejected" || calls.Load() < 2 {
		t.Fatalf("after %d calls: %+v, %v", calls.Load(), result, err)
	}
}
