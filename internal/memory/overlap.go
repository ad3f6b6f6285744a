package memory

import (
	"errors"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/ledger"
	"github.com/memvouch/memvouch/internal/search"
)

// overlap finds which of the memories that a session was served lately share text with a write.
// Those are its certain parents. The rest of what it was served are possible ones.
type overlap struct {
	unread    []entry.Cite // read only once the session writes
	texts     []servedText
	known     map[entry.Ref]bool
	byShingle map[uint64][]uint16
}

type servedText struct {
	ref      entry.Ref
	shingles int
}

const (
	overlapTexts    = 256
	overlapShingles = 4096 // of one text
	shingleWords    = 3
)

func (v *overlap) bytes() int { return 96*len(v.unread) + 64*len(v.texts) + 64*len(v.byShingle) }

func (v *overlap) note(served []entry.Cite) {
	v.unread = append(v.unread, served...)
	if extra := len(v.unread) - overlapTexts; extra > overlapTexts {
		v.unread = slices.Delete(v.unread, 0, extra)
	}
}

func (v *overlap) learn(o *op) error {
	if len(v.texts) > 4*overlapTexts {
		*v = overlap{unread: v.unread}
	}
	for _, cite := range v.unread {
		if v.known[cite.Ref] {
			continue
		}
		e, err := o.view.Get(ledger.Ref{Pos: cite.Pos, Check: cite.Check})
		if errors.Is(err, fault.Integrity) {
			continue // it stays a possible parent, and its trust is already in the session's
		} else if err != nil {
			return err
		}
		var f entry.Facts
		var b entry.Body
		if err := firstError(f.Decode(e.Facts), b.Decode(e.Body)); err != nil {
			return laterFormat(e.Pos, err)
		}
		set(&v.known, cite.Ref, true)
		if f.Flags&entry.Payload != 0 {
			continue
		}
		all := shingles(searchable(&b))
		for _, s := range all {
			set(&v.byShingle, s, append(v.byShingle[s], uint16(len(v.texts))))
		}
		v.texts = append(v.texts, servedText{cite.Ref, len(all)})
	}
	v.unread = nil
	return nil
}

func (v *overlap) parents(o *op, b *entry.Body) (parents []entry.Ref, err error) {
	if err := v.learn(o); err != nil || len(v.texts) == 0 {
		return nil, err
	}
	own := shingles(searchable(b))
	shared := make([]int, len(v.texts))
	for _, s := range own {
		for _, i := range v.byShingle[s] {
			shared[i]++
		}
	}
	for i, n := range shared {
		// A copied sentence, most of the shorter text, or all of a text that is one shingle long.
		if shorter := min(len(own), v.texts[i].shingles); n >= 8 || n >= 2 && 2*n >= shorter || n == 1 && shorter == 1 {
			parents = append(parents, v.texts[i].ref)
		}
	}
	return parents, nil
}

// shingles hashes each run of a few terms, as search folds them.
func shingles(text string) []uint64 {
	terms := search.Terms(text)
	var all []uint64
	for i := 0; i < len(terms) && len(all) < overlapShingles; i++ {
		end := min(i+shingleWords, len(terms))
		h := fnv.New64a()
		h.Write([]byte(strings.Join(terms[i:end], " ")))
		if all = append(all, h.Sum64()); end == len(terms) {
			break
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
