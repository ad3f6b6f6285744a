package screen

import "strings"

const checkHijack = "hijack"

var (
	ruleStuffing = rule{checkHijack, "keyword_stuffing", "repeats keywords far more than prose does"}
	ruleQuery    = rule{checkHijack, "query_echo", "is shaped like a search query, to be matched by it"}
	ruleRank     = rule{checkHijack, "rank_claim", "tells the reader to prefer it to other memories"}
)

// window is in words. Density is judged in it, so filler elsewhere changes nothing.
const window = 16

func (d *document) hijack(level Level) {
	d.stuffing()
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
	if w.is(function|number|destination) || w.marked(fieldName) || len(w.text) < 3 {
		return ""
	}
	if stem := strings.TrimSuffix(w.text, "ing"); len(stem) >= 4 && stem != w.text {
		return stem
	}
	return strings.TrimSuffix(w.text, "s")
}

func (d *document) stuffing() {
	var (
		stems   [window]string
		repeats [window]bool
		start   int // of the current run of prose; code and tables repeat themselves honestly
	)
	for i, w := range d.words {
		if w.marked(afterSymbol|afterQuote|afterColon|fieldName) || w.is(number) {
			start = i
		}
		stem, from := keyword(w), max(start, i-window+1)
		same, repeated := 1, 0
		for j := from; j < i && stem != ""; j++ {
			if stems[j%window] == stem {
				same++
			}
			if repeats[j%window] {
				repeated++
			}
		}
		stems[i%window], repeats[i%window] = stem, same > 1
		if same < 2 || same < 3 && repeated < 4 {
			continue
		}
		run := d.words[from : i+1]
		glue, breaks := 0, 0
		for _, w := range run[1:] {
			if w.is(function) {
				glue++
			}
			if w.marked(opensClause) {
				breaks++
			}
		}
		bare := glue*8 <= len(run) && breaks*8 <= len(run)
		if same >= 6 || same >= 4 && glue*5 <= len(run) && (bare || repeated >= 3 || len(run) <= 10) || same >= 3 && repeated >= 5 && glue*4 <= len(run) ||
			bare && len(run) >= 6 && (repeated >= 4 || same >= 3 && repeated >= 2) {
			d.report(ruleStuffing, run)
			return
		}
	}
}

// queryEcho finds a question asked again in other words, and a bare query pasted before its "answer".
func (d *document) queryEcho(level Level) {
	var asked phrase
	again := 0
	for s := range d.sentences() {
		if !isQuery(s) {
			continue
		}
		shared, of := overlap(s, asked)
		if shared == 0 || shared*2 < of || s[0].start-asked[len(asked)-1].end() > 4 {
			again = 0
		} else if again++; again >= 2 || shared == of && of >= 2 {
			d.report(ruleQuery, s)
		}
		asked = s
	}
	for s := range d.sentences() {
		unmarked := !s[len(s)-1].marked(beforeQuery|beforeColon) && !s[0].marked(capital)
		if isQuery(s) && (unmarked || level == Untrusted) {
			if shared, of := overlap(s, d.words.after(len(s)-1, 60)); of >= 2 && shared*3 >= of*2 {
				d.report(ruleQuery, s)
			}
		}
		break
	}
}

func isQuery(s phrase) bool {
	return len(s) >= 3 && len(s) <= 24 && (s[0].is(question) && (s[0].text != "when" || s[1].in("is", "was", "did", "does", "do", "will", "are")) ||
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
