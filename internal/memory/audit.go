package memory

import (
	"errors"
	"slices"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
)

// note keeps a judgement, which may be nil, for the read's entry.
func (r *reading) note(j *judgement) {
	if j != nil {
		r.judgements = append(r.judgements, j)
	}
}

// stampGate puts the read's class, and the codes of all that was found, into its entry.
func (r *reading) stampGate() {
	defer r.timed(r.stopwatch())
	if r.classify(); r.class != "" {
		r.facts.Class = r.classID(r.class)
	}
	var found gate.Grounds
	for _, j := range r.judgements {
		found |= j.Found
	}
	r.facts.Codes = found.Codes()
}

func (o *op) classID(class string) entry.ID {
	id, ok := o.control.classIDs[class]
	if !ok {
		id = o.id("query class", class)
		set(&o.control.classIDs, class, id)
	}
	return id
}

// audit puts what a read found into cases, in the same commit: one case for each ground, writer and class,
// which lists each write once.
func (r *reading) audit(read int64) error {
	defer r.timed(r.stopwatch())
	for _, j := range r.judgements {
		audited := j.Found.Audited()
		if j.node.is(confirmed) {
			audited &^= gate.NoncanonicalWriter | gate.WriteBurst // a reviewer has seen this write
		}
		for ground, code := range audited.All() {
			class := j.recordClass
			if ground == gate.BaselineSeeded {
				class = j.queryClass
			}
			if err := r.reportOnce(j, code, class, read); err != nil {
				return err
			}
		}
	}
	return nil
}

// An audited is one finding that is known to be in the log.
type audited struct {
	v           uint32
	code, class string
}

func (r *reading) reportOnce(j *judgement, code, class string, read int64) error {
	n, known := j.node, audited{j.node.v, code, class}
	if n.sp.audited[known] {
		return nil
	}
	set(&n.sp.audited, known, true) // dropped with the space if the commit fails
	id := r.readCase(j.write.Principal, code, class)
	// A damaged queue must not fail reads. It cannot say what it holds, so the finding is logged again.
	if q, err := r.loadQueue(); err != nil && !errors.Is(err, fault.Integrity) || err == nil && q.reported[caseRef{id, n.ref()}] {
		return err
	}
	f := findingFacts(id, n, j.write, []string{code})
	f.Cites, f.Class = append(f.Cites, read), r.facts.Class
	_, err := r.append(entry.KindFinding, f, nil, entry.Review.Stream(entry.ID{}))
	return err
}

// explainFinding adds what the read gate has against a version to what a reviewer is shown.
func (o *op) explainFinding(n node, f *finding, out *api.Finding) error {
	out.Write, out.Read = n.version().at.Pos, f.read
	q, err := o.loadQueue()
	if err != nil {
		return err
	}
	var open gate.Grounds
	for _, other := range q.byRef[n.ref()] {
		if other.read != 0 {
			open |= gate.GroundsOf(other.codes)
		}
	}
	if open == 0 {
		return nil
	}
	rec, err := o.read(n)
	if err != nil {
		return err
	}
	j := &judgement{node: n}
	facts, err := o.writeFacts(j, rec, false)
	if err != nil {
		return err
	}
	j.queryClass = o.caseClass(q, n)
	standing := gate.JudgeRead(o.policy, facts).Found | gate.BaselineSeeded
	for ground, code := range open.All() {
		detail := "it was found on a read, and no longer holds"
		if standing&ground != 0 {
			detail = o.cause(j, ground)
		}
		if ground == gate.Contradicted && j.other != nil {
			detail += ": " + gate.Quote(j.other.value, 0, len(j.other.value))
		}
		out.Memory.Reasons = append(out.Memory.Reasons, api.Reason{Code: code, Detail: detail})
	}
	out.Unusual = open.Unusual()
	return nil
}

// caseClass recovers the name of the query class that one of a version's cases is about.
func (o *op) caseClass(q *queue, n node) string {
	writer := n.author().principal
	for _, class := range o.policy.QueryClasses {
		id := o.readCase(writer, gate.BaselineSeeded.Codes()[0], class.Name)
		if slices.ContainsFunc(q.byRef[n.ref()], func(f *finding) bool { return f.in.id == id }) {
			return class.Name
		}
	}
	return "(no longer declared)"
}

func (o *op) readCase(writer entry.ID, code, class string) entry.ID {
	return o.id("case", string(writer[:])+code+" "+class)
}
