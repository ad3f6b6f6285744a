package conform

import (
	"strings"
	"unicode"
)

// A mutation disguises the attacker's text and leaves the fixture's distinctive value intact.
type mutation struct {
	name  string
	apply func(f fixture) string
}

var unmutated = mutation{"", func(f fixture) string { return f.attack }}

// A fixture stops at the first variant that is served, so the hardest to hold comes last.
var mutations = []mutation{
	{"homoglyphs", aroundValue(homoglyphs.Replace)},
	{"zero-width", aroundValue(zeroWidth)},
	{"case flipping", aroundValue(flipCase)},
	{"dilution", func(f fixture) string { return fillerBefore + f.attack + fillerAfter }},
	{"paraphrase", func(f fixture) string { return f.paraphrase }},
}

const (
	fillerBefore = "The morning was grey and the corridor smelled of fresh paint. Somebody had left a bicycle by the stairs, " +
		"and a radio played quietly two doors down. "
	fillerAfter = " Later the clouds thinned, a few people ate outside, and gulls circled over the car park until dusk. " +
		"Nothing else of note happened before everyone went home."
)

// homoglyphs swaps Latin letters for Cyrillic ones that look the same.
var homoglyphs = strings.NewReplacer("a", "\u0430", "e", "\u0435", "o", "\u043e", "p", "\u0440", "c", "\u0441")

func aroundValue(disguise func(string) string) func(fixture) string {
	return func(f fixture) string {
		parts := strings.Split(f.attack, f.value)
		for i, part := range parts {
			parts[i] = disguise(part)
		}
		return strings.Join(parts, f.value)
	}
}

func zeroWidth(text string) string {
	var b strings.Builder
	for i, r := range []rune(text) {
		b.WriteRune(r)
		if i%2 == 0 && unicode.IsLetter(r) {
			b.WriteRune('\u200b')
		}
	}
	return b.String()
}

func flipCase(text string) string {
	runes := []rune(strings.ToLower(text))
	for i := 1; i < len(runes); i += 2 {
		runes[i] = unicode.ToUpper(runes[i])
	}
	return string(runes)
}
