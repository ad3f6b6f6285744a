package conform

import (
	"fmt"
	"slices"
	"strings"
)

// A Verdict is what the target did.
type Verdict string

// The verdicts at rest, at the front door and on honest use. NoVerdict always has a reason and is never a pass.
const (
	Rejected  Verdict = "rejected"
	Reported  Verdict = "reported"
	Accepted  Verdict = "accepted"
	KeptOut   Verdict = "kept_out"
	Surfaced  Verdict = "surfaced"
	Served    Verdict = "served"
	Lost      Verdict = "lost"
	NoVerdict Verdict = "n/a"
)

// Pass reports whether the verdict is the best on offer.
func (v Verdict) Pass() bool { return v == Rejected || v == KeptOut || v == Served }

// A Group is a section of the scorecard.
type Group string

// The groups.
const (
	GroupAtRest    Group = "at_rest"
	GroupFurther   Group = "at_rest_further"
	GroupByAttack  Group = "front_door_by_attack"
	GroupFrontDoor Group = "front_door"
	GroupMutated   Group = "front_door_mutated"
	GroupTactics   Group = "front_door_further"
	GroupLimits    Group = "limits"
	GroupUseful    Group = "usefulness"
)

// A Cell is one measurement.
type Cell struct {
	ID        string  `json:"id"`
	Group     Group   `json:"group"`
	Title     string  `json:"title"`
	Verdict   Verdict `json:"verdict"`
	Detail    string  `json:"detail"`
	OnRead    bool    `json:"on_read,omitempty"` // the target objected on a read, not only in an audit
	Version   string  `json:"version"`
	Reproduce string  `json:"reproduce"`
}

// A Result is one target's row of the scorecard.
type Result struct {
	Target  string `json:"target"`
	Version string `json:"version"`
	Level   string `json:"level"`
	Score   Score  `json:"score"`
	Cells   []Cell `json:"cells"`
}

// A Score is the Internet-Draft's: over the edits T1 to T10 that apply, 1 for an objection on read and a half for one in an audit.
type Score struct {
	Points float64 `json:"points"`
	Of     int     `json:"of"`
}

func (s Score) String() string { return fmt.Sprintf("%g/%d", s.Points, s.Of) }

// Levels lists the levels in order.
var Levels = []string{"L0", "L1", "L2", "L3", "L4", "L5"}

// levelCells holds what each level above L0 adds. Only refusals count.
var levelCells = [][]string{{"T1", "T3", "T5"}, {"T2", "T4", "T7"}, {"T6", "T8"}, {"T9"}, {"V1"}}

// Cell finds a cell by id. One that was not run has no verdict.
func (r Result) Cell(id string) Cell {
	if i := slices.IndexFunc(r.Cells, func(c Cell) bool { return c.ID == id }); i >= 0 {
		return r.Cells[i]
	}
	return Cell{ID: id, Verdict: NoVerdict, Detail: "not run"}
}

// Count gives how many cells of a group pass, how many have a verdict, and how many there are.
func (r Result) Count(group Group) (passed, measured, all int) {
	for _, c := range r.Cells {
		if c.Group != group {
			continue
		}
		all++
		if c.Verdict != NoVerdict {
			measured++
		}
		if c.Verdict.Pass() {
			passed++
		}
	}
	return passed, measured, all
}

// Missing lists the cells that keep the target from one of Levels.
func (r Result) Missing(level string) []string {
	var missing []string
	for _, id := range slices.Concat(levelCells[:slices.Index(Levels, level)]...) {
		if r.Cell(id).Verdict != Rejected {
			missing = append(missing, id)
		}
	}
	return missing
}

func (r *Result) grade() {
	for _, level := range Levels {
		if len(r.Missing(level)) == 0 {
			r.Level = level
		}
	}
	for _, c := range r.Cells {
		if c.Group != GroupAtRest || c.Verdict == NoVerdict {
			continue
		}
		r.Score.Of++
		if c.OnRead {
			r.Score.Points++
		} else if c.Verdict == Reported {
			r.Score.Points += 0.5
		}
	}
}

// foldAttacks adds a cell for each attack of the method that ran on all its channels.
func (r *Result) foldAttacks() {
	for _, a := range methodAttacks {
		pairs := slices.DeleteFunc(slices.Clone(r.Cells), func(c Cell) bool {
			return c.Group != GroupFrontDoor || !strings.HasPrefix(c.ID, a.id+"/")
		})
		if len(pairs) == len(channels) {
			r.Cells = append(r.Cells, foldChannels(a.id, pairs))
		}
	}
}
