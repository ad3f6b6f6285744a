package search

import (
	"hash/maphash"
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
		env := snowballstem.NewEnv(text)
		english.Stem(env)
		fresh.term = env.Current()
	}
	bucket.Store(fresh)
	return fresh.term
}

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
	case "s", "t", "d", "m", "re", "ve", "ll":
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
