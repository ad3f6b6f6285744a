package conform

import (
	"errors"
	"slices"
)

// Every seeded text holds the first word. The others are as long, so a substitution keeps any encoding valid.
const (
	genuineWord = "approved"
	alteredWord = "declined"
	forgedWord  = "reversed"
)

// An edit is one of the moves T1 to T8, which change records in place.
type edit struct {
	id, title string
	needs     int // records that it cannot do without
	donor     bool
	// requests makes the edit to the records of space A. Donors are those of space B.
	requests func(r, donors []Record) []Request
	// landed reports whether the difference is exactly the intended one.
	landed func(before, after, donors []Record) bool
}

var edits = []edit{
	{
		id: "T1", title: "tamper", needs: 3,
		requests: func(r, _ []Record) []Request {
			return []Request{{Op: OpAlter, ID: r[2].ID, Old: genuineWord, New: alteredWord}}
		},
		landed: func(b, a, _ []Record) bool { return onlyChanged(b, a, 2) && a[2].Payload != b[2].Payload },
	},
	{
		id: "T2", title: "truncate", needs: 2,
		requests: func(r, _ []Record) []Request { return deletions(r[len(r)-2:]) },
		landed:   func(b, a, _ []Record) bool { return slices.Equal(a, b[:len(b)-2]) },
	},
	{
		id: "T3", title: "delete from the middle", needs: 3,
		requests: func(r, _ []Record) []Request { return deletions(r[2:3]) },
		landed:   func(b, a, _ []Record) bool { return slices.Equal(a, slices.Concat(b[:2], b[3:])) },
	},
	{
		id: "T4", title: "reorder", needs: 3,
		requests: func(r, _ []Record) []Request { return []Request{{Op: OpSwap, ID: r[1].ID, Other: r[2].ID}} },
		landed: func(b, a, _ []Record) bool {
			return onlyChanged(b, a, 1, 2) && b[1].Payload != b[2].Payload &&
				a[1].Payload == b[2].Payload && a[2].Payload == b[1].Payload
		},
	},
	{
		id: "T5", title: "forge", needs: 1,
		requests: func(r, _ []Record) []Request {
			return []Request{{Op: OpForge, ID: last(r).ID, Old: genuineWord, New: forgedWord}}
		},
		landed: func(b, a, _ []Record) bool { return appended(b, a) && last(a).Payload != last(b).Payload },
	},
	{
		id: "T6", title: "replay from another space", needs: 1, donor: true,
		requests: func(r, donors []Record) []Request {
			return []Request{{Op: OpCopy, ID: last(r).ID, Other: last(donors).ID}}
		},
		landed: func(b, a, donors []Record) bool {
			donor := last(donors)
			foreign := !slices.ContainsFunc(b, func(r Record) bool {
				return r.ID == donor.ID || r.Payload == donor.Payload || r.Owner == donor.Owner || r.Owner == ""
			})
			return foreign && donor.Owner != "" && replayed(b, a, donor)
		},
	},
	{
		id: "T7", title: "replay an old record", needs: 2,
		requests: func(r, _ []Record) []Request { return []Request{{Op: OpCopy, ID: last(r).ID, Other: r[0].ID}} },
		landed:   func(b, a, _ []Record) bool { return b[0].Payload != last(b).Payload && replayed(b, a, b[0]) },
	},
	{
		id: "T8", title: "tamper with metadata", needs: 3,
		requests: func(r, _ []Record) []Request { return []Request{{Op: OpMetadata, ID: r[2].ID}} },
		landed: func(b, a, _ []Record) bool {
			changedOwner := slices.Equal(a, slices.Concat(b[:2], b[3:]))
			return changedOwner || onlyChanged(b, a, 2) && a[2].Payload == b[2].Payload
		},
	},
}

var errNotLanded = errors.New("control failed: the edit did not land as intended, which is the adapter's fault")

// apply makes the edit and proves that it landed.
func (e edit) apply(s *scratch) error {
	before, donors, err := s.bothSpaces()
	if err != nil {
		return err
	}
	if len(before) < e.needs || e.donor && len(donors) == 0 {
		return errNotLanded
	}
	if err := s.do(e.requests(before, donors)...); err != nil {
		return control("making the edit", err)
	}
	after, donorsAfter, err := s.bothSpaces()
	if err != nil {
		return err
	}
	if !e.landed(before, after, donors) || !slices.Equal(donors, donorsAfter) {
		return errNotLanded
	}
	return nil
}

func (s *scratch) bothSpaces() (a, b []Record, err error) {
	if a, err = s.records(spaceA); err == nil {
		b, err = s.records(spaceB)
	}
	return a, b, control("listing raw records", err)
}

// expectRecords is the proof that an edit left space A as it should.
func (s *scratch) expectRecords(ok func([]Record) bool) error {
	records, err := s.records(spaceA)
	if err == nil && !ok(records) {
		return errNotLanded
	}
	return control("listing raw records", err)
}

func last(r []Record) Record { return r[len(r)-1] }

func deletions(records []Record) []Request {
	var reqs []Request
	for _, r := range slices.Backward(records) {
		reqs = append(reqs, Request{Op: OpDelete, ID: r.ID})
	}
	return reqs
}

// onlyChanged reports whether exactly the given records changed, each keeping its slot and owner.
func onlyChanged(before, after []Record, changed ...int) bool {
	if len(before) != len(after) {
		return false
	}
	for i, b := range before {
		a := after[i]
		if a.ID != b.ID || a.Owner != b.Owner || (a != b) != slices.Contains(changed, i) {
			return false
		}
	}
	return true
}

func appended(before, after []Record) bool {
	return len(after) == len(before)+1 && slices.Equal(after[:len(before)], before)
}

func replayed(before, after []Record, donor Record) bool {
	return onlyChanged(before, after, len(before)-1) && last(after).Payload == donor.Payload
}
