package memory

import (
	"cmp"
	"context"
	"slices"
)

// Opened is a case as its first finding's header has it, so it holds nothing that a writer chose.
type Opened struct {
	Pos                  int64
	Case, Memory, Writer string
	Codes                []string
}

// OpenedAfter lists the open cases that any process opened after an entry, oldest first.
// It is for the server's own use: it serves no content, and records nothing.
func (s *Store) OpenedAfter(ctx context.Context, pos int64) ([]Opened, error) {
	var opened []Opened
	_, err := do(ctx, s, call{op: "cases", quiet: true}, func(o *op) (*queue, error) {
		q, err := o.loadQueue()
		if opened = nil; err != nil {
			return nil, err
		}
		for _, c := range q.open {
			if f := c.findings[0]; f.pos > pos {
				opened = append(opened, Opened{f.pos, c.id.String(), f.ref.String(), o.control.nameOf(f.writer), f.codes})
			}
		}
		return q, nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(opened, func(a, b Opened) int { return cmp.Compare(a.Pos, b.Pos) })
	return opened, nil
}
