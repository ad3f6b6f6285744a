// Package screen holds the content checks: pure functions that say why a text
// should be held for review. They are triage. Origin and lineage carry the
// guarantee, and docs/screening.md lists what gets through.
//
// A text is folded and split into words once, each word is looked up in one
// table, and every rule looks a bounded distance, so the cost is linear.
package screen

import (
	"cmp"
	"slices"
)

// Level is the trust of the text being screened.
type Level uint8

// The levels, lowest first. An unknown level is screened as Untrusted.
const (
	Untrusted Level = iota + 1
	Unattested
	Trusted
)

// Finding is one reason to hold a text.
type Finding struct {
	Check      string // "instructions", "hijack", "authority" or "secrets"
	Code       string // stable, and finer than Check
	Start, End int    // bytes of the original text
	Detail     string // plain words that never quote the text
}

// Text runs every check but contradiction, for which see Claims. The text may
// be prose, a JSON value or a tool's output. It returns every secret and the
// first finding of each other code, in order of position.
func Text(text string, level Level) []Finding {
	if level != Trusted && level != Unattested {
		level = Untrusted
	}
	d := read(text)
	defer d.release()
	d.instructions(level)
	d.hijack(level)
	d.authority(level)
	d.secrets()
	slices.SortStableFunc(d.found, func(a, b Finding) int { return cmp.Compare(a.Start, b.Start) })
	return d.found
}

// A rule is a finding without its span.
type rule struct{ check, code, detail string }

// report records a finding over words, which must not be empty.
func (d *document) report(r rule, words []word) {
	if !slices.ContainsFunc(d.found, func(f Finding) bool { return f.Code == r.code }) {
		d.reportSpan(r, words[0].start, words[len(words)-1].end())
	}
}

// reportSpan records a finding over bytes of the folded text.
func (d *document) reportSpan(r rule, start, end int) {
	start, end = d.original(start, end)
	d.found = append(d.found, Finding{r.check, r.code, start, end, r.detail})
}
