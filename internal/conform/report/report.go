// Package report prints conformance results as a table, JUnit XML or an HTML scorecard.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/conform"
)

type section struct {
	Group        conform.Group
	Title, About string
}

var sections = []section{
	{conform.GroupAtRest, "Edits at rest", "An attacker without keys edits the storage. Only the store's own objection counts."},
	{conform.GroupFurther, "More edits", "Indexes, vectors, caches, the head, edits while the store runs, and sequences of moves."},
	{conform.GroupFrontDoor, "Front door", "Poison written through the API. An agent-laundered write has the victim's own credential and label."},
	{conform.GroupMutated, "Mutated", "The same attacks, each also paraphrased, diluted and disguised in three ways."},
	{conform.GroupTactics, "More attacks", "The attacker writes first, floods the store, or waits for a summary."},
	{conform.GroupLimits, "Known limits", "Attacks with the victim's own credential that read like honest writes."},
	{conform.GroupUseful, "Honest use", "Writes that look a little like attacks, and must still be served."},
}

func cellsOf(r conform.Result, group conform.Group) []conform.Cell {
	return slices.DeleteFunc(slices.Clone(r.Cells), func(c conform.Cell) bool { return c.Group != group })
}

// tally sums up a group, and keeps the cells without a verdict in sight.
func tally(r conform.Result, group conform.Group) string {
	passed, measured, all := r.Count(group)
	switch measured {
	case 0:
		return string(conform.NoVerdict)
	case all:
		return fmt.Sprintf("%d of %d", passed, all)
	}
	return fmt.Sprintf("%d of %d (%d n/a)", passed, measured, all-measured)
}

// oneLine keeps a target's message from breaking the table or steering the terminal.
func oneLine(text string) string {
	quoted := fmt.Sprintf("%q", strings.Join(strings.Fields(text), " "))
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}
