package memory

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

// Erase removes memories for good, with their certain descendants and the queries that found them.
func (s *Store) Erase(ctx context.Context, c api.Caller, in api.Erasure) (*api.ErasureReport, error) {
	if (len(in.IDs) == 0) == (in.Space == "") {
		return nil, fault.New(fault.Invalid, "an erasure names memories or one space; give exactly one of the two")
	}
	if err := checkCount("ids", len(in.IDs)); err != nil {
		return nil, err
	}
	return do(ctx, s, call{Caller: c, op: "erase", needs: gate.MayErase}, func(o *op) (*api.ErasureReport, error) {
		e := &erasing{op: o, out: api.ErasureReport{Possible: []string{}}}
		roots, err := e.roots(in)
		if err != nil {
			return nil, err
		}
		return &e.out, e.erase(roots)
	})
}

type erasing struct {
	*op
	whole *space // the space that goes with all it holds, if any
	out   api.ErasureReport
}

func (e *erasing) roots(in api.Erasure) (roots []node, err error) {
	for _, id := range in.IDs {
		n, err := e.byID(id)
		if err != nil {
			return nil, err
		}
		roots = append(roots, n)
	}
	if in.Space != "" {
		if e.whole, err = e.spaceNamed(in.Space, 0); err != nil {
			return nil, err
		}
		for v := 1; v < len(e.whole.versions); v++ {
			roots = append(roots, node{e.whole, uint32(v)})
		}
	}
	return roots, nil
}

func (e *erasing) erase(roots []node) error {
	doomed, err := e.spread(roots)
	if err != nil {
		return err
	}
	if err := e.listPossible(doomed); err != nil {
		return err
	}
	bySpace := map[*space][]node{}
	if e.whole != nil {
		bySpace[e.whole] = nil
	}
	for _, n := range doomed {
		bySpace[n.sp] = append(bySpace[n.sp], n)
	}
	for sp, nodes := range bySpace {
		if err := firstError(e.eraseQueries(sp, nodes), e.settle(nodes)); err != nil {
			return err
		}
		if err := e.eraseBodies(sp, nodes); err != nil {
			return err
		}
	}
	return nil
}

// spread adds every version of each memory, and the certain descendants within the caller's grants.
func (e *erasing) spread(roots []node) ([]node, error) {
	outside := map[*memory]bool{}
	all, err := closure(roots, func(n node) ([]node, error) {
		children, err := e.children(n)
		next := []node{{n.sp, n.memory().latest}}
		if prev := n.version().prev; prev != 0 {
			next = append(next, node{n.sp, prev})
		}
		for _, child := range children {
			if child.memory().erased || e.who.granted(child.sp.name) {
				next = append(next, child)
			} else {
				outside[child.memory()] = true
			}
		}
		return next, err
	})
	e.out.Outside = len(outside)
	return slices.DeleteFunc(all, func(n node) bool { return n.memory().erased }), err
}

func (e *erasing) listPossible(doomed []node) error {
	refs, err := e.possibleChildren(doomed)
	if err != nil {
		return err
	}
	possible, err := e.nodes(refs)
	for _, n := range possible {
		if !n.memory().erased && e.who.granted(n.sp.name) {
			e.out.Possible = append(e.out.Possible, n.ref().Memory())
		}
	}
	slices.Sort(e.out.Possible)
	e.out.Possible = slices.Compact(e.out.Possible)
	return err
}

// eraseQueries drops the requests that found any of nodes, or that hold the text of one.
func (e *erasing) eraseQueries(sp *space, nodes []node) error {
	among := map[entry.Local]bool{}
	var texts [][]byte
	for _, n := range nodes {
		among[n.memory().local] = true
		if sp == e.whole || n.is(payload) {
			continue
		}
		r, err := e.read(n)
		if err != nil {
			return err
		}
		if content := strings.TrimSpace(string(r.Content())); content != "" {
			texts = append(texts, bytes.ToLower(bytes.Trim(encodeJSON(content), `"`)))
		}
	}
	found := func(c entry.Cite) bool { return among[c.Local] }
	var drops []int64
	err := e.scan(entry.Activity.Stream(sp.id), new(ledger.Tip), func(read *ledger.Entry, f *entry.Facts) error {
		if len(read.Body) == 0 {
			return nil
		}
		request := bytes.ToLower(read.Body)
		if sp == e.whole || slices.ContainsFunc(f.Served, found) || slices.ContainsFunc(f.Withheld, found) ||
			slices.ContainsFunc(texts, func(text []byte) bool { return bytes.Contains(request, text) }) {
			drops = append(drops, read.Pos)
		}
		return nil
	})
	e.out.Queries += len(drops)
	return firstError(err, e.drop(entry.Activity.Stream(sp.id), new(entry.Facts), drops))
}

func (e *erasing) drop(stream entry.Stream, f *entry.Facts, drops []int64) error {
	if len(drops) == 0 {
		return nil
	}
	_, err := e.appendDraft(f, ledger.Draft{Kind: entry.KindErase, Streams: []entry.Stream{stream}, Drops: drops})
	return err
}

func (e *erasing) eraseBodies(sp *space, nodes []node) error {
	var f entry.Facts
	var drops []int64
	gone := map[uint32]bool{}
	for _, n := range nodes {
		drops = append(drops, n.version().at.Pos)
		if m := n.version().memory; !gone[m] {
			gone[m] = true
			f.Targets = append(f.Targets, entry.Ref{Local: n.memory().local, Space: sp.id})
		}
	}
	e.out.Erased += len(gone)
	for _, key := range slices.Collect(maps.Keys(sp.statements)) {
		if sp == e.whole || gone[sp.byKey[key]] {
			for _, s := range sp.statements[key] {
				drops = append(drops, s.at.Pos)
			}
		}
	}
	if sp == e.whole && sp.name != "" {
		drops = append(drops, sp.namedAt)
		if err := e.drop(entry.Catalogue.Stream(entry.ID{}), &entry.Facts{Space: sp.id}, []int64{sp.listedAt}); err != nil {
			return err
		}
	}
	if len(drops) == 0 {
		return nil
	}
	slices.Sort(drops)
	_, err := e.appendTo(sp, &f, ledger.Draft{Kind: entry.KindErase, Drops: drops})
	sp.followers.index = nil // its dictionary still has the words
	return err
}
