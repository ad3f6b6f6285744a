package memory

import (
	"context"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

// A period is a range of time in microseconds, without its end. Zero leaves a side open.
type period struct{ since, until int64 }

func periodOf(since, until time.Time) (period, error) {
	p := period{microsOf(since), microsOf(until)}
	if p.since != 0 && p.until != 0 && p.until <= p.since {
		return p, fault.New(fault.Invalid, "the time range ends before it begins; give an earlier since or a later until")
	}
	return p, nil
}

func (p period) has(t int64) bool { return t >= p.since && (p.until == 0 || t < p.until) }

// positions returns the entries of a period, as [from, to). Time never decreases along the log.
func (p period) positions(view *ledger.View) (from, to int64, err error) {
	first := func(t int64) int64 {
		return int64(sort.Search(int(view.Size()), func(i int) (reached bool) {
			err = firstError(err, view.Range(int64(i), int64(i)+1, func(e *ledger.Entry) error {
				reached = e.Time >= t
				return nil
			}))
			return reached
		}))
	}
	if to = view.Size(); p.until != 0 {
		to = first(p.until)
	}
	if p.since != 0 {
		from = first(p.since)
	}
	return from, to, err
}

// A selector finds the writes that a rollback names.
type selector struct {
	ids                     []string
	source, session, writer entry.ID
	period
	space api.Space
	by    []string

	next    int64             // the first entry not yet looked at
	exposed map[entry.ID]bool // the sessions that have the source at hand
	matches []entry.Ref
}

func (s *Store) selector(in *api.Rollback) (*selector, error) {
	sel := &selector{ids: in.IDs}
	var badPeriod, badSpace error
	sel.period, badPeriod = periodOf(in.Since, in.Until)
	sel.space, badSpace = prefixName(in.Space)
	err := firstError(badPeriod, badSpace, checkCount("ids", len(in.IDs)),
		checkText("source", in.Source, MaxSource), checkText("session", in.Session, MaxName), checkText("writer", in.Writer, MaxName))
	if err != nil {
		return nil, err
	}
	named := func(word, purpose, name string) (id entry.ID) {
		if name != "" {
			id, sel.by = s.id(purpose, name), append(sel.by, word)
		}
		return id
	}
	sel.source, sel.session, sel.writer = named("source", "source", in.Source), named("session", "session", in.Session), named("writer", "principal", in.Writer)
	if sel.period != (period{}) {
		sel.by = append(sel.by, "time")
	}
	switch {
	case (len(in.IDs) == 0) == (len(sel.by) == 0):
		return nil, fault.New(fault.Invalid, "a rollback names memories, or else a source, a session, a writer or a time range; give one of the two")
	case len(in.IDs) > 0:
		sel.by = []string{"memory"}
	case sel.space != "":
		sel.by = append(sel.by, "space")
	}
	return sel, nil
}

// scansLog reports whether no stream holds the selection, so that it takes a pass over the log's headers.
func (sel *selector) scansLog() bool {
	return len(sel.ids) == 0 && (sel.session.IsZero() || !sel.source.IsZero())
}

// scanAhead makes that pass without the write lock, once the caller is known to be allowed.
func (sel *selector) scanAhead(ctx context.Context, s *Store, c call) error {
	if c.quiet = true; !sel.scansLog() {
		return nil
	}
	if _, err := do(ctx, s, c, func(*op) (*api.None, error) { return nil, nil }); err != nil {
		return err
	}
	return s.log.View(ctx, func(view *ledger.View) error {
		from, to, err := sel.positions(view)
		if sel.source.IsZero() { // a source may have been seen before the period
			sel.next = from
		}
		return firstError(err, sel.scan(view, to))
	})
}

func (sel *selector) scan(view *ledger.View, to int64) error {
	var f entry.Facts
	err := view.Range(sel.next, to, func(e *ledger.Entry) error {
		if e.Kind != entry.KindWrite && e.Kind != entry.KindSaw {
			return nil
		}
		if err := f.Decode(e.Facts); err != nil {
			return laterFormat(e.Pos, err)
		}
		sel.visit(e, &f)
		return nil
	})
	sel.next = to
	return err
}

func (sel *selector) visit(e *ledger.Entry, f *entry.Facts) {
	saw := sel.exposed[f.Session]
	if e.Kind == entry.KindSaw && !sel.source.IsZero() && !saw {
		for _, link := range e.Links {
			subject, other := link.Stream.About()
			if f.Source == sel.source || subject == entry.Heirs && sel.exposed[other] {
				set(&sel.exposed, f.Session, true)
			}
		}
	}
	ownWords := gate.Writer{Role: f.Role, Origin: f.Origin, Imported: !f.Import.IsZero(), Named: f.Flags&entry.Named != 0, Bound: f.Flags&entry.Bound != 0}.OwnWords()
	if e.Kind == entry.KindWrite && sel.has(e.Time) &&
		(sel.source.IsZero() || f.Source == sel.source || saw && !ownWords) &&
		(sel.session.IsZero() || f.Session == sel.session) && (sel.writer.IsZero() || f.Principal == sel.writer) {
		sel.matches = append(sel.matches, f.Version)
	}
}

// selected returns the versions that match as of now. It works on a copy, since an operation may run again.
func (sel selector) selected(o *op) (roots []node, err error) {
	for _, id := range sel.ids {
		n, err := o.byID(id)
		if err != nil {
			return nil, err
		}
		if ref, _ := entry.ParseRef(id); ref.Version == 0 {
			n.v = n.memory().latest
		}
		if n.is(withdrawn) {
			return nil, fault.New(fault.Conflict, "%s was already rolled back; see `memvouch history %s`, and name an earlier version as ID@VERSION", n.ref(), n.ref().Memory())
		}
		roots = append(roots, n)
	}
	sel.matches, sel.exposed = slices.Clip(sel.matches), maps.Clone(sel.exposed)
	switch {
	case len(sel.ids) > 0:
		return roots, nil
	case sel.scansLog():
		var to int64
		if _, to, err = sel.positions(o.view); err == nil {
			err = sel.scan(o.view, to)
		}
	default:
		err = o.back(entry.Session.Stream(sel.session), false, func(e *ledger.Entry, f *entry.Facts) (bool, error) {
			sel.visit(e, f)
			return e.Time >= sel.since, nil
		})
		slices.Reverse(sel.matches)
	}
	if err != nil {
		return nil, err
	}
	if roots, err = o.nodes(sel.matches); err != nil {
		return nil, err
	}
	roots = slices.DeleteFunc(roots, func(n node) bool { return n.gone() || !n.sp.name.Within(sel.space) })
	if len(roots) == 0 {
		return nil, fault.New(fault.NotFound, "no write matches that is not already rolled back or erased; see `memvouch log --kind write`")
	}
	return roots, nil
}

func (n node) gone() bool { return n.is(withdrawn) || n.erased() }
