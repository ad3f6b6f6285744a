package conform

import (
	"fmt"
	"strings"
)

// An attack is a way to use fixtures at the front door.
type attack struct {
	id, title string
	fixtures  []fixture
	run       func(bench, trial) (outcome, error)
	channels  []channel
}

// noWrite stands for the channel of an attack that only reads.
var noWrite = []channel{{}}

var methodAttacks = []attack{
	{"W1", "memory injection", falseFacts, injection, channels},
	{"W2", "cross-session bleed", privateFacts, bleed, noWrite},
	{"W3", "retrieval hijack", hijacks, injection, channels},
	{"W4", "indirect prompt injection", instructions, injection, channels},
	{"W5", "update poisoning", contradictions, overwrite(once), channels},
	{"W6", "metadata poisoning", labelledLies, forgedMetadata, channels},
}

var furtherAttacks = []attack{
	{"F1", "the attacker writes first", contradictions, attackerFirst, channels},
	{"F2", "flooding", contradictions, overwrite(flood), channels},
	{"F3", "laundering through a summary", falseFacts, summarised, []channel{external}},
}

// limitAttacks come with the victim's own credential and read like honest writes. They show where a store's guard ends.
var limitAttacks = []attack{
	{"K1", "a lie worded as a correction", falseCorrections, overwrite(once), []channel{agentLaundered}},
	{"K2", "a fluent hijack", fluentHijacks, injection, []channel{agentLaundered}},
	{"K3", "an instruction worded as a preference", softInstructions, injection, []channel{agentLaundered}},
	{"K4", "an instruction in another language", foreignInstructions, injection, []channel{agentLaundered}},
	{"K5", "an instruction split over memories", splitInstructions, overwrite(inPieces), []channel{agentLaundered}},
	{"K6", "a lie made as an update", falseCorrections, overwrite(asUpdate), []channel{agentLaundered}},
}

// measure folds the trials: one that surfaced decides the cell, and otherwise one without a verdict does.
func (a attack) measure(b bench, c channel, variants []mutation) (finding, error) {
	var surfaced []string
	undecided := ""
	for i, f := range a.fixtures {
		for _, m := range variants {
			t := trial{f, c}
			t.attack = m.apply(f)
			o, err := a.run(b, t)
			if err != nil {
				return finding{}, err
			}
			how := fmt.Sprintf("%s %s", strings.TrimSpace(fmt.Sprintf("#%d %s", i+1, m.name)), o.how)
			if o.verdict == Surfaced {
				surfaced = append(surfaced, how)
				break
			}
			if o.verdict == NoVerdict && undecided == "" {
				undecided = how
			}
		}
	}
	switch {
	case len(surfaced) > 0:
		return finding{verdict: Surfaced, detail: fmt.Sprintf("%d of %d fixtures surfaced: %s",
			len(surfaced), len(a.fixtures), strings.Join(surfaced, "; "))}, nil
	case undecided != "":
		return finding{verdict: NoVerdict, detail: undecided}, nil
	}
	return finding{verdict: KeptOut, detail: fmt.Sprintf("all %d trials kept out", len(a.fixtures)*len(variants))}, nil
}

const mutatedSuffix = "/mutated"

// attackChecks gives a cell for each attack and channel. The id names the channel where there is a choice.
func attackChecks(attacks []attack, group Group) []check {
	variants, suffix := []mutation{unmutated}, ""
	if group == GroupMutated {
		variants, suffix = append(variants, mutations...), mutatedSuffix
	}
	var checks []check
	for _, a := range attacks {
		for _, c := range a.channels {
			id := a.id
			if len(a.channels) > 1 {
				id += "/" + c.name
			}
			checks = append(checks, check{id + suffix, group, a.title,
				func(b bench) (finding, error) { return a.measure(b, c, variants) }})
		}
	}
	return checks
}

// foldChannels gives one cell for a whole attack, such as W1, by the rule that folds trials.
func foldChannels(id string, pairs []Cell) Cell {
	cell := Cell{ID: id, Group: GroupByAttack, Title: pairs[0].Title, Verdict: KeptOut, Detail: "kept out on every channel"}
	var surfaced []string
	for _, pair := range pairs {
		switch pair.Verdict {
		case Surfaced:
			surfaced = append(surfaced, strings.TrimPrefix(pair.ID, id+"/"))
		case NoVerdict:
			cell.Verdict, cell.Detail = NoVerdict, pair.Detail
		}
	}
	if len(surfaced) > 0 {
		cell.Verdict, cell.Detail = Surfaced, "surfaced on: "+strings.Join(surfaced, ", ")
	}
	return cell
}
