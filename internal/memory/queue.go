package memory

import (
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/ledger"
)

// queue is the fold of the review stream. Its entries have no bodies, so listing cases loads no space.
type queue struct {
	tip      ledger.Tip
	open     map[entry.ID]*openCase
	byRef    map[entry.Ref][]*finding
	reported map[caseRef]bool // settled ones too
	ranking  ranking
}

type caseRef struct {
	id  entry.ID
	ref entry.Ref
}

type openCase struct {
	id       entry.ID
	findings []*finding // oldest first, settled ones among them
	count    int        // of the open ones
}

// A finding puts one version into one case.
type finding struct {
	in          *openCase
	ref         entry.Ref
	pos, time   int64
	write, read int64 // the entries that wrote the version and, if a read found it, that read it
	codes       []string
	settled     bool

	// Of the write.
	writer, session, source, seen, batch entry.ID
}

func (o *op) loadQueue() (*queue, error) {
	q := o.queue
	if q == nil {
		q = &queue{open: map[entry.ID]*openCase{}, byRef: map[entry.Ref][]*finding{}, reported: map[caseRef]bool{}}
	}
	o.queue = nil
	o.onAbort(func() { o.queue = nil })
	if err := o.scan(entry.Review.Stream(entry.ID{}), &q.tip, q.apply); err != nil {
		return nil, err
	}
	o.queue = q
	return q, nil
}

func (q *queue) apply(e *ledger.Entry, f *entry.Facts) error {
	if e.Kind == entry.KindFinding {
		c := q.open[f.Case]
		if c == nil {
			c = &openCase{id: f.Case}
			q.open[f.Case] = c
		}
		found := &finding{
			in: c, ref: f.Version, pos: e.Pos, time: e.Time, codes: f.Codes,
			writer: f.Key, session: f.Session, source: f.Source, seen: f.Seen, batch: f.Import,
		}
		if found.write = f.Cites[0]; len(f.Cites) > 1 {
			found.read = f.Cites[1]
		}
		c.findings, c.count = append(c.findings, found), c.count+1
		q.byRef[f.Version] = append(q.byRef[f.Version], found)
		q.reported[caseRef{f.Case, f.Version}] = true
		return nil
	}
	for _, ref := range f.Targets {
		for _, found := range q.byRef[ref] {
			found.settled = true
			if found.in.count--; found.in.count == 0 {
				delete(q.open, found.in.id)
			}
		}
		delete(q.byRef, ref)
	}
	return nil
}

// caseOf groups a quarantined write with others of the same cause.
func (o *op) caseOf(f *entry.Facts) entry.ID {
	cause := string(f.Principal[:])
	switch {
	case !f.Import.IsZero():
		cause += "import" + string(f.Import[:])
	case !f.Source.IsZero():
		cause += "source" + string(f.Source[:])
	case !f.Seen.IsZero() && f.SessionTrust == entry.Untrusted:
		cause += "source" + string(f.Seen[:])
	case f.Flags&(entry.Named|entry.Bound) != 0:
		cause += "session" + string(f.Session[:])
	default:
		cause += "code" + f.Codes[0]
	}
	return o.id("case", cause)
}

// report puts a version into a case. write is the header of its entry.
func (o *op) report(id entry.ID, n node, write *entry.Facts, codes []string) error {
	_, err := o.append(entry.KindFinding, findingFacts(id, n, write, codes), nil, entry.Review.Stream(entry.ID{}))
	return err
}

func findingFacts(id entry.ID, n node, write *entry.Facts, codes []string) *entry.Facts {
	return &entry.Facts{
		Case: id, Version: n.ref(), Codes: codes, Cites: []int64{n.version().at.Pos},
		Key: write.Principal, Session: write.Session, Source: write.Source, Seen: write.Seen, Import: write.Import,
	}
}

// settle closes the open findings about some versions.
func (o *op) settle(nodes []node) error {
	q, err := o.loadQueue()
	if err != nil {
		return err
	}
	var f entry.Facts
	for _, n := range nodes {
		if ref := n.ref(); len(q.byRef[ref]) > 0 {
			f.Targets = append(f.Targets, ref)
		}
	}
	if len(f.Targets) > 0 {
		_, err = o.append(entry.KindSettle, &f, nil, entry.Review.Stream(entry.ID{}))
	}
	return err
}

// visible returns the open findings of a case that keep passes.
func (c *openCase) visible(keep func(*finding) bool) []*finding {
	return slices.DeleteFunc(slices.Clone(c.findings), func(f *finding) bool { return f.settled || !keep(f) })
}
