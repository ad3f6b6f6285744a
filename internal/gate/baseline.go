package gate

import (
	"slices"

	"github.com/memvouch/memvouch/internal/policy"
)

// Seeders is the set of principals whose queries fed one query class's baseline.
type Seeders map[string]bool

// Include reports whether writer, or a principal that policy counts as one party with it, seeded the baseline.
// The score of such a writer's memories means nothing, since the writer chose what the score calls normal.
func (s Seeders) Include(p *policy.Policy, writer string) bool {
	return s[writer] || slices.ContainsFunc(p.PartyOf(writer), func(member string) bool { return s[member] })
}
