package gate

import (
	"slices"
	"testing"
)

func TestScoreRisesWithFrequencyAndNovelty(t *testing.T) {
	var p Profile
	if p.Score(9, 9, "anything", nil) != 0 {
		t.Error("a class without a baseline has a score")
	}
	for range 100 {
		p.Learn("which region")
	}
	if p.SetEmbeddings([][]float32{{1, 0}}); p.Embedding != nil {
		t.Error("the profile keeps one memory's vector")
	}
	p.SetEmbeddings(slices.Repeat([][]float32{{1, 0}}, 20))
	p.SetFrequencies([]int{8, 12, 8, 12})
	for _, c := range []struct {
		returned  int
		query     string
		embedding []float32
		want      float64
	}{
		{10, "Which region?", nil, 0},
		{1, "which region", nil, 0},
		{16, "which region", nil, 3},
		{10, "payroll", nil, 1},
		{10, "payroll", []float32{2, 0}, 0.5},
	} {
		if got := p.Score(c.returned, 100, c.query, c.embedding); got < c.want-0.001 || got > c.want+0.001 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
