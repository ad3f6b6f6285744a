package memory

import (
	"cmp"
	"fmt"
	"slices"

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
	epoch  uint32 // counts the rulings and erasures, since only those bring a version back
}

type claim struct {
	slot, value uint64
	v, next     uint32
	// past leads beyond the claims that do not stand against an unattested or a trusted write. It holds for one epoch.
	past  [2]uint32
	epoch [2]uint32
}

func (c *claims) tip() *ledger.Tip { return &c.at }
func (c *claims) bytes() int       { return 64 * len(c.list) }

func (c *claims) follow(_ *op, _ *space, e *ledger.Entry, f *entry.Facts) error {
	if e.Kind == entry.KindRuling || e.Kind == entry.KindErase {
		c.epoch++
	}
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
		c.list = append(c.list, claim{slot: found.Slot, value: found.Value, v: c.versions, next: (*newest)[found.Slot]})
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

func (o *op) rival(sp *space, found screen.Claim, replaced node, trust entry.Trust, hasKey bool) (node, bool) {
	const enough = 16 // standing memories to compare with, which keeps the check flat in the size of the space
	c := sp.followers.claims
	chains := c.newest[:]
	if hasKey {
		chains = chains[:1]
	}
	if !hasKey && replaced.v != 0 && replaced.live(o.now) && c.makes(replaced.v, found.Slot) {
		return node{}, false // a correction of this very claim
	}
	// Untrusted memories never stand in the way, or an attacker need only write first.
	trust = max(trust, entry.Unattested)
	stands := func(v uint32) bool { n := (node{sp, v}); return n.live(o.now) && n.version().trust >= trust }
	for _, newest := range chains {
		i := newest[found.Slot]
		for range enough {
			if i = c.standing(i, trust, stands); i == 0 {
				break
			}
			other := &c.list[i-1]
			if other.value != found.Value {
				return node{sp, other.v}, true
			}
			i = other.next
		}
	}
	return node{}, false
}

func (c *claims) makes(v uint32, slot uint64) bool {
	i, _ := slices.BinarySearchFunc(c.list, v, func(other claim, v uint32) int { return cmp.Compare(other.v, v) })
	for ; i < len(c.list) && c.list[i].v == v; i++ {
		if c.list[i].slot == slot {
			return true
		}
	}
	return false
}

// standing returns the first claim of a chain that stands, and notes the way there, so that a flood is walked only once.
func (c *claims) standing(from uint32, trust entry.Trust, stands func(v uint32) bool) uint32 {
	level, epoch := trust-entry.Unattested, c.epoch+1
	var passed []*claim
	for from != 0 && !stands(c.list[from-1].v) {
		at := &c.list[from-1]
		if passed, from = append(passed, at), at.next; at.epoch[level] == epoch {
			from = at.past[level]
		}
	}
	for _, at := range passed {
		at.past[level], at.epoch[level] = from, epoch
	}
	return from
}
