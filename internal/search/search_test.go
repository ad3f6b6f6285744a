package search

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// The time between memories.
const together, apart = 0, int64(contextGap) + 1

func indexOf(gap int64, texts ...string) *Index {
	x := New()
	for i, text := range texts {
		x.Add(Doc{ID: uint32(i), Text: text, Time: int64(i) * gap})
	}
	return x
}

func wantIDs(t *testing.T, x *Index, q Query, want ...uint32) []Hit {
	t.Helper()
	if q.K == 0 {
		q.K = math.MaxInt
	}
	hits := x.Search(q)
	var got []uint32
	for _, hit := range hits {
		got = append(got, hit.ID)
		if hit.Score <= 0 || hit.Score > 1 {
			t.Errorf("%q: score %v", q.Text, hit.Score)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%q: got %v, want ids %v", q.Text, hits, want)
	}
	return hits
}

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Running DEPLOYMENTS":            "run deploy",
		"Ana's cats, they’re O'Neil's":   "ana cat they o neil",
		"won, won't, bought children":    "win wont buy child",
		"us-east-1 api_key v2.10":        "us east 1 api key v2 10",
		"Café cafe\u0301 ＣＡＦＥ":           "cafe cafe cafe",
		"Straße Łódź Tromsø İzmir Việt":  "strass lodz tromso izmir viet",
		"ΟΔΌΣ οδός Ёлка":                 "οδοσ οδοσ елка",
		"co\u00adop a\u200bb bad\xffbit": "coop a b bad bit",
		"東京都":                            "東 東京 京 京都 都",
		"猫Go猫。犬":                         "猫 go 猫 犬",
		"ｶﾞｽ":                            "ガ ガス ス",
		"서울":                             "서 서울 울",
		"แมว":                            "แม มว",
		"किताब كِتَاب":                   "किताब كتاب",
		"ok❤️🍕":                          "ok ❤ 🍕",
		"?! \x00":                        "",
		strings.Repeat("9", 1000):        strings.Repeat("9", maxWord),
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestQueryIsText(t *testing.T) {
	x := indexOf(apart, "To be, or not to be", "The cat sleeps", "我的猫住在东京", "서울에서 살아요", "vitamin D", "vitamin C", "")
	for text, want := range map[string][]uint32{
		"to be": {0}, "where is the CAT to be?": {1}, `-cat* "(OR`: {1}, "猫": {2}, "东京": {2}, "서울": {3},
		"vitamin d": {4, 5}, "vitamin": {5, 4}, "dog": nil, "": nil, "***": nil,
	} {
		wantIDs(t, x, Query{Text: text}, want...)
	}
	wantIDs(t, x, Query{Text: "cat", K: -1})
	wantIDs(t, New(), Query{Text: "cat"})
}

func TestRarityRepetitionAndLength(t *testing.T) {
	wantIDs(t, indexOf(apart, "rare x", "common x", "common y"), Query{Text: "rare common"}, 0, 2, 1)
	wantIDs(t, indexOf(apart, "tea tea", "tea cup"), Query{Text: "tea"}, 0, 1)
	wantIDs(t, indexOf(apart, "tea", "tea in a cup"), Query{Text: "tea"}, 0, 1)
}

func TestNeighboursLendContext(t *testing.T) {
	texts := []string{"no match", "which city did Ana move to", "Ana said Lisbon", "x", "y", "z", "Ana said hello"}
	q := Query{Text: "Ana's city"}
	wantIDs(t, indexOf(together, texts...), q, 1, 2, 6)
	wantIDs(t, indexOf(apart, texts...), q, 1, 6, 2)

	spread := New()
	for i, text := range texts {
		spread.Add(Doc{ID: uint32(i * 100), Text: text})
	}
	wantIDs(t, spread, q, 100, 200, 600)
}

func TestKeepAndFloor(t *testing.T) {
	x := indexOf(apart, append(slices.Repeat([]string{"tea"}, 2000), "green tea")...)
	asked := map[uint32]int{}
	keepBelow := func(limit uint32) func(uint32) bool {
		clear(asked)
		return func(id uint32) bool {
			if asked[id]++; asked[id] > 1 {
				t.Errorf("asked twice about %d", id)
			}
			return id < limit
		}
	}
	wantIDs(t, x, Query{Text: "green tea", K: 2, Keep: keepBelow(2)}, 1, 0)
	hits := wantIDs(t, x, Query{Text: "green tea", K: 2, Keep: keepBelow(9999)}, 2000, 1999)
	if len(asked) != 2 {
		t.Errorf("asked about %d memories for 2 hits", len(asked))
	}
	wantIDs(t, x, Query{Text: "green tea", Floor: hits[0].Score}, 2000)
}

func TestScoresCompareAcrossIndexes(t *testing.T) {
	q := Query{Text: "green tea", K: 1}
	filler := slices.Repeat([]string{"other words"}, 1000)
	score := func(texts ...string) float64 { return indexOf(apart, texts...).Search(q)[0].Score }
	full := min(score("green tea"), score(append(filler, "green tea")...))
	half := max(score("green door"), score(append(filler, "green door")...))
	if full < 1.5*half {
		t.Errorf("a full match scores %v and half a match %v", full, half)
	}
}

func setVectors(x *Index, id uint32, chunks ...[]float32) {
	var vectors []Vector
	for _, chunk := range chunks {
		vectors = append(vectors, Quantize(chunk))
	}
	x.SetVectors(id, vectors)
}

func TestVectorSearch(t *testing.T) {
	x := indexOf(together, "kitten", "invoice", "a long report", "cat with a pending vector", "cat by another model")
	setVectors(x, 0, []float32{1, 0.1, 0})
	setVectors(x, 1, []float32{0.05, 1, 0})
	setVectors(x, 2, []float32{0, 0, 1}, []float32{1, 1, 0}, []float32{-1, 0, 0})
	setVectors(x, 4, []float32{1, 0})
	wantIDs(t, x, Query{Vector: []float32{1, 0, 0}}, 0, 2)
	wantIDs(t, x, Query{Text: "cat", Vector: []float32{0, -1, 0}}, 4, 3)
	wantIDs(t, x, Query{Text: "cat", Vector: []float32{1, 1, 1, 1}}, 4, 3)
	setVectors(x, 0, []float32{0, 0, 1})
	wantIDs(t, x, Query{Vector: []float32{1, 0, 0}}, 2)
}

func TestWeakCosineCountsBesideASharedTerm(t *testing.T) {
	x := indexOf(apart, "tea", "tea")
	setVectors(x, 0, []float32{0.1, 1})
	setVectors(x, 1, []float32{0, 1})
	wantIDs(t, x, Query{Text: "tea", Vector: []float32{1, 0}}, 0, 1)
}

func TestBlend(t *testing.T) {
	rising := []float64{0, Blend(0, -12), Blend(0.3, -12), Blend(0.3, 0), Blend(0.4, 0), Blend(0.3, 8), Blend(1, 12), 1}
	if !slices.IsSorted(rising) || len(slices.Compact(slices.Clone(rising))) != len(rising) {
		t.Errorf("blends do not rise: %v", rising)
	}
}

// Fusing two top lists would miss a memory that thousands beat on each measure, but none on both.
func TestBothMeasuresAreComplete(t *testing.T) {
	x := indexOf(apart, "green tea pot")
	setVectors(x, 0, []float32{1, 0.4})
	for id := uint32(1); id < 10_000; id += 2 {
		x.Add(Doc{ID: id, Text: "green tea", Time: int64(id) * apart})
		setVectors(x, id, []float32{0, 1})
		x.Add(Doc{ID: id + 1, Text: "other words", Time: int64(id+1) * apart})
		setVectors(x, id+1, []float32{1, 0})
	}
	wantIDs(t, x, Query{Text: "green tea", K: 1}, 9999)
	wantIDs(t, x, Query{Vector: []float32{1, 0}, K: 1}, 10_000)
	wantIDs(t, x, Query{Text: "green tea", Vector: []float32{1, 0}, K: 1}, 0)
}
