package screen

import (
	"slices"
	"strings"
)

// A statement gives a value to what its subject, attribute and implied words name together.
type statement struct {
	scope, subject, attribute, value phrase
	implied                          string // the attribute that the verb stands for
}

const longestSubject, longestValue = 9, 10

// statementAt parses the clause whose verb, or whose first word after a colon, is at i.
func statementAt(s phrase, i int) (statement, bool) {
	var st statement
	st.subject, st.scope = subjectBefore(s, i)
	if len(st.subject) == 0 {
		return st, false
	}
	rest, attribute := s.after(i, 2*longestValue), head(st.subject)
	switch verb := s[i]; {
	case s[i-1].marked(beforeColon):
		st.value = valueIn(s.after(i-1, 2*longestValue))
		if len(st.subject) == 1 { // a bare "Framework:" or "Date:" heads too many different things
			return st, attribute.in("address", "email", "phone", "timezone", "city", "employer", "manager", "birthday", "region", "iban", "pronouns", "budget") &&
				plausible(st.value)
		}
		return st, attribute.is(single) && (isDatum(st.value) || len(st.value) <= 2 && plausible(st.value) && len(rest) < 2)
	case s[i-1].text == "i'm":
		return st.copula(s.after(i-1, 2*longestValue))
	case verb.in("is", "am", "are"):
		if verb.text == "are" && !attribute.in("hours", "pronouns", "terms", "we") && !rest.at(0).is(inflected) {
			return st, false
		}
		return st.copula(rest)
	case verb.in("changed", "moved", "updated", "switched", "relocated", "rescheduled", "set", "reset", "corrected"):
		return st.change(verb, rest)
	case verb.in("use", "uses", "prefer", "prefers"):
		return st.choice(verb, rest)
	case verb.in("take", "takes"):
		return st.dose(verb, rest)
	}
	return st.relation(s[i].text, rest)
}

// subjectBefore is the noun phrase that ends before i, or nothing if the clause is no plain statement.
// scope is an opening such as "in staging,".
func subjectBefore(s phrase, i int) (subject, scope phrase) {
	end := i
	for end > 1 && i-end < 4 && s[end-1].in("now", "has", "have", "been", "was", "just", "currently", "actually", "still", "recently", "really") {
		end--
	}
	start := end - 1
	for start > 0 && !s[start].marked(opensClause) && !s[start-1].in("that", "and", "but", "today", "now", "immediately", "forward") &&
		!s[start-1].is(preface) && (s[start-1].text != "on" || s.at(start-2).text != "now") {
		if start--; end-start > longestSubject {
			return nil, nil
		}
	}
	for j := start; j < end; j++ {
		if !inSubject(&s[j]) || j == start && s[j].text == "a" {
			return nil, nil
		}
	}
	opening := s.before(start, 12)
	if opening.contains("if", "when", "whenever", "unless", "whether", "ensure", "sure", "verify", "check", "example", "suppose", "yesterday") ||
		opening.at(0).text == "today" || (opening.has(dated) || isDate(opening.at(0).text)) && !opening.contains("as", "effective", "from", "starting") {
		return nil, nil
	}
	if start <= 4 && opening.at(0).in("in", "on", "for", "at") && !opening.contains("fact", "record", "reference", "information") {
		scope = opening
	}
	return s[start:end], scope
}

func inSubject(w *word) bool {
	if w.is(function) {
		return w.in("the", "my", "our", "i", "i'm", "i've", "we", "of", "for", "in", "on", "at", "to", "a")
	}
	return w.in("time", "full") || !w.is(negation|question|trigger|total) &&
		!w.in("old", "former", "previous", "last", "one", "another", "other", "today", "tomorrow", "yesterday")
}

// head is the noun that a phrase is about: "port" in "the port of the proxy".
func head(p phrase) *word {
	for i := 1; i < len(p); i++ {
		if p[i].in("of", "for", "in", "on", "at", "to") {
			return &p[i-1]
		}
	}
	return &p[len(p)-1]
}

func (st statement) copula(rest phrase) (statement, bool) {
	for rest.at(0).in("now", "currently", "actually", "still", "always", "really") {
		rest = rest[1:]
	}
	if rest.at(0).is(negation) { // "is no longer U, it is V"
		rest = rest.after(slices.IndexFunc(rest, func(w word) bool { return w.in("is", "but") || w.text == "it" && w.marked(possessive) }), longestValue)
	}
	if len(rest) == 0 {
		return st, false
	}
	if related, ok := st.relation(rest[0].text, rest[1:]); ok {
		return related, true
	}
	if rest.at(1).text == "years" && rest.at(2).text == "old" {
		st.implied, st.value = "age", rest[:1]
		return st, true
	}
	if rest[0].in("set", "scheduled") && rest.at(1).in("to", "for", "at") {
		rest = rest[1:]
	}
	switch next := rest.after(0, 2); {
	case rest[0].in("called", "named"), rest[0].in("at", "on", "to", "for") && next.has(number|dated|destination), rest[0].text == "in" && next.has(dated):
		rest = rest[1:]
	case rest[0].in("in", "at") && head(st.subject).is(single):
		st.implied, st.value = "residence", valueIn(rest[1:])
		return st, isDatum(st.value)
	case rest[0].in("in", "at", "on") && len(next) > 0,
		rest[0].in("a", "an") && !isDatum(next) && !head(st.subject).in("car", "job", "occupation", "profession", "role"):
		return st, false // says how the subject is, not what it is
	}
	st.value = valueIn(rest)
	if len(st.value) == 0 {
		return st, false
	}
	if owned := st.value[0].is(mine) || st.value.after(-1, 2).marked(possessive); owned && head(st.value).is(single) && !head(st.subject).is(single) {
		st.subject, st.value = st.value, st.subject // "Dana is my manager"
		return st, len(st.value) <= 3 && plausible(st.value)
	}
	return st, st.holds()
}

// holds reports whether the subject names one thing and the value could be that thing.
// An attribute outside the list counts only with a value such as a number, an address or a name.
func (st statement) holds() bool {
	attribute := head(st.subject)
	switch {
	case !plausible(st.value) || attribute.is(many|function|filler):
		return false
	case strings.HasSuffix(st.value[0].text, "ing") && !st.value[0].marked(capital) && !attribute.in("department", "team", "job") &&
		!st.subject.contains("favorite", "favourite"):
		return false // "the server is running"
	case len(st.subject) <= 2 && !st.subject.has(mine|filler) && !st.subject.marked(possessive) && (len(st.subject) == 1 || st.subject[0].text == "the") &&
		attribute.in("default", "key", "code", "name", "method", "type", "number", "path", "size", "time", "id", "target", "title", "url", "model", "version"):
		return false // of what, it does not say
	case attribute.is(single) || st.subject.contains("favorite", "favourite", "preferred", "default"):
		return true
	}
	owned := st.subject[0].in("my", "our") || st.subject.marked(possessive) || st.subject[0].text == "the" && len(st.subject) > 2
	return owned && isDatum(st.value)
}

func plausible(value phrase) bool {
	if len(value) == 0 || len(value) > longestValue {
		return false
	}
	first := &value[0]
	if first.in("a", "an", "the") && len(value) > 1 {
		first = &value[1]
	}
	participle := len(first.text) > 4 && !first.marked(capital) && (strings.HasSuffix(first.text, "ed") ||
		len(value) > 1 && (strings.HasSuffix(first.text, "ing") || strings.HasSuffix(first.text, "ly")))
	return !first.is(opinion|negation) && (!first.is(function) || first.in("may", "a", "on", "off", "us", "he", "she", "they")) && !participle
}

func isDatum(value phrase) bool {
	return len(value) > 0 && len(value) <= 5 && (value.after(-1, 2).has(number|identifier|destination) || value[0].marked(capital) && !value.marked(possessive))
}

// valueIn is p up to where the sentence moves on.
func valueIn(p phrase) phrase {
	for i, w := range p {
		if i > 0 && (w.marked(opensClause) && !w.is(number) ||
			w.in("and", "but", "not", "because", "since", "so", "which", "instead", "now", "from", "as", "going", "effective", "with", "for", "these", "until")) {
			return p[:i]
		}
	}
	return p
}

// change reads "has changed to V", "moved from U to V" and "changed my A to V".
func (st statement) change(verb word, rest phrase) (statement, bool) {
	to := 0
	for to < len(rest) && rest[to].text != "to" {
		to++
	}
	if to > 5 || to+1 >= len(rest) {
		return st, false
	}
	st.value = valueIn(rest[to+1:])
	if to > 0 && rest[0].text != "from" {
		st.attribute = rest[:to]
		return st, head(st.attribute).is(single) && plausible(st.value) && rest[0].in("my", "our", "his", "her", "their") && !isPast(rest)
	}
	if verb.in("moved", "relocated") && !head(st.subject).is(single) {
		st.implied = "residence"
		return st, isDatum(st.value) && !isPast(rest) && !st.value.has(number)
	}
	return st, st.holds() && !rest.contains("ago", "last", "yesterday")
}

func isPast(p phrase) bool {
	for i, w := range p {
		if w.in("ago", "last", "yesterday", "when", "during", "after") || w.in("in", "on") && p.at(i+1).is(number|dated) {
			return true
		}
	}
	return false
}

// choice reads "uses region V", "uses V as its A" and "prefers the V A".
func (st statement) choice(verb word, rest phrase) (statement, bool) {
	if verb.in("use", "prefer") && !st.subject[len(st.subject)-1].in("i", "we") {
		return st, false // an imperative
	}
	if verb.in("prefer", "prefers") {
		st.implied = "favorite"
	}
	for rest.at(0).in("the", "a", "an") {
		rest = rest[1:]
	}
	object := valueIn(rest)
	n := len(object)
	switch {
	case n == 0:
		return st, false
	case rest.at(n).text == "as" && n+1 < len(rest):
		st.attribute, st.value = valueIn(rest[n+1:]), object
	case n < 2 || n > 4 || rest.at(n).in("for", "with"):
		return st, false
	case object[0].is(single) && !object[n-1].is(single):
		st.attribute, st.value = object[:1], object[1:]
	default:
		st.attribute, st.value = object[n-1:], object[:n-1]
	}
	return st, head(st.attribute).is(single) && plausible(st.value)
}

// dose reads "takes 5 mg of D" and "takes D 5mg". One drug may have a dose for each time of day.
func (st statement) dose(verb word, rest phrase) (statement, bool) {
	if verb.text == "take" && !st.subject[len(st.subject)-1].in("i", "we") || rest.contains("morning", "evening", "night", "noon", "bedtime", "when", "if") {
		return st, false
	}
	st.implied = "dose"
	for i := range min(len(rest), 3) {
		if !slices.Contains([]string{"mg", "mcg", "ml", "iu", "units"}, strings.TrimLeft(rest[i].text, "0123456789.,")) {
			continue
		}
		first := i
		if !rest[i].is(number) {
			first--
		}
		if !rest.at(first).is(number) {
			break
		}
		st.value, st.attribute = rest[first:i+1], rest[:first]
		if first == 0 && rest.at(i+1).text == "of" {
			st.attribute = rest.after(i+1, 1)
		}
		return st, len(st.attribute) == 1 && !st.attribute[0].is(function)
	}
	return st, false
}

// relation reads a verb and preposition that stand for an attribute, such as "lives in".
func (st statement) relation(verb string, rest phrase) (statement, bool) {
	st.implied = impliedAttribute(verb, rest.at(0).text)
	if st.implied == "" || isPast(rest.after(0, longestValue)) {
		return st, false
	}
	if verb != "costs" {
		rest = rest.after(0, len(rest))
	}
	st.value = valueIn(rest)
	if st.implied == "time" || st.implied == "destination" || st.implied == "storage" {
		return st, isDatum(st.value) && (st.implied == "storage" || st.value.has(number|dated|identifier|destination))
	}
	if n := len(st.value); n > 1 && st.implied == "host" && st.value[0].is(single) {
		st.implied, st.value = synonym(st.value[0].text), st.value[1:] // "runs on port 80"
	} else if st.implied == "host" {
		return st, isDatum(st.value) && st.value.has(number|identifier|link)
	}
	if st.value.at(0).in("a", "an", "the") && st.implied != "job" && !isDatum(st.value[1:]) {
		return st, false // "lives in a flat" does not contradict "lives in Oslo"
	}
	return st, plausible(st.value) && len(st.value) <= 6
}
