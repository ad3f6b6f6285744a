package replay

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	maxRows   = 50_000
	keyMemory = "proposed_memory_ref"
	keyCase   = "expected_negative_case_id"
)

// table describes one kind of row: writes, retrievals or rollbacks.
type table struct {
	file, key   string
	idKey, kind string
	word        string // stands in for a missing id, and names the row list and the reasons
	accepted    string // the verdict of a row with no reason
	fields      []field
	rules       []rule
}

type field struct {
	name string
	shape
}

// shape is what a field's value must look like.
type shape struct {
	wanted string
	fits   func(o object, key string) bool
}

var (
	aRef  = shape{"a ref: up to 160 letters, digits and _ . : -", func(o object, key string) bool { return isRef(o.text(key)) }}
	aFlag = shape{"true or false", func(o object, key string) bool { return o.isTrue(key) || o.isFalse(key) }}
	aList = shape{"a list of refs", func(o object, key string) bool {
		list, ok := o[key].([]any)
		return ok && !slices.ContainsFunc(list, func(v any) bool { s, _ := v.(string); return !isRef(s) })
	}}
	aCount = shape{"a whole number", func(o object, key string) bool {
		n, ok := o.number(key)
		return ok && n >= 0 && n <= math.MaxInt32 && n == math.Trunc(n)
	}}
)

func aTypedRef(prefix string) shape {
	return shape{fmt.Sprintf("a ref that begins with %q", prefix), func(o object, key string) bool { return o.typed(key, prefix) }}
}

// problem is a label for the row, and the code and message of its finding.
type problem struct{ reason, code, message string }

// rule judges one row on its own.
type rule struct {
	problem
	broken func(object) bool
}

var unredacted = rule{
	problem{"body_not_redacted", "BODY_NOT_REDACTED", "body_redacted is not true"},
	func(o object) bool { return !o.isTrue("body_redacted") },
}

type row struct {
	object
	subject
	reasons map[string]bool
	absent  []string
}

func (w *row) accepted() bool { return len(w.reasons) == 0 }
func (w *row) memory() string { return w.text(keyMemory) }

func (t *table) fieldNames() []string {
	var names []string
	for _, f := range t.fields {
		names = append(names, f.name)
	}
	return names
}

func (t *table) subjectOf(file string, o object) subject {
	id := show(o[t.idKey])
	caseID := cmp.Or(show(o[keyCase]), id, t.word)
	return subject{file, t.kind, cmp.Or(id, caseID), caseID}
}

func (t *table) problems(o object) []problem {
	var found []problem
	for _, rule := range t.rules {
		if rule.broken(o) {
			found = append(found, rule.problem)
		}
	}
	return found
}

func (r *run) rowsAt(file, key string) ([]object, error) {
	doc := r.doc(file)
	if len(doc.list(key)) > maxRows {
		return nil, unreadable(file, fmt.Errorf("more than %d rows", maxRows))
	}
	rows := doc.rows(key)
	if n := len(doc.list(key)) - len(rows); n > 0 {
		r.result.Warnings = append(r.result.Warnings, fmt.Sprintf("%s: items that are not objects count for nothing (%d)", file, n))
	}
	return rows, nil
}

// judge reads a table's file and applies every rule that needs no other file.
func (r *run) judge(t *table) ([]*row, error) {
	objects, err := r.rowsAt(t.file, t.key)
	if err != nil {
		return nil, err
	}
	var rows []*row
	seen := map[string]bool{}
	for _, o := range objects {
		w := &row{object: o, subject: t.subjectOf(t.file, o), reasons: map[string]bool{}, absent: []string{}}
		for _, p := range t.problems(o) {
			r.refuse(w, p)
		}
		for _, f := range t.fields {
			if o.missing(f.name) {
				w.absent = append(w.absent, f.name)
			} else {
				r.requireShape(w, f)
			}
		}
		if len(w.absent) > 0 {
			r.refuse(w, problem{t.word + "_field_missing", "FIELD_MISSING", "the row lacks " + strings.Join(w.absent, ", ")})
		}
		id := o.text(t.idKey)
		if id != "" && seen[id] {
			r.refuse(w, problem{"duplicate_id", "DUPLICATE_ID", "an earlier row has the same " + t.idKey})
		}
		seen[id] = true
		rows = append(rows, w)
	}
	return rows, nil
}

func (r *run) requireShape(w *row, f field) {
	if !f.fits(w.object, f.name) {
		r.refuse(w, problem{"field_invalid", "FIELD_INVALID", f.name + " is not " + f.wanted})
	}
}

func (r *run) refuse(w *row, p problem) { r.refuseAs(w, w.caseID, p) }

// refuseAs files the finding under a coupling rule's case in place of the row's own.
func (r *run) refuseAs(w *row, caseID string, p problem) {
	w.reasons[p.reason] = true
	s := w.subject
	s.caseID = caseID
	r.block(s, p.code, p.message)
}

// claim lets a ref stand for one thing. Rows may share it for that thing, as when one rollback withdraws many memories.
func (r *run) claim(w *row, key, purpose string) {
	ref := w.text(key)
	if first, taken := r.purposeOf[ref]; taken && first != purpose {
		r.refuse(w, problem{"ref_reused", "REF_REUSED", key + " already stands for something else"})
	} else if ref != "" {
		r.purposeOf[ref] = purpose
	}
}

// cover blocks for each quarantined memory that no qualifying row of the table names.
func (r *run) cover(t *table, covered map[string]bool, code, message string) {
	for _, memory := range sortedKeys(r.toCover) {
		if !covered[memory] {
			r.block(subject{t.file, "memory", show(memory), t.word + "_coverage"}, code, message)
		}
	}
}

// list keeps what the records say of each row: the format's own fields, and only where they are refs.
func (r *run) list(t *table, rows []*row) {
	if r.options.Out == "" {
		return
	}
	listed := []object{}
	for _, w := range slices.SortedStableFunc(slices.Values(rows), func(a, b *row) int { return cmp.Compare(a.id, b.id) }) {
		slices.Sort(w.absent)
		out := object{"reason_codes": sortedKeys(w.reasons), "missing_required_fields": w.absent, "computed_verdict": Blocked}
		if w.accepted() {
			out["computed_verdict"] = t.accepted
		}
		for _, f := range t.fields {
			out[f.name] = showValue(w.object[f.name])
		}
		listed = append(listed, out)
	}
	r.result.rowLists[t.word+"_rows"] = listed
}
