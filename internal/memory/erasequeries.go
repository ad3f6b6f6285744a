package memory

import (
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
)

// plain makes a text and a query for it compare equal.
func plain(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// askedStream links searches by their words, so that erasure finds a text that was asked for in another space
// without reading every search. The streams are few, since each takes room in the directory.
func (o *op) askedStream(query string) entry.Stream {
	id := o.id("query", plain(query))
	return entry.Asked.Stream(entry.ID{id[0]})
}

// eraseQueries drops the requests that found a doomed version, that hold its text in its own space,
// or that are its text in any space.
func (e *erasing) eraseQueries(bySpace map[*space][]node) error {
	drops := map[entry.Stream][]int64{}
	everywhere := map[entry.Stream]map[string]bool{}
	for sp, nodes := range bySpace {
		texts, err := e.textsOf(nodes)
		if err != nil {
			return err
		}
		for _, text := range texts {
			stream := e.askedStream(text)
			asked := everywhere[stream]
			set(&asked, text, true)
			everywhere[stream] = asked
		}
		stream := entry.Activity.Stream(sp.id)
		if drops[stream], err = e.queriesIn(sp, nodes, texts); err != nil {
			return err
		}
	}
	for stream, texts := range everywhere {
		err := e.back(stream, true, func(read *ledger.Entry, _ *entry.Facts) (bool, error) {
			query, err := queryOf(read)
			if home := read.Links[0].Stream; texts[query] {
				drops[home] = append(drops[home], read.Pos)
			}
			return true, err
		})
		if err != nil {
			return err
		}
	}
	for stream, positions := range drops {
		slices.Sort(positions)
		positions = slices.Compact(positions)
		e.out.Queries += len(positions)
		if err := e.drop(stream, new(entry.Facts), positions); err != nil {
			return err
		}
	}
	return nil
}

func (e *erasing) textsOf(nodes []node) (texts []string, err error) {
	for _, n := range nodes {
		if n.is(payload) || n.version().action == entry.Delete {
			continue
		}
		r, err := e.read(n)
		if err != nil {
			return nil, err
		}
		if len(r.Content()) <= MaxQuery {
			texts = append(texts, plain(string(r.Content())))
		}
	}
	return texts, nil
}

func queryOf(read *ledger.Entry) (string, error) {
	if len(read.Body) == 0 {
		return "", nil
	}
	var q api.Query
	err := decodeJSON(read, &q)
	return plain(q.Query), err
}

func (e *erasing) queriesIn(sp *space, nodes []node, texts []string) (drops []int64, err error) {
	among := map[entry.Local]bool{}
	for _, n := range nodes {
		among[n.memory().local] = true
	}
	found := func(c entry.Cite) bool { return among[c.Local] }
	err = e.scan(entry.Activity.Stream(sp.id), new(ledger.Tip), func(read *ledger.Entry, f *entry.Facts) error {
		if len(read.Body) == 0 {
			return nil
		}
		query, err := queryOf(read)
		if sp == e.whole || slices.ContainsFunc(f.Served, found) || slices.ContainsFunc(f.Withheld, found) ||
			slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(query, text) }) {
			drops = append(drops, read.Pos)
		}
		return err
	})
	return drops, err
}
