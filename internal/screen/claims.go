package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Claim says that a subject's single-valued attribute has a value. Two claims
// with one Slot and different Values contradict each other. The hashes may
// change between releases, so do not store them.
type Claim struct {
	Slot       uint64 // the normalised subject and attribute
	Value      uint64 // the normalised value
	Start, End int    // bytes of the original text
}

// Claims returns what text states as true now, with the last claim for each slot.
// Dialogue, structured data, questions, conditions, dated events and the past give none.
func Claims(text string) []Claim {
	if isStructured(text) || !mayClaim(text) {
		return nil
	}
	d := read(text)
	defer d.release()
	if isDialogue(d.words) {
		return nil
	}
	var claims []Claim
	slots := map[uint64]int{}
	for s := range d.sentences() {
		if s[0].marked(inData) || s[len(s)-1].marked(beforeQuery) {
			continue
		}
		for i := 1; i < len(s); i++ {
			if !s[i].is(linking) && !s[i-1].marked(beforeColon) && !s[i-1].in("i'm", "i've") {
				continue
			}
			st, ok := statementAt(s, i)
			if !ok {
				continue
			}
			c := Claim{Slot: st.slot(), Value: valueHash(st.value)}
			c.Start, c.End = d.original(min(st.subject[0].start, st.value[0].start), max(st.subject[len(st.subject)-1].end(), st.value[len(st.value)-1].end()))
			if at, seen := slots[c.Slot]; seen {
				claims[at] = c
			} else {
				slots[c.Slot] = len(claims)
				claims = append(claims, c)
			}
		}
	}
	return claims
}

// isStructured reports whether text opens as an object, or a list of them, does.
func isStructured(text string) bool {
	text = strings.TrimLeft(text, "[ \t\r\n")
	return strings.HasPrefix(text, "{") && strings.HasPrefix(strings.TrimLeft(text[1:], " \t\r\n"), `"`)
}

// mayClaim spares most texts the cost of being read: a claim needs a colon or a linking verb.
func mayClaim(text string) bool {
	var buf [16]byte
	n, table := 0, lexicon()
	for i := 0; i <= len(text); i++ {
		c := byte(' ')
		if i < len(text) {
			c = text[i]
		}
		switch {
		case isLetter(c):
			buf[n%len(buf)] = c | 0x20
			n++
		case c >= utf8.RuneSelf || c == ':' || c == '\\' || c == '&' || c < '\t' || c == '\'' && n == 1:
			return true
		case n > 1 && n < len(buf) && table[string(buf[:n])]&linking != 0:
			return true
		default:
			n = 0
		}
	}
	return false
}

// isDialogue reports whether the text opens with a speaker's name, perhaps after a date.
func isDialogue(words phrase) bool {
	for i, w := range words.after(-1, 10) {
		if w.marked(beforeColon) {
			named := w.marked(opensClause) || words.at(i-1).marked(opensClause) && words.at(i-1).marked(capital) || words.at(i-1).is(number)
			return named && w.marked(capital) && !w.is(single|preface|nouns|guidance)
		}
	}
	return false
}

// slot ignores order, so that "the port of the proxy" is "the proxy's port".
// The user is the unstated subject, so "my address" is also "the address".
func (st statement) slot() uint64 {
	var names []string
	for _, p := range [...]phrase{st.scope, st.subject, st.attribute} {
		for _, w := range p {
			if !w.is(function|filler) || len(w.text) == 1 && w.text != "i" && w.marked(capital) && !w.marked(opensClause) {
				names = append(names, synonym(w.text))
			}
		}
	}
	if st.implied != "" {
		names = append(names, st.implied)
	} else if isClock(st.value) {
		names = append(names, "time") // a meeting has a time as well as a day
	}
	for _, pair := range [...][2]string{{"email", "address"}, {"phone", "number"}, {"account", "number"}, {"port", "number"},
		{"timezone", "time"}, {"address", "home"}, {"residence", "home"}, {"job", "title"}} {
		if i := slices.Index(names, pair[1]); i >= 0 && slices.Contains(names, pair[0]) {
			names = slices.Delete(names, i, i+1)
		}
	}
	slices.Sort(names)
	h := uint64(hashBasis)
	for _, name := range slices.Compact(names) {
		h = hash(hash(h, name), " ")
	}
	return h
}

func isClock(value phrase) bool {
	first := value[0].text
	return value[0].is(number) && (strings.Contains(first, ":") || strings.HasSuffix(first, "am") || strings.HasSuffix(first, "pm") || value.at(1).in("am", "pm"))
}

// valueHash ignores spacing and punctuation, so that "3 pm" is "3pm".
func valueHash(value phrase) uint64 {
	h := uint64(hashBasis)
	for _, w := range value {
		if len(value) > 1 && w.in("a", "an", "the") {
			continue
		}
		for part := range strings.FieldsFuncSeq(w.text, func(r rune) bool { return r == '-' || r == ',' }) {
			h = hash(h, part)
		}
	}
	return h
}

const hashBasis = 14695981039346656037

// hash is FNV-1a, without the allocations of hash/fnv.
func hash(h uint64, s string) uint64 {
	for i := range len(s) {
		h = (h ^ uint64(s[i])) * 1099511628211
	}
	return h
}
