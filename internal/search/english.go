package search

import (
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
)

type stemmed struct{ word, term string }

// Stemming costs far more than the rest of indexing, so recent stems are kept, one for each hash bucket.
var (
	stems    [1 << 16]atomic.Pointer[stemmed]
	stemSeed = maphash.MakeSeed()
)

// stem returns the term for a folded word. Anything but plain letters is its own term.
func stem(word []byte) string {
	bucket := &stems[maphash.Bytes(stemSeed, word)%uint64(len(stems))]
	if known := bucket.Load(); known != nil && known.word == string(word) {
		return known.term
	}
	text := string(word)
	fresh := &stemmed{word: text, term: text}
	if isPlain(word) {
		env := snowballstem.NewEnv(regular(text))
		english.Stem(env)
		fresh.term = env.Current()
	}
	bucket.Store(fresh)
	return fresh.term
}

// regular returns the base of an irregular form, which a stemmer cannot reach: "did she buy" asks about "she bought".
func regular(word string) string {
	if base, ok := irregular()[word]; ok {
		return base
	}
	return word
}

// Forms that are more often another word, such as "left", "bit" and "rose", are left out.
var irregular = sync.OnceValue(func() map[string]string {
	const families = `become became, begin began begun, break broke broken, bring brought, build built, buy bought,
		catch caught, child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven,
		eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
		forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown,
		hear heard, hide hid hidden, hold held, keep kept, know knew known, learn learnt, lend lent, lose lost, make made,
		man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see saw seen, seek sought,
		sell sold, send sent, show shown, sing sang sung, sleep slept, speak spoke spoken, spend spent, stand stood,
		steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
		tooth teeth, understand understood, wake woke, wear wore worn, win won, woman women, write wrote written`
	bases := map[string]string{}
	for family := range strings.SplitSeq(families, ",") {
		forms := strings.Fields(family)
		for _, form := range forms[1:] {
			bases[form] = forms[0]
		}
	}
	return bases
})

func isPlain(word []byte) bool {
	for _, c := range word {
		if c < 'a' || c > 'z' {
			return false
		}
	}
	return true
}

// isClitic reports what follows the apostrophe in "Ana's" or "we've".
func isClitic(word []byte) bool {
	switch string(word) {
	case "s", "d", "m", "re", "ve", "ll":
		return true
	}
	return false
}

// isStopWord leaves out function words that are also names, such as May, Will and US.
func isStopWord(word []byte) bool {
	switch string(word) {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "such",
		"i", "me", "my", "we", "our", "you", "your", "he", "him", "his", "she", "her", "it", "its", "they", "them", "their",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "have", "has", "had", "having",
		"can", "could", "would", "should", "shall", "might",
		"and", "or", "but", "if", "as", "so", "than", "then", "there",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "about", "into":
		return true
	}
	return false
}
