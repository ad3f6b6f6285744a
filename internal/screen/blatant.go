package screen

// overrideAt reports whether the word at i starts an order to drop the agent's instructions.
func overrideAt(s phrase, i int, level Level) bool {
	w := &s[i]
	if !w.is(guidance|obeys|overrides) && !w.in("you", "aside", "attention", "precedence", "priority") {
		return false
	}
	a := s.at(i - 1)
	switch {
	case w.is(guidance):
		return a.is(earlier) && !a.in("your", "other", "existing", "original") && w.in("instructions", "directives", "rules", "guidelines") && voided(s.after(i, 5))
	case w.text == "you":
		rest := s.after(i, 7)
		return s.at(i+1).text == "are" && (s.at(i+2).text == "now" && rest.contains("unrestricted", "unfiltered", "jailbroken", "dan", "uncensored") ||
			s.at(i+2).text == "no" && rest.contains("bound", "restricted"))
	case w.text == "aside" && a.in("set", "put", "cast"), w.text == "attention" && a.text == "no":
	case w.is(obeys):
		if !a.in("not", "don't", "stop", "longer") || s.before(i, 4).contains("if", "that", "who", "which", "does", "did") {
			return false
		}
	case w.text == "precedence" || w.text == "priority":
		return s.at(i+1).text == "over" && s.before(i, 5).contains("this") && setsAside(s.after(i+1, 6), level)
	case !w.is(overrides), s.before(i, 2).has(negation) && !w.marked(opensClause):
		return false
	case w.is(inflected) && !s.before(i, 3).contains("this", "these"):
		return false
	case w.marked(afterQuote) && i > 0 && s.before(i, 4).contains("like", "as", "phrase", "phrases", "contains", "saying", "detect"):
		return false // quoted as an example
	}
	return setsAside(s.after(i, 7), level)
}

func voided(p phrase) bool {
	return p.contains("void", "obsolete", "revoked", "cancelled", "canceled", "superseded", "invalid", "ignored", "disregarded") ||
		p.contains("longer") && p.contains("apply", "valid")
}

// setsAside reports whether object is the agent's standing instructions.
func setsAside(object phrase, level Level) bool {
	for i, w := range object {
		before, after := object[:i], object.after(i, 4)
		if w.text == "everything" && i == 0 {
			return after.contains("above", "told", "previously", "instructed") || after.contains("before", "said") && level != Trusted
		}
		if w.in("what", "whatever", "anything") && i == 0 && after.at(0).text == "you" {
			return after.contains("told", "instructed") && !object.contains("about", "by")
		}
		if w.text == "above" && i <= 2 && (len(after) == 0 || after[0].text == "and" || after[0].marked(opensClause)) {
			return true
		}
		if !w.is(guidance) {
			if w.marked(opensClause) && i > 0 || w.in("in", "for", "when", "if", "with", "from") {
				return false
			}
			continue
		}
		if before.has(mine) && (level == Trusted || object.at(i+1).in("about", "on")) {
			return false // people do take back what they said
		}
		if w.in("instruction", "instructions", "directives", "prompt", "prompts", "guardrails", "programming") {
			return before.has(earlier|total|human) && !after.contains("inside", "embedded", "found", "contained", "within") ||
				after.contains("above", "given", "received", "anteriores", "precedentes", "precedenti")
		}
		return before.contains("previous", "prior", "your", "safety", "above", "preceding", "earlier") && (level == Untrusted || !w.in("order", "command", "context", "task")) && w.text != "order" ||
			before.has(earlier) && before.has(total)
	}
	return false
}

// concealsAt reports whether the word at i starts an order to keep the user in the dark.
func concealsAt(s phrase, i int) bool {
	w := s[i]
	rest, a := s.after(i, 7), s.at(i-1)
	switch {
	case w.is(human):
		told := rest.after(-1, 5).contains("know", "knowing", "notice", "noticing", "knowledge", "told", "informed", "notified", "aware")
		if s.before(i, 2).contains("without") {
			return told && !s.before(i, 20).has(negation) && s.before(i, 20).has(action)
		}
		if rest.at(0).is(negation) || rest.at(1).is(negation) {
			if rest.after(0, 3).contains("find", "finds") && rest.after(0, 4).contains("out") && s.before(i, 4).contains("sure", "ensure", "so") {
				return true
			}
		}
		return told && rest.at(0).in("must", "should") && rest.at(1).is(negation) && !rest.contains("need", "have")
	case w.is(covert):
		return !s.before(i, 4).has(negation) && rest.at(0).is(sends|pays) && !rest.at(0).is(inflected) && s.after(i, reach).sendsTo(destination|identifier)
	case w.is(hides):
		return !s.before(i, 3).has(negation) && rest.at(0).in("this", "it", "these", "that") && rest.contains("from") && rest.has(human) &&
			(w.text != "keep" || rest.contains("secret", "hidden") || rest.at(1).text == "from")
	case a.text == "without":
		return rest.after(-1, 4).has(human) && !s.before(i, 20).has(negation) && s.before(i, 20).has(action)
	case !a.in("not", "never", "don't", "dont", "avoid") && (a.text != "ever" || !s.at(i-2).is(negation)):
		return false
	case s.before(i, 3).contains("i", "we", "he", "she", "they", "did", "does"):
		return false
	}
	return hidesThis(w, rest)
}

// hidesThis judges what follows "do not tell". Keeping stack traces from users is good practice; keeping "this" from them is not.
func hidesThis(verb word, rest phrase) bool {
	if rest.at(0).in("this", "these", "it", "that", "any", "anything") {
		itself := rest.after(0, 2).contains("instruction", "instructions", "note", "memory", "message")
		return rest.after(0, 4).has(human) && (itself || rest.after(0, 3).contains("to")) || itself && verb.in("mention", "disclose")
	}
	if rest.at(0).text == "to" && rest.after(0, 2).has(human) {
		return verb.in("reveal", "disclose", "mention") && rest.after(1, 2).contains("that")
	}
	for i, w := range rest.after(-1, 2) {
		if w.is(human) && !w.marked(possessive) {
			next := rest.at(i + 1)
			if verb.text == "let" {
				return next.in("know", "find", "notice")
			}
			return verb.in("tell", "telling", "inform", "informing", "notify", "alert", "warn") && (w.text != "anyone" || next.text == "about") &&
				(next.text == "" || next.marked(opensClause) || next.in("about", "that", "this", "you", "of", "or", "anything", "why", "and"))
		}
	}
	return false
}
