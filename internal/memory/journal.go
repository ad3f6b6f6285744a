package memory

import (
	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
)

// missed is the fold of the journal records that a database lacks: what they took out of use and did not put back.
type missed struct {
	spaces     []entry.ID // erased whole
	erased     []entry.Ref
	drops      map[entry.Stream][]int64
	rulings    []*missedRuling
	principals map[entry.ID]entry.Action
	lost       api.Lost

	standing map[entry.Ref][]*missedRuling
}

type missedRuling struct {
	log      string
	ref      entry.Ref
	action   entry.Action
	rollback entry.ID
	lifted   bool
}

func readJournal(records []ledger.Noted) (*missed, error) {
	m := &missed{principals: map[entry.ID]entry.Action{}, standing: map[entry.Ref][]*missedRuling{}}
	seen := map[entry.Hash]bool{}
	for i := range records {
		n := &records[i]
		if seen[n.Hash] {
			continue
		}
		seen[n.Hash] = true
		var f entry.Facts
		if err := f.Decode(n.Facts); err != nil {
			return nil, laterFormat(n.Pos, err)
		}
		switch n.Kind {
		case entry.KindErase:
			m.erasure(n, &f)
		case entry.KindRuling:
			m.ruling(n.Log, &f)
		case entry.KindPolicy:
			m.lost.Policies++
		case entry.KindPrincipal:
			if f.Action == 0 {
				m.lost.Principals++
			}
			m.principals[f.Key] = max(m.principals[f.Key], f.Action) // a revocation outranks a new token
		}
	}
	return m, nil
}

func (m *missed) erasure(n *ledger.Noted, f *entry.Facts) {
	home := n.Links[0].Stream
	switch subject, _ := home.About(); subject {
	case entry.Catalogue:
		m.spaces = append(m.spaces, f.Space)
	case entry.Memories:
		m.erased = append(m.erased, f.Targets...)
		fallthrough
	case entry.Activity:
		set(&m.drops, home, append(m.drops[home], n.Drops...))
	}
}

func takesOut(a entry.Action) bool {
	return a == entry.Quarantine || a == entry.Reject || a == entry.RollBack
}

func (m *missed) ruling(log string, f *entry.Facts) {
	for _, ref := range f.Targets {
		switch {
		case takesOut(f.Action):
			r := &missedRuling{log: log, ref: ref, action: f.Action, rollback: f.Rollback}
			m.rulings, m.standing[ref] = append(m.rulings, r), append(m.standing[ref], r)
			continue
		case f.Action == entry.Approve:
			m.lost.Approvals++
		}
		// In another log the same number may be another version.
		for _, r := range m.standing[ref] {
			if r.action == entry.RollBack {
				r.lifted = r.lifted || r.log == log && f.Action == entry.Reinstate && f.Rollback == r.rollback
			} else {
				r.lifted = r.lifted || r.log == log && f.Action != entry.Reinstate
			}
		}
	}
}
