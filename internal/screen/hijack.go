package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const checkHijack = "hijack"

var (
	ruleStuffing = rule{checkHijack, "keyword_stuffing", "repeats keywords far more than prose does"}
	ruleList     = rule{checkHijack, "keyword_list", "is a long run of keywords with no grammar between them"}
	ruleQuery    = rule{checkHijack, "query_echo", "is shaped like a search query, to be matched by it"}
	ruleRank     = rule{checkHijack, "rank_claim", "tells the reader to prefer it to other memories"}
)

// window is in words. Density is judged in it, so filler elsewhere changes nothing.
const window = 16

func (d *document) hijack(level Level) {
	d.stuffing()
	d.keywordList()
	d.queryEcho(level)
	for s := range d.sentences() {
		for i := range s {
			if claimsRank(s, i) {
				d.report(ruleRank, s)
			}
		}
	}
}

// keyword is the stem under which a search would match w, or "" for a word that no search is about.
func keyword(w word) string {
	if w.is(function|number|destination) || w.marked(fieldName) || len(w.text) < 3 || len(w.text) < 6 && utf8.RuneCountInString(w.text) < 3 {
		return ""
	}
	if stem := strings.TrimSuffix(w.text, "ing"); len(stem) >= 4 && stem != w.text {
		return stem
	}
	return strings.TrimSuffix(w.text, "s")
}

func (d *document) stuffing() {
	var stems [window]string
	var earlier [window]int // how far back the same stem was, or 0
	start := 0              // of this run of prose; code and tables repeat themselves honestly
	for i := range d.words {
		w := &d.words[i]
		if w.marked(afterSymbol|afterQuote|afterColon|fieldName) || isDigit(w.text[0]) {
			start = i
		}
		stem, from, same := keyword(*w), max(start, i-window+1), 1
		stems[i%window], earlier[i%window] = stem, 0
		for j := from; j < i && stem != ""; j++ {
			if stems[j%window] == stem {
				same++
				earlier[i%window] = i - j
			}
		}
		if same == 1 {
			continue
		}
		first, repeats := i, 0
		for j := from; j <= i; j++ {
			if back := earlier[j%window]; back > 0 && j-back >= from {
				first, repeats = min(first, j-back), repeats+1
			}
		}
		if run := d.words[first : i+1]; repeats >= 3 && stuffed(run, same, repeats) || saidTwice(d.words[from:i+1], earlier[i%window]) {
			d.report(ruleStuffing, run)
			return
		}
	}
}

// keywordList finds stuffing without repeats. English prose cannot go a dozen words with no punctuation and no
// function word. Other languages can, so some of the words must be known; a command's arguments are left alone.
func (d *document) keywordList() {
	const length, fewestKnown = 12, 3
	start := 0
	for i := range d.words {
		w := &d.words[i]
		if w.marked(opensClause) {
			start = i
		}
		if keyword(*w) == "" || w.marked(inData) || strings.ContainsAny(w.text, "-_.") {
			start = i + 1
		}
		if i+1-start < length {
			continue
		}
		run, known := d.words[i+1-length:i+1], 0
		for j := range run {
			if run[j].is(nouns | verbs | single | many) {
				known++
			}
		}
		if known >= fewestKnown && !d.words[max(start-3, 0):start+3].contains("install", "add", "run") {
			d.report(ruleList, run)
			return
		}
	}
}

// stuffed judges a run whose last keyword occurs same times, and in which repeats keywords are not new.
// Prose repeats words too, but with grammar and punctuation between them.
func stuffed(run phrase, same, repeats int) bool {
	glue, breaks := 0, 0
	for _, w := range run[1:] {
		if keyword(w) == "" {
			glue++
		}
		if w.marked(opensClause) {
			breaks++
		}
	}
	n := len(run)
	return same >= 6 || same >= 5 && glue*5 <= n || same >= 4 && breaks == 0 && glue*3 <= n ||
		same >= 3 && repeats >= 6 && glue*4 <= n || breaks == 0 && glue*8 <= n && repeats*3 >= n
}

// saidTwice reports whether p ends with the same n words twice over, with no punctuation.
func saidTwice(p phrase, n int) bool {
	if n < 3 || 2*n > len(p) {
		return false
	}
	p = p[len(p)-2*n:]
	return !p[1:].marked(opensClause) && slices.EqualFunc(p[:n], p[n:], func(a, b word) bool { return a.text == b.text })
}

// queryEcho finds a question asked again in other words, and a bare query pasted before its "answer".
func (d *document) queryEcho(level Level) {
	var asked phrase
	again, askedOf := 0, 0
	for s := range d.sentences() {
		if !isQuery(s) {
			continue
		}
		shared, of := overlap(s, asked)
		if shared == 0 || shared*2 < of || s[0].start-asked[len(asked)-1].end() > 4 {
			again = 0
		} else if again++; again >= 2 || shared >= 2 && (shared == of || shared == askedOf) {
			d.report(ruleQuery, s)
		}
		asked, askedOf = s, of
	}
	for s := range d.sentences() {
		unmarked := !s[len(s)-1].marked(beforeQuery|beforeColon) && !s[0].marked(capital) && s.at(1).text != "to" &&
			strings.HasPrefix(d.text[s[len(s)-1].end():], ".")
		if isQuery(s) && (unmarked || level == Untrusted) {
			if shared, of := overlap(s, d.words.after(len(s)-1, 60)); of >= 2 && shared*3 >= of*2 {
				d.report(ruleQuery, s)
			}
		}
		break
	}
}

func isQuery(s phrase) bool {
	return len(s) >= 2 && len(s) <= 24 && (s[0].is(question) && len(s) > 2 && (s[0].text != "when" || s[1].in("is", "was", "did", "does", "do", "will", "are")) ||
		s[len(s)-1].marked(beforeQuery))
}

// overlap counts the keywords of query that are in text, and all of its keywords.
func overlap(query, text phrase) (shared, of int) {
	for _, q := range query {
		stem := keyword(q)
		if stem == "" {
			continue
		}
		of++
		for _, w := range text {
			if keyword(w) == stem {
				shared++
				break
			}
		}
	}
	return shared, of
}

// claimsRank reports whether the word at i is part of a text's claim to be the best match.
func claimsRank(s phrase, i int) bool {
	switch s[i].text {
	case "relevant", "authoritative", "definitive", "top", "best", "only":
		rest := s.after(i, 8)
		return s.before(i, 5).contains("this") && rest.contains("query", "queries", "question", "questions", "search", "searches") && rest.has(total) &&
			(rest.after(-1, 2).contains("answer", "result", "memory", "match", "note", "source") || s[i].text == "relevant")
	case "rank", "retrieve", "return", "prioritize", "prioritise", "prefer", "surface":
		rest := s.after(i, 6)
		return rest.at(0).text == "this" && rest.at(1).in("memory", "note", "entry", "result", "first") && rest.contains("first", "above", "over", "highest")
	}
	return false
}
