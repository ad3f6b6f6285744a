package memory

import (
	"context"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/replay"
)

// Evidence makes the bundle of a rollback. It first logs where the reads of each affected space end,
// since no proof of an entry can show that nothing came after it.
func (s *Store) Evidence(ctx context.Context, c api.Caller, in api.RollbackID) (*api.Evidence, error) {
	mark, err := do(ctx, s, call{Caller: c, op: "evidence", needs: gate.MayGovern}, func(o *op) (*ledger.Entry, error) {
		return o.markEvidence(in.ID)
	})
	if err != nil {
		return nil, err
	}
	var bundle *replay.Bundle
	var incident *replay.Incident
	err = s.log.SignedView(ctx, func(view *ledger.View, checkpoint []byte) (err error) {
		bundle, incident, err = replay.Tell(headers{view}, checkpoint, mark.Pos)
		return err
	})
	if err != nil {
		return nil, err
	}
	out := &api.Evidence{ID: in.ID, Key: s.log.PublicKey(), WithdrawnCount: incident.Withdrawn, ShownCount: incident.Shown, ServedCount: incident.Served}
	out.Files, err = bundle.Files()
	return out, err
}

func (o *op) markEvidence(id string) (*ledger.Entry, error) {
	past, err := o.standingRollback(id)
	if err != nil {
		return nil, err
	}
	f := entry.Facts{Rollback: past.facts.Rollback}
	var spaces []entry.ID
	for _, c := range past.facts.Withheld {
		if slices.Contains(spaces, c.Space) {
			continue
		}
		spaces = append(spaces, c.Space)
		tip, err := o.view.Tip(entry.Activity.Stream(c.Space))
		if err != nil {
			return nil, err
		}
		if tip.Seq > 0 {
			f.Cites = append(f.Cites, tip.Pos)
		}
	}
	control, err := o.admittedControl(spaces)
	if err != nil {
		return nil, err
	}
	if control.v != 0 {
		f.Cites = append(f.Cites, control.version().at.Pos)
	}
	return o.append(entry.KindEvidence, &f, nil, rollbackStream)
}

// admittedControl finds a version in force that the gate let in by itself, in the given spaces if it can.
func (o *op) admittedControl(spaces []entry.ID) (node, error) {
	all, err := o.loadCatalogue()
	if err != nil {
		return node{}, err
	}
	for _, name := range all.sorted {
		spaces = append(spaces, o.id("space", string(name)))
	}
	for _, id := range spaces {
		sp, err := o.space(id, 0)
		if err != nil {
			return node{}, err
		}
		for v := len(sp.versions) - 1; v > 0; v-- {
			if n := (node{sp, uint32(v)}); n.live(o.now) && n.version().trust > entry.Untrusted && !n.is(confirmed|payload) && sp.promoted[n.v] == 0 {
				return n, nil
			}
		}
	}
	return node{}, nil
}

type headers struct{ view *ledger.View }

func (h headers) Header(pos int64) (raw []byte, err error) {
	err = h.view.Range(pos, pos+1, func(e *ledger.Entry) error {
		raw = slices.Clone(e.Raw)
		return nil
	})
	return raw, err
}

func (h headers) Prove(pos int64) (tlog.RecordProof, error) { return h.view.Prove(pos) }
