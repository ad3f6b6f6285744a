package ledger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
)

// maxGroups is how many problems name their stream. The rest are counted together by kind.
const maxGroups = 100

// Report is the result of an audit. A sound store has no problems.
type Report struct {
	Entries  int64
	Problems []Problem // those that concern the whole store come first
}

type findings struct {
	whole  []Problem
	groups map[likeness]*tally
}

type likeness struct {
	part, what string
	stream     entry.Stream
	overflow   bool
}

type tally struct{ first, count int64 }

// note records err if it is damage, and otherwise returns it.
func (f *findings) note(err error) error {
	err = explain(err)
	p, ok := errors.AsType[*Problem](err)
	if !ok {
		return err
	}
	if !slices.Contains(f.whole, *p) {
		f.whole = append(f.whole, *p)
	}
	return nil
}

// add records what is wrong with the entry at pos, or with a stream if pos is -1.
func (f *findings) add(part string, s entry.Stream, pos int64, what string) {
	f.addRun(part, s, pos, 1, what)
}

func (f *findings) addRun(part string, s entry.Stream, pos, count int64, what string) {
	if f.groups == nil {
		f.groups = map[likeness]*tally{}
	}
	key := likeness{part: part, what: what, stream: s}
	if f.groups[key] == nil && len(f.groups) >= maxGroups {
		key = likeness{part: part, what: what, overflow: true}
	}
	if t := f.groups[key]; t != nil {
		t.first, t.count = min(t.first, pos), t.count+count
	} else {
		f.groups[key] = &tally{pos, count}
	}
}

func (f *findings) report(entries int64, err error) (Report, error) {
	var problems []Problem
	for key, t := range f.groups {
		detail := key.what
		if t.first != -1 || key.part == partEntry {
			detail = fmt.Sprintf("entry %d %s", t.first, key.what)
		}
		if key.overflow {
			detail += fmt.Sprintf(" (%d like it, in streams not listed here)", t.count)
		} else if t.count > 1 {
			detail += fmt.Sprintf(" (and %d more like it)", t.count-1)
		}
		problems = append(problems, Problem{Part: key.part, Pos: t.first, Stream: key.stream, Detail: detail, way: wayFor(key.what)})
	}
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos, b.Pos), cmp.Compare(a.Part, b.Part), bytes.Compare(a.Stream[:], b.Stream[:]), cmp.Compare(a.Detail, b.Detail))
	})
	return Report{Entries: entries, Problems: append(f.whole, problems...)}, err
}
