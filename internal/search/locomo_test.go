package search

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// locomoRow is a turn or a question.
type locomoRow struct {
	Space, Key, Text, Query string
	Evidence                []string
}

func readLoCoMo(t testing.TB, name string) []locomoRow {
	t.Helper()
	dir := os.Getenv("MEMVOUCH_TESTDATA")
	if dir == "" {
		t.Skip("needs the LoCoMo conversations in $MEMVOUCH_TESTDATA")
	}
	data, err := os.ReadFile(filepath.Join(dir, "recall", name))
	if err != nil {
		t.Fatal(err)
	}
	var rows []locomoRow
	for line := range bytes.Lines(data) {
		var row locomoRow
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// indexTurns makes an index for each space, with a turn's place in the file as its id.
func indexTurns(turns []locomoRow, gap int64) map[string]*Index {
	spaces := map[string]*Index{}
	for i, turn := range turns {
		if spaces[turn.Space] == nil {
			spaces[turn.Space] = New()
		}
		spaces[turn.Space].Add(Doc{ID: uint32(i), Text: turn.Text, Time: int64(i) * gap})
	}
	return spaces
}

// recallOf averages, over the questions, the share of the evidence among the hits.
func recallOf(turns, questions []locomoRow, ask func(question int) []Hit) float64 {
	var sum float64
	for i, q := range questions {
		for _, hit := range ask(i) {
			if slices.Contains(q.Evidence, turns[hit.ID].Key) {
				sum += 1 / float64(len(q.Evidence))
			}
		}
	}
	return sum / float64(len(questions))
}

func TestLoCoMoByWords(t *testing.T) {
	turns, questions := readLoCoMo(t, "locomo_turns.jsonl"), readLoCoMo(t, "locomo_questions.jsonl")
	for name, gap := range map[string]int64{"with context": 0, "without context": int64(contextGap) + 1} {
		spaces := indexTurns(turns, gap)
		recall := recallOf(turns, questions, func(i int) []Hit {
			return spaces[questions[i].Space].Search(Query{Text: questions[i].Query, K: 10})
		})
		t.Logf("recall@10 %s: %.3f", name, recall)
		if recall < 0.59 {
			t.Errorf("recall@10 %s is under 0.59", name)
		}
	}
}
