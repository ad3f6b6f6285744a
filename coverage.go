package memvouch

import (
	"context"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

type (
	// Coverage says how many of the agents' recent writes a hook or an adapter bound to a session.
	Coverage = api.Coverage
	// AgentCoverage counts one agent's writes.
	AgentCoverage = api.AgentCoverage
)

// Coverage counts the agents' recent writes, and those of them that were bound.
func (s *Store) Coverage(ctx context.Context) (*Coverage, error) {
	return call(ctx, s, "coverage", (*memory.Store).Coverage, api.None{})
}
