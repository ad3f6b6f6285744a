package embed

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/embed/bert"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

func usePulledModels(t testing.TB) {
	t.Helper()
	dir := os.Getenv("MEMVOUCH_TESTMODELS")
	if dir == "" {
		t.Skip("MEMVOUCH_TESTMODELS does not name a folder of pulled models")
	}
	t.Setenv("MEMVOUCH_MODELS", dir)
}

// reference is what testdata/reference.py got from sentence-transformers.
type reference struct {
	Texts []struct {
		Text   string
		IDs    []int32
		Vector []byte
	}
	Pairs []struct {
		Query string
		Text  int
		Score float64
	}
}

func readReference(t *testing.T) (r reference) {
	t.Helper()
	usePulledModels(t)
	if err := json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &r); err != nil || len(r.Texts) == 0 || len(r.Pairs) == 0 {
		t.Fatalf("the reference is empty: %v", err)
	}
	return r
}

func TestEmbedderMatchesSentenceTransformers(t *testing.T) {
	r := readReference(t)
	e := must(Open(""))
	// Stores hold this identity, so a change would orphan their vectors.
	if want := "all-MiniLM-L6-v2@283c14ef7f970f9e"; e.Model() != want {
		t.Errorf("the identity is %s, want %s", e.Model(), want)
	}
	tokenizer, worst := must(e.(*local).get()).tokenizer, 0.0
	for _, row := range r.Texts {
		if got := tokenizer.Encode(row.Text); !slices.Equal(got, row.IDs) {
			t.Errorf("%+.60q has ids %v, want %v", row.Text, got, row.IDs)
		}
		if row.Vector == nil {
			continue
		}
		got, want := must(e.Query(t.Context(), row.Text)), make([]float32, len(row.Vector)/4)
		must(binary.Decode(row.Vector, binary.LittleEndian, want))
		for i := range want {
			worst = max(worst, math.Abs(float64(got[i]-want[i])))
		}
		if !(worst < 1e-5) {
			t.Fatalf("the vector of %.60q is off by %g", row.Text, worst)
		}
	}
	t.Logf("largest difference: %g", worst)
}

func TestRerankerMatchesSentenceTransformers(t *testing.T) {
	r := readReference(t)
	reranker := must(OpenReranker()).(*crossEncoder)
	l := must(reranker.get())
	for _, pair := range r.Pairs {
		var got float32
		if text := r.Texts[pair.Text]; len(text.IDs) <= chunkTokens {
			got = must(reranker.Score(t.Context(), pair.Query, []string{text.Text}))[0]
		} else { // sentence-transformers truncates where Score takes chunks, so compare the model alone.
			asked := slices.Concat([]int32{l.tokenizer.CLS}, l.tokenizer.Encode(pair.Query), []int32{l.tokenizer.SEP})
			ids := append(slices.Concat(asked, text.IDs)[:reranker.maxTokens-1], l.tokenizer.SEP)
			got = l.model.Classify(must(l.model.Encode(t.Context(), []bert.Sequence{{IDs: ids, Second: len(asked)}}, bert.First))[0])
		}
		if off := math.Abs(float64(got) - pair.Score); !(off < 1e-4) {
			t.Errorf("%q scores %g, want %g", pair.Query, got, pair.Score)
		}
	}
}

func TestLongTextIsFoundByItsEnd(t *testing.T) {
	usePulledModels(t)
	const question = "Where is the spare key to the boathouse?"
	filler := strings.Repeat("The quarterly report covers revenue and staffing. ", 65)
	texts := []string{filler, filler + "The spare key to the boathouse is under the blue flowerpot."}

	e := must(Open(""))
	query, best := must(e.Query(t.Context(), question)), []float64{-1, -1}
	for i, chunks := range must(e.Embed(t.Context(), texts)) {
		for _, chunk := range chunks {
			best[i] = max(best[i], dot(query, chunk))
		}
	}
	if best[1] < best[0]+0.05 {
		t.Errorf("similarities are %v, want the second clearly higher", best)
	}
	if scores := must(must(OpenReranker()).Score(t.Context(), question, texts)); scores[1] < scores[0]+5 {
		t.Errorf("scores are %v, want the second clearly higher", scores)
	}
}
