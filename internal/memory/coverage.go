package memory

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

const (
	coverageDays    = 7
	coverageEntries = 20_000 // the count holds the write lock
)

// Coverage counts the agents' recent writes from their headers. Only an operator is told of other principals'.
func (s *Store) Coverage(ctx context.Context, c api.Caller, _ api.None) (*api.Coverage, error) {
	return do(ctx, s, call{Caller: c, op: "coverage", needs: gate.MayRead}, func(o *op) (*api.Coverage, error) {
		names, err := o.scope("", true)
		if err != nil {
			return nil, err
		}
		since, left := o.now-(coverageDays*24*time.Hour).Microseconds(), coverageEntries
		counts := map[string]api.AgentCoverage{}
		count := func(e *ledger.Entry, f *entry.Facts) (bool, error) {
			if left--; e.Time < since {
				return false, nil
			}
			if e.Kind == entry.KindWrite && f.Role == entry.Agent && (f.Principal == o.who.id || o.who.may(gate.MayGovern)) {
				name := o.control.nameOf(f.Principal)
				n := counts[name]
				if n.Name, n.Writes = name, n.Writes+1; f.Flags&entry.Bound != 0 {
					n.Bound++
				}
				counts[name] = n
			}
			return left > 0, nil
		}
		for ; len(names) > 0 && left > 0; names = names[1:] {
			if err := o.back(entry.Memories.Stream(o.id("space", string(names[0]))), false, count); err != nil {
				return nil, err
			}
		}
		out := &api.Coverage{Days: coverageDays, Agents: []api.AgentCoverage{}, Cut: left <= 0}
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			out.Agents = append(out.Agents, counts[name])
		}
		return out, nil
	})
}
