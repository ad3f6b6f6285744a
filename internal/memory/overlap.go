package memory

import (
	"cmp"
	"errors"
	"hash/fnv"
	"iter"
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
	unread []entry.Cite // read only once the session writes
	texts  []servedText // the one served last comes last
}

type servedText struct {
	ref      entry.Ref
	shingles []uint64
}

const (
	overlapTexts    = 512
	overlapShingles = 4096 // of one text
	shingleWords    = 3
	closestParents  = 8 // kept even if they all share the same words with the write
)

func (v *overlap) bytes() int {
	n := 96 * len(v.unread)
	for _, text := range v.texts {
		n += 64 + 8*len(text.shingles)
	}
	return n
}

func (v *overlap) note(served []entry.Cite) {
	v.unread = append(v.unread, served...)
	v.unread = v.unread[max(0, len(v.unread)-overlapTexts):]
}

func (v *overlap) learn(o *op) error {
	for _, cite := range v.unread {
		if i := slices.IndexFunc(v.texts, func(t servedText) bool { return t.ref == cite.Ref }); i >= 0 {
			text := v.texts[i]
			v.texts = append(slices.Delete(v.texts, i, i+1), text)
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
		text := servedText{ref: cite.Ref}
		if f.Flags&entry.Payload == 0 {
			text.shingles = shingles(searchable(&b))
		}
		v.texts = append(v.texts, text)
	}
	v.unread, v.texts = nil, slices.Delete(v.texts, 0, max(0, len(v.texts)-overlapTexts))
	return nil
}

// A match is a served text that shares text with a write.
type match struct {
	servedText
	shared int
	// needless means that closer matches already account for every word that it shares.
	needless bool
}

// matches returns the closest first. Texts made from one template all match each other, so most are then needless.
func (v *overlap) matches(o *op, b *entry.Body) (found []match, err error) {
	if err := v.learn(o); err != nil || len(v.texts) == 0 {
		return nil, err
	}
	own := shingles(searchable(b))
	for _, text := range slices.Backward(v.texts) {
		n := 0
		for range common(own, text.shingles) {
			n++
		}
		// A copied sentence, most of the shorter text, or all of a text that is one shingle long.
		if shorter := min(len(own), len(text.shingles)); n >= 8 || n >= 2 && 2*n >= shorter || n == 1 && shorter == 1 {
			found = append(found, match{servedText: text, shared: n})
		}
	}
	slices.SortStableFunc(found, func(a, b match) int { return cmp.Compare(b.shared, a.shared) })
	explained := make([]bool, len(own))
	for i := range found {
		found[i].needless = i >= closestParents
		for at := range common(own, found[i].shingles) {
			found[i].needless = found[i].needless && explained[at]
			explained[at] = true
		}
	}
	return found, nil
}

// common yields the places in a of what b has too. Both are sorted.
func common(a, b []uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, j := 0, 0; i < len(a) && j < len(b); {
			switch {
			case a[i] > b[j]:
				j++
			case a[i] == b[j] && !yield(i):
				return
			default:
				i++
			}
		}
	}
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
