package memory

import (
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
)

// closure returns roots and all that step reaches from them, each once.
func closure(roots []node, step func(node) ([]node, error)) (all []node, err error) {
	seen := map[node]bool{}
	add := func(nodes []node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n] = true
				all = append(all, n)
			}
		}
	}
	add(roots)
	for i := 0; i < len(all); i++ {
		next, err := step(all[i])
		if err != nil {
			return nil, err
		}
		add(next)
	}
	return all, nil
}

func (o *op) nodes(refs []entry.Ref) (nodes []node, err error) {
	for _, ref := range refs {
		n, err := o.node(ref)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

// ancestors returns a version and its certain ancestors.
func (o *op) ancestors(n node) ([]node, error) {
	return closure([]node{n}, func(n node) ([]node, error) { return o.nodes(n.sp.parents[n.v]) })
}

// children returns the versions, in any space, that have n as a certain parent.
func (o *op) children(n node) ([]node, error) {
	elsewhere, ok := o.offspring[n.sp.id]
	if !ok {
		err := o.back(entry.Offspring.Stream(n.sp.id), false, func(_ *ledger.Entry, f *entry.Facts) (bool, error) {
			for _, parent := range f.Parents {
				set(&elsewhere, parent, append(elsewhere[parent], f.Version))
			}
			return true, nil
		})
		if err != nil {
			return nil, err
		}
		set(&o.offspring, n.sp.id, elsewhere)
	}
	children, err := o.nodes(elsewhere[n.ref()])
	for _, v := range n.sp.children[n.v] {
		children = append(children, node{n.sp, v})
	}
	return children, err
}

// exposure is when each session was first served one of a set of versions.
type exposure map[entry.ID]int64

// readsOf visits, newest first, the reads since the oldest of some versions was written.
func (o *op) readsOf(nodes []node, visit func(*space, *ledger.Entry, *entry.Facts)) error {
	oldest := map[*space]int64{}
	for _, n := range nodes {
		if at, ok := oldest[n.sp]; !ok || n.version().at.Pos < at {
			oldest[n.sp] = n.version().at.Pos
		}
	}
	for sp, since := range oldest {
		err := o.back(entry.Activity.Stream(sp.id), false, func(e *ledger.Entry, f *entry.Facts) (bool, error) {
			if e.Pos > since && e.Kind == entry.KindRead {
				visit(sp, e, f)
			}
			return e.Pos > since, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// possibleChildren returns what sessions wrote after they were served any of nodes.
func (o *op) possibleChildren(nodes []node) ([]entry.Ref, error) {
	among := map[entry.Ref]bool{}
	for _, n := range nodes {
		among[n.ref()] = true
	}
	reads := map[int64]bool{}
	first := exposure{}
	err := o.readsOf(nodes, func(_ *space, e *ledger.Entry, f *entry.Facts) {
		if !f.Session.IsZero() && slices.ContainsFunc(f.Served, func(c entry.Cite) bool { return among[c.Ref] }) {
			reads[e.Pos] = true
			if at, ok := first[f.Session]; !ok || e.Pos < at {
				first[f.Session] = e.Pos
			}
		}
	})
	var found []entry.Ref
	for id, since := range first {
		var later []entry.Ref // written since the session last started anew
		err = firstError(err, o.back(entry.Session.Stream(id), false, func(e *ledger.Entry, f *entry.Facts) (bool, error) {
			if e.Kind == entry.KindWrite && !among[f.Version] {
				later = append(later, f.Version)
			}
			if reads[e.Pos] {
				found, later = append(found, later...), nil
			}
			if f.Flags&entry.Fresh != 0 {
				later = nil
			}
			return e.Pos > since, nil
		}))
	}
	return found, err
}
