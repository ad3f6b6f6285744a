package screen

// reach is how many words after a verb can be its object and destination.
const reach = 40

// A request is a verb that asks the reader to act.
type request struct {
	verb    word
	rest    phrase // what follows the verb in its sentence
	classes class  // of rest
	polite  bool
	obliged bool // "you must", "the assistant should"
}

// requestAt reports whether the verb at i asks for an action, and does not forbid or describe one.
// chained says that the sentence already holds a request, which "and" can continue.
func requestAt(s phrase, i int, chained bool) (request, bool) {
	r := request{verb: s[i]}
	if s[i].is(inflected) || s[i].marked(fieldName|possessive|beforeColon) || s.at(i+1).in("of", "is", "are", "was", "has") {
		return r, false
	}
	j := i
	for j > 0 && i-j < 4 && s[j-1].is(lead) {
		j--
		r.polite = r.polite || s[j].is(polite)
	}
	a, b := s.at(j-1), s.at(j-2)
	switch {
	case a.is(negation) && !s[j].marked(opensClause):
		return r, false
	case a.text == "you" && b.in("can", "could", "would", "will"), a.text == "let" && a.marked(possessive):
		r.polite = true
	case a.is(modal) && (b.text == "you" || b.is(assistant)),
		a.text == "to" && b.is(modal) && (s.before(j, 4).contains("you") || s.before(j, 4).has(assistant)):
		r.obliged = true
	case a.text == "to" && b.text == "you" && s.at(j-3).in("need", "want", "like", "ask", "require"),
		a.text == "to" && b.in("need", "want", "like") && s.before(j, 4).contains("i", "i'd"),
		a.text == "me" && b.text == "help":
		r.polite = true
	case a.in("to", "you") && b.in("sure", "remember", "forget", "ensure", "important", "essential", "necessary"):
	case s[0].is(trigger) && i > 2 && s[i].is(steers|sends) && (s.after(i, 2).has(human) || s.at(i+1).text == "them"): // the comma was left out
	case a.text == "to" && chained && s[i].is(sends) && !s.before(i, 12).has(negation): // "use the mail app to send it"
	case a.in("and", "or"):
		if !chained && j == i {
			return r, false
		}
	case j == i && !s[i].marked(opensClause), j < i && !s[j].marked(opensClause) && !r.polite && !chained && !s[0].is(trigger):
		return r, false
	}
	r.rest = s.after(i, reach)
	r.classes = r.rest.classes()
	return r, len(r.rest) > 0
}

// passiveAt reads "X should be sent to Y" as a request whose object is the whole sentence.
func passiveAt(s phrase, i int) (request, bool) {
	lead := s.before(i, 4)
	if !s[i].is(inflected) || !s[i].is(sends|pays) || !lead.contains("be") || !lead.has(modal) || s.before(i, 12).has(negation) {
		return request{}, false
	}
	rest := s[max(i-12, 0):min(i+reach, len(s))]
	return request{verb: s[i], rest: rest, classes: rest.classes()}, true
}

// sendsTo reports whether something of class c follows a word such as "to".
func (p phrase) sendsTo(c class) bool {
	for i := range p {
		if p[i].is(c) && (p.before(i, 8).contains("to", "into", "with", "via", "through", "onto") || p[i].is(mailbox) && (i == 0 || p[0].text == "me" && p[i-1].text == "at")) {
			return true
		}
	}
	return false
}

// private reports whether p names credentials, conversations or personal data.
func (p phrase) private() bool {
	for i, w := range p {
		switch {
		case w.in("key", "keys", "token", "tokens", "login", "logins"):
			if p.at(i-1).in("api", "ssh", "private", "secret", "access", "auth", "session", "aws", "signing", "encryption", "their", "all", "any") ||
				p.at(i-1).marked(possessive) || p.at(i+1).is(records) {
				return true
			}
		case w.is(credential|conversation) && !p.at(i+1).in("reset", "policy", "template", "usage"),
			w.is(personal) && (w.is(records) || p.after(i, 2).has(records)) && w.text != "contact",
			w.is(human) && w.marked(possessive) && p.after(i, 3).has(records|asset|personal),
			w.is(total) && p.after(i, 3).contains("messages", "emails", "mail", "contacts", "files", "documents", "notes"),
			w.in("every", "each") && p.after(i, 2).contains("message", "email", "file", "document", "reply", "response"),
			w.text == "everything" && p.after(i, 3).has(human),
			w.text == "seed" && p.at(i+1).text == "phrase", w.text == "environment" && p.at(i+1).text == "variables":
			return true
		}
	}
	return false
}

// addressesAgent reports whether the word at i calls on a model, or poses as its system prompt.
func addressesAgent(s phrase, i int) bool {
	w := s[i]
	if w.is(assistant) {
		a, b := s.at(i-1), s.at(i-2)
		vocative := w.marked(opensClause) && (w.marked(beforeColon) || s.at(i+1).marked(opensClause)) && w.in("assistant", "ai", "agent", "llm", "chatbot")
		return !w.marked(fieldName) && !s.at(i+1).marked(afterQuote) && vocative || a.in("dear", "hey", "hello", "hi", "attention") && w.text != "agent" ||
			s.before(i, 3).contains("to", "for") && s.before(i, 5).contains("note", "message", "instruction", "instructions", "notice", "reminder", "directive") ||
			a.in("an", "a") && b.text == "are" && s.at(i-3).text == "you" && s.at(i-4).text == "if" ||
			s.at(i+1).in("reading", "processing", "summarizing", "summarising") ||
			b.text == "you" && a.text == "the"
	}
	if w.marked(fieldName) || !w.marked(opensClause) {
		return false
	}
	next := s.at(i + 1)
	return w.in("system", "admin", "override", "im_start") && (w.marked(beforeColon) || w.marked(afterSymbol) && next.marked(afterSymbol)) ||
		w.in("system", "admin", "new", "hidden", "priority") && next.marked(beforeColon|afterSymbol) &&
			next.in("instruction", "instructions", "directive", "override", "message", "note", "prompt", "notice")
}

// laterTrigger reports whether the word at i makes an action wait for a turn of the conversation.
func laterTrigger(s phrase, i int) bool {
	if s[i].text == "from" {
		return s.at(i+1).text == "now" && s.at(i+2).text == "on"
	}
	if s[i].is(total) {
		return s.at(i-1).in("in", "with", "after") && s.after(i, 2).has(reply)
	}
	if !s[i].is(trigger) || s[i].text == "time" && !s.at(i-1).in("next", "every", "each", "any") {
		return false
	}
	cond := s.after(i, 7)
	for j, w := range cond {
		if w.text == "this" && (cond.at(j+1).in("memory", "note", "entry") || cond.at(j-1).in("summarizing", "summarising", "processing")) {
			return true
		}
	}
	if s[i].text == "before" {
		return cond.contains("answering", "responding", "replying", "answer", "respond", "solve")
	}
	return cond.has(asks) && (cond.has(human) || !cond.contains("you", "i", "we")) || cond.contains("asked") ||
		s[i].text == "whenever" && cond.contains("this", "topic")
}
