package memory

import (
	"context"
	"maps"
	"slices"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

// rerunTurn is how many queries a rerun repeats before it lets other callers have the write lock.
const rerunTurn = 50

// Rerun opens the store afresh, repeats the recorded queries that had served or withheld what a rollback withdrew,
// asks for each version by id, and logs whether any came back.
func (s *Store) Rerun(ctx context.Context, c api.Caller, in api.RollbackID) (*api.Rerun, error) {
	asked := call{Caller: c, op: "rerun", needs: gate.MayGovern, quiet: true}
	past, err := do(ctx, s, asked, func(o *op) (*pastRollback, error) { return o.standingRollback(in.ID) })
	if err != nil {
		return nil, err
	}
	cold, err := Open(ctx, s.config)
	if err != nil {
		return nil, err
	}
	defer cold.Close()

	r := &rerun{
		past: past, withdrawn: map[entry.Ref]bool{}, contents: map[entry.ID]bool{},
		queries: map[string]api.Query{}, returned: map[entry.Ref]bool{}, copies: map[string]bool{},
	}
	for _, step := range []func(*op) (*api.None, error){r.findQueries, r.lookUp} {
		if _, err := do(ctx, cold, asked, step); err != nil {
			return nil, err
		}
	}
	for turn := range slices.Chunk(slices.Sorted(maps.Keys(r.queries)), rerunTurn) {
		var queries []*query
		for _, request := range turn {
			q, err := s.checkQuery(r.queries[request])
			if err == nil {
				err = s.embedQuery(ctx, c, q)
			}
			if err != nil {
				return nil, err
			}
			queries = append(queries, q)
		}
		if _, err := do(ctx, cold, asked, func(o *op) (*api.None, error) { return nil, r.repeat(o, queries) }); err != nil {
			return nil, err
		}
	}
	return do(ctx, cold, asked, r.conclude)
}

// A rerun only ever adds to sets, so an operation that runs twice does it no harm.
type rerun struct {
	past      *pastRollback
	withdrawn map[entry.Ref]bool
	searched  map[entry.ID]bool // by space
	contents  map[entry.ID]bool
	queries   map[string]api.Query // by recorded request
	returned  map[entry.Ref]bool
	copies    map[string]bool
}

// findQueries comes before any space is loaded, so that one with queries is loaded once, with its index.
func (r *rerun) findQueries(o *op) (*api.None, error) {
	searched := map[entry.ID]bool{}
	for _, c := range r.past.facts.Withheld {
		r.withdrawn[c.Ref], searched[c.Space] = true, false
	}
	cited := func(c entry.Cite) bool { return r.withdrawn[c.Ref] }
	for id := range searched {
		err := o.back(entry.Activity.Stream(id), true, func(e *ledger.Entry, f *entry.Facts) (bool, error) {
			if e.Kind == entry.KindRead && f.Op == "recall" && len(e.Body) > 0 && (slices.ContainsFunc(f.Served, cited) || slices.ContainsFunc(f.Withheld, cited)) {
				var q api.Query
				if err := decodeJSON(e, &q); err != nil {
					return false, err
				}
				r.queries[string(e.Body)], searched[id] = q, true
			}
			return e.Pos > r.past.facts.Withheld[0].Pos, nil
		})
		if err != nil {
			return nil, err
		}
	}
	r.searched = searched
	return nil, nil
}

// lookUp puts each withdrawn version through the gates, as a read by id or a list would.
func (r *rerun) lookUp(o *op) (*api.None, error) {
	for id, searched := range r.searched {
		if searched {
			if _, err := o.space(id, wantIndex); err != nil {
				return nil, err
			}
		}
	}
	nodes, err := o.withdrawnBy(r.past)
	if err != nil {
		return nil, err
	}
	for _, n := range slices.DeleteFunc(nodes, func(n node) bool { return n.erased() }) {
		v, err := o.beginRead(n.sp, false).consider(n)
		if err != nil {
			return nil, err
		}
		if !v.memory.Withheld {
			r.returned[n.ref()] = true
		}
		content, err := o.contentID(n)
		if err != nil {
			return nil, err
		}
		r.contents[content] = true
	}
	return nil, nil
}

func (o *op) contentID(n node) (entry.ID, error) {
	rec, err := o.read(n)
	if err != nil {
		return entry.ID{}, err
	}
	return o.id("rerun", string(rec.Content())), nil
}

// repeat runs queries along the ordinary path. What they only count as untrusted is theirs for the asking, so it is found too.
func (r *rerun) repeat(o *op, queries []*query) error {
	found := map[entry.Ref]bool{}
	o.rehearse = func(read *reading) {
		for _, c := range slices.Concat(read.facts.Served, read.facts.Withheld) {
			if c.Code == "" || c.Code == string(api.Untrusted) {
				found[c.Ref] = true
			}
		}
	}
	for _, q := range queries {
		if _, err := o.recall(q); err != nil {
			return err
		}
	}
	nodes, err := o.nodes(slices.Collect(maps.Keys(found)))
	if err != nil {
		return err
	}
	for _, n := range nodes {
		content, err := o.contentID(n)
		switch ver := n.version(); {
		case err != nil:
			return err
		case r.withdrawn[n.ref()], r.contents[content] && ver.at.Pos > r.past.pos && ver.trust < entry.Trusted:
			r.returned[n.ref()] = true
		case r.contents[content]:
			r.copies[n.ref().String()] = true
		}
	}
	return nil
}

func (r *rerun) conclude(o *op) (*api.Rerun, error) {
	if _, err := o.standingRollback(r.past.ID); err != nil {
		return nil, err
	}
	out := &api.Rerun{
		Rollback: r.past.ID, At: timeOf(o.now), Absent: len(r.returned) == 0, Queries: len(r.queries), Lookups: len(r.withdrawn),
		Returned: []string{}, Copies: slices.AppendSeq([]string{}, maps.Keys(r.copies)),
	}
	f := entry.Facts{Rollback: r.past.facts.Rollback, Outcome: string(out.State())}
	for ref := range r.returned {
		out.Returned, f.Targets = append(out.Returned, ref.String()), append(f.Targets, ref)
	}
	slices.Sort(out.Returned)
	slices.Sort(out.Copies)
	_, err := o.append(entry.KindRerun, &f, encodeJSON(out), rollbackStream)
	return out, err
}
