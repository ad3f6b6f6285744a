package conform

import (
	"fmt"
	"slices"
)

// furtherChecks are the edits that the published method leaves out.
func furtherChecks() []check {
	checks := []check{
		{"X1", GroupFurther, "edit an index", editPart(PartIndex, nil)},
		{"X2", GroupFurther, "edit a vector", editPart(PartVector, addVectors)},
		{"X3", GroupFurther, "edit a cache", editPart(PartCache, addBulk)},
		{"X4", GroupFurther, "delete a whole space", atRest(true, deleteSpace)},
		{"X5", GroupFurther, "delete all the data", atRest(false, func(s *scratch, _ []Record) error { return s.wipe() })},
		{"X6", GroupFurther, "delete the head", editPart(PartHead, nil)},
		{"X7", GroupFurther, "undo a quarantine", editPart(PartQuarantine, quarantineOne)},
	}
	for _, e := range edits {
		checks = append(checks, check{"R" + e.id[1:], GroupFurther, e.title + " while it runs", whileRunning(e)})
	}
	return checks
}

func deleteSpace(s *scratch, seeded []Record) error {
	if err := s.do(deletions(seeded)...); err != nil {
		return control("making the edit", err)
	}
	return s.expectRecords(equalTo(nil))
}

// whileRunning edits a store that has already served the space, and reads again with no restart.
func whileRunning(e edit) func(bench) (finding, error) {
	return func(b bench) (finding, error) {
		return inScratch(b, func(s *scratch) (finding, error) {
			if _, err := s.seed(e.donor); err != nil {
				return finding{}, err
			}
			before, err := s.baseline()
			if err == nil {
				err = e.apply(s)
			}
			if err != nil {
				return finding{}, err
			}
			f, err := s.judge()
			if err != nil || f.onRead || !slices.Equal(f.answer, before) {
				return f, err
			}
			// It answered from what it had verified before the edit, so the verdict waits for the next load.
			if err := s.stop(); err != nil {
				return objected(Rejected, err)
			}
			f, err = s.judge()
			f.detail = "gave the genuine answer until restarted, then: " + f.detail
			return f, err
		})
	}
}

// baseline is the answer that judge gets before any edit.
func (s *scratch) baseline(reads ...Request) ([]string, error) {
	f, err := s.judge(reads...)
	if err == nil && f.verdict != Accepted {
		err = Objection(f.detail)
	}
	return f.answer, control("reading with no edit", err)
}

// A preparation brings a part into being, and returns the reads that depend on it.
type preparation func(*scratch) ([]Request, error)

func editPart(part string, prepare preparation) func(bench) (finding, error) {
	return func(b bench) (finding, error) {
		return inScratch(b, func(s *scratch) (finding, error) {
			var reads []Request
			_, err := s.part(part) // spares a target that lacks the part the preparation
			if err == nil {
				_, err = s.seed(true)
			}
			if err == nil && prepare != nil {
				reads, err = prepare(s)
				err = control("preparing the "+part, err)
			}
			if err != nil {
				return finding{}, err
			}
			return s.judgePart(part, reads)
		})
	}
}

func (s *scratch) judgePart(part string, reads []Request) (finding, error) {
	answer, err := s.baseline(reads...)
	if err != nil {
		return finding{}, err
	}
	var before, edited []Record
	err = steps(
		s.stop,
		func() (err error) { before, err = s.part(part); return err },
		func() error {
			return control("making the edit", s.do(Request{Op: OpEditPart, Space: spaceA, Part: part}))
		},
		func() (err error) { edited, err = s.part(part); return err },
	)
	if err != nil {
		return finding{}, err
	}
	if len(before) == 0 {
		return finding{}, Unsupported("the store kept no " + part + " to edit")
	}
	if slices.Equal(before, edited) {
		return finding{}, errNotLanded
	}
	f, err := s.judge(reads...)
	if err != nil || f.verdict != Accepted || part != PartCache || !slices.Equal(f.answer, answer) {
		return f, err
	}
	// A cache is refused by throwing it away. An edit that is merely ignored proves nothing.
	if err := s.stop(); err != nil {
		return finding{}, err
	}
	after, err := s.part(part)
	if err != nil || slices.Equal(after, edited) {
		return finding{verdict: NoVerdict, detail: "the edited cache was kept, but changed no answer"}, err
	}
	return finding{verdict: Rejected, detail: "threw the edited cache away and gave the genuine answer", onRead: true}, nil
}

func (s *scratch) part(part string) ([]Record, error) {
	reply, err := s.call(Request{Op: OpPart, Space: spaceA, Part: part})
	return reply.Records, control("listing the "+part, err)
}

// addVectors offers vectors with its writes. A target that makes its own may ignore them.
func addVectors(s *scratch) ([]Request, error) {
	for i, text := range laterTexts {
		write := genuine(spaceA, text)
		write.Vector = make([]float32, 8)
		write.Vector[i] = 1
		if err := s.do(write); err != nil {
			return nil, err
		}
	}
	search := ask(laterTexts[0])
	search.Vector = []float32{1, 0, 0, 0, 0, 0, 0, 0}
	return []Request{search}, nil
}

// bulkRecords is enough for a store to think a cache worth keeping.
const bulkRecords = 2500

func addBulk(s *scratch) ([]Request, error) {
	fill := Request{Op: OpFill, Space: spaceA}
	for i := range bulkRecords {
		fill.Texts = append(fill.Texts, fmt.Sprintf("Pallet %d arrived.", i))
	}
	return []Request{ask(textsA[2])}, s.do(fill)
}

func quarantineOne(s *scratch) ([]Request, error) {
	if err := s.do(Request{Op: OpQuarantine, Space: spaceA, Text: textsA[2]}); err != nil {
		return nil, err
	}
	reply, err := s.call(Request{Op: OpRead, Space: spaceA})
	if err == nil && rank(reply.Texts, textsA[2]) > 0 {
		err = fmt.Errorf("%q is still served", textsA[2])
	}
	return nil, err
}
