package memory

import (
	"testing"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
)

func TestAFloodOfClaimsIsWalkedOnce(t *testing.T) {
	const flood = 1000
	c, looks, standing := new(claims), 0, uint32(1)
	stands := func(v uint32) bool { looks++; return v == standing }
	for v := uint32(1); v <= flood; v++ {
		c.list = append(c.list, claim{v: v, next: v - 1})
		if got := c.standing(v, entry.Trusted, stands); got != standing {
			t.Fatalf("from %d: got claim %d, want %d", v, got, standing)
		}
	}
	if looks > 3*flood {
		t.Fatalf("looked at %d claims for %d writes", looks, flood)
	}

	standing = flood / 2
	if err := c.follow(nil, nil, &ledger.Entry{Header: entry.Header{Kind: entry.KindRuling}}, nil); err != nil {
		t.Fatal(err)
	}
	if got := c.standing(flood, entry.Trusted, stands); got != standing {
		t.Fatalf("after a ruling: got claim %d, want %d", got, standing)
	}
}
