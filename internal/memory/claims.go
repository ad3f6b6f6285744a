package memory

import (
	"fmt"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/screen"
)

// claims finds, by subject and attribute, the versions that give it a value.
type claims struct {
	at       ledger.Tip
	versions uint32
	// newest points into list, counting from 1. Claims under a key are chained apart, since they never conflict with each other.
	newest [2]map[uint64]uint32
	list   []claim
}

type claim struct {
	value uint64
	v     uint32
	next  uint32
}

func (c *claims) tip() *ledger.Tip { return &c.at }
func (c *claims) bytes() int       { return 48 * len(c.list) }

func (c *claims) follow(_ *op, _ *space, e *ledger.Entry, f *entry.Facts) error {
	if e.Kind != entry.KindWrite {
		return nil
	}
	c.versions++
	var b entry.Body
	if err := b.Decode(e.Body); err != nil {
		return laterFormat(e.Pos, err)
	}
	newest := &c.newest[min(len(b.Key), 1)]
	for _, found := range screen.Claims(string(b.Text)) {
		c.list = append(c.list, claim{found.Value, c.versions, (*newest)[found.Slot]})
		set(newest, found.Slot, uint32(len(c.list)))
	}
	return nil
}

// contradiction finds a standing memory, trusted at least as much as the write, that says otherwise.
func (o *op) contradiction(sp *space, replaced node, trust entry.Trust, b *entry.Body) ([]api.Reason, error) {
	mode := o.policy.Mode(gate.CheckContradiction)
	if mode == policy.Off {
		return nil, nil
	}
	text := string(b.Text)
	for _, found := range screen.Claims(text) {
		if _, err := o.space(sp.id, wantClaims); err != nil {
			return nil, err
		}
		if other, ok := o.rival(sp, found, replaced, trust, len(b.Key) > 0); ok {
			id := other.ref().Memory()
			return []api.Reason{{
				Code: gate.CodeContradiction, Check: gate.CheckContradiction, With: id, Observed: mode == policy.Observe,
				Start: found.Start, End: found.End, Quote: gate.Quote(text, found.Start, found.End),
				Detail: fmt.Sprintf("it gives another value than memory %s; to correct that one, run `memvouch update %[1]s TEXT`", id),
			}}, nil
		}
	}
	return nil, nil
}

func (o *op) rival(sp *space, found screen.Claim, replaced node, trust entry.Trust, hasKey bool) (rival node, ok bool) {
	const enough = 16 // standing memories to compare with, which keeps the check flat in the size of the space
	c := sp.followers.claims
	chains := c.newest[:]
	if hasKey {
		chains = chains[:1]
	}
	for _, newest := range chains {
		for i, compared := newest[found.Slot], 0; i != 0 && compared < enough; i = c.list[i-1].next {
			other := node{sp, c.list[i-1].v}
			// Untrusted memories never stand in the way, or an attacker need only write first.
			if !other.live(o.now) || other.version().trust < max(trust, entry.Unattested) && other != replaced {
				continue
			}
			if other == replaced {
				return node{}, false // a correction of this very claim
			}
			compared++
			if !ok && c.list[i-1].value != found.Value {
				rival, ok = other, true
			}
		}
	}
	return rival, ok
}
