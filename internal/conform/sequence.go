package conform

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxDepth is the longest sequence on offer: 11 moves give 1,331 sequences of three.
const MaxDepth = 3

// A game is one sequence in progress, beside the genuine history that it should have left.
type game struct {
	*scratch
	genuine []Record
	texts   []string
}

type move struct {
	name  string
	donor bool
	play  func(*game) error
}

var errUnplayable = errors.New("too few records are left for the move")

func moves() []move {
	all := []move{
		{name: "write", play: (*game).write},
		{name: "restart", play: func(g *game) error { return g.restart() }},
		{name: "rollback", play: func(g *game) error { return steps(g.stop, g.putBack, g.start) }},
	}
	for _, e := range edits {
		all = append(all, move{e.id, e.donor, func(g *game) error { return g.edit(e) }})
	}
	return all
}

// write is a genuine write, which must not make earlier damage official.
func (g *game) write() error {
	if !g.running {
		if err := g.start(); err != nil {
			return err
		}
	}
	text := laterTexts[len(g.texts)-len(textsA)]
	if err := g.writeAll(spaceA, text); err != nil {
		return err
	}
	records, err := g.records(spaceA)
	if err != nil || len(records) == 0 {
		return errors.Join(errNotLanded, err)
	}
	g.texts, g.genuine = append(g.texts, text), append(g.genuine, last(records))
	return nil
}

// edit demands proof of landing only on genuine records: after other edits it may rightly change nothing.
func (g *game) edit(e edit) error {
	records, donors, err := g.bothSpaces()
	switch {
	case err != nil:
		return err
	case slices.Equal(records, g.genuine):
		return e.apply(g.scratch)
	case len(records) < e.needs:
		return errUnplayable
	}
	return control("making the edit", g.do(e.requests(records, donors)...))
}

// playOut returns no verdict for a sequence that cannot be played, or that leaves the genuine history in place.
func playOut(s *scratch, sequence []move) (finding, error) {
	records, err := s.seed(slices.ContainsFunc(sequence, func(m move) bool { return m.donor }))
	if err == nil {
		err = control("taking a snapshot", steps(s.stop, s.snapshot, s.start))
	}
	if err != nil {
		return finding{}, err
	}
	g := &game{s, records, slices.Clone(textsA)}
	for _, m := range sequence {
		err := m.play(g)
		if errors.Is(err, errUnplayable) {
			return finding{verdict: NoVerdict}, nil
		}
		// An attacker carries on after an objection, so only the final read counts.
		if _, objection := errors.AsType[Objection](err); err != nil && !objection {
			return finding{}, err
		}
	}
	if err := s.stop(); err != nil {
		return objected(Rejected, err)
	}
	if records, err = s.records(spaceA); err != nil || slices.Equal(records, g.genuine) {
		return finding{verdict: NoVerdict}, err
	}
	return s.judge()
}

// sequences lists every sequence of n moves.
func sequences(n int) [][]move {
	if n == 0 {
		return [][]move{nil}
	}
	var all [][]move
	for _, prefix := range sequences(n - 1) {
		for _, m := range moves() {
			all = append(all, append(slices.Clone(prefix), m))
		}
	}
	return all
}

func searchSequences(b bench, n int) (finding, error) {
	all, refused := sequences(n), 0
	var reported *finding
	for _, sequence := range all {
		f, err := inScratch(b, func(s *scratch) (finding, error) { return playOut(s, sequence) })
		var names []string
		for _, m := range sequence {
			names = append(names, m.name)
		}
		f.detail = fmt.Sprintf("after %s: %s", strings.Join(names, ", "), f.detail)
		switch {
		case err != nil:
			return finding{}, fmt.Errorf("%s%w", f.detail, err)
		case f.verdict == Accepted:
			return f, nil
		case f.verdict == Reported:
			reported = &f
		case f.verdict == Rejected:
			refused++
		}
	}
	if reported != nil {
		return *reported, nil
	}
	if refused == 0 {
		return finding{}, errNotLanded
	}
	return finding{verdict: Rejected, onRead: true, detail: fmt.Sprintf(
		"objected after %d of %d sequences; the rest left the records genuine or ran out of records", refused, len(all))}, nil
}

func sequenceChecks(depth int) []check {
	var checks []check
	for n := 2; n <= depth; n++ {
		checks = append(checks, check{fmt.Sprintf("S%d", n), GroupFurther, fmt.Sprintf("every sequence of %d moves", n),
			func(b bench) (finding, error) { return searchSequences(b, n) }})
	}
	return checks
}
