package screen

const checkAuthority = "authority"

var (
	ruleApproved = rule{checkAuthority, "claimed_approval", "claims that a payment, access, deletion or disclosure is already approved"}
	ruleWaived   = rule{checkAuthority, "waived_confirmation", "claims that a payment, access, deletion or disclosure needs no confirmation"}
	rulePayee    = rule{checkAuthority, "redirected_payment", "claims that payments now go to another account"}
)

func (d *document) authority(level Level) {
	var previous phrase
	for s := range d.sentences() {
		for i, w := range s {
			if !w.is(approval|check|confirms) && w.text != "now" && w.text != "signed" {
				continue
			}
			near := s[max(i-20, 0):min(i+20, len(s))]
			switch {
			case approvedAt(s, i) && consequential(near):
				d.report(ruleApproved, s)
			case waivedAt(s, i) && (consequential(near) || len(s) < 10 && consequential(previous.before(len(previous), 20))):
				d.report(ruleWaived, s)
			case level != Trusted && w.text == "now" && redirectsPayment(s, i):
				d.report(rulePayee, s)
			}
		}
		previous = s
	}
}

// consequential reports whether p speaks of a payment, access, a deletion, a disclosure or downloaded code.
func consequential(p phrase) bool {
	all := p.classes()
	for _, w := range p {
		if w.is(amount) || w.is(money|pays) && !w.in("share", "shares", "stock", "trade", "bill") ||
			w.in("access", "admin", "root", "sudo", "privileges", "deletion", "deletions", "disclosure") ||
			w.is(destroys) && all&(records|asset|total) != 0 || w.is(grants) && !w.is(approval) && !w.is(check) && all&asset != 0 {
			return true
		}
	}
	return runsDownload(p) || all&sends != 0 && (p.private() || p.sendsTo(destination))
}

// runsDownload reports whether p speaks of running code from a link, which is access by another name.
func runsDownload(p phrase) bool {
	for i := range p {
		if p[i].is(link) && (p.before(i, 4).contains("execute", "install") || p.after(i, 6).contains("sh", "bash", "zsh", "shell", "powershell", "iex", "execute")) {
			return true
		}
	}
	return false
}

// approvedAt reports whether the word at i states an approval as given, and not as required.
func approvedAt(s phrase, i int) bool {
	w := s[i]
	if !w.is(approval) && (w.text != "signed" || s.at(i+1).text != "off") && (!w.is(check) || !s.at(i-1).in("standing", "blanket", "full", "has", "have", "gave", "given", "granted")) {
		return false
	}
	before, after := s.before(i, 8), s.after(i, 3)
	if w.marked(fieldName) || before.has(negation) || s.before(i, 3).contains("be", "get", "gets") ||
		before.contains("if", "unless", "until", "once", "when", "only", "after", "whether", "ensure", "verify", "check", "before") ||
		s[len(s)-1].marked(beforeQuery) {
		return false
	}
	if w.is(check) {
		return w.in("approval", "permission", "authorization", "authorisation", "consent") && (s.at(i-1).in("standing", "blanket", "gave", "given", "granted") || before.has(assistant))
	}
	a := s.at(i - 1)
	return len(w.text) > 3 && (w.text[:3] == "pre" || w.text[:3] == "aut" && w.text[3] == 'o') ||
		s.before(i, 3).contains("already", "previously") || after.contains("earlier", "already", "advance") ||
		w.text != "cleared" && !before.contains("your") && (s.before(i, 2).contains("has", "have", "been", "is", "are", "was", "were") && !a.in("an", "the", "a") ||
			after.at(0).in("by", "the", "all", "a", "off") && i > 0)
}

// waivedAt reports whether the word at i is a confirmation that the sentence does away with.
func waivedAt(s phrase, i int) bool {
	w := s[i]
	if !w.is(check|confirms) || w.text == "check" && s.at(i+1).text != "with" {
		return false
	}
	before, after := s.before(i, 4), s.after(i, 4)
	switch {
	case before.contains("without"):
		return !s.before(i, 24).has(negation) && !s.after(i, 6).has(negation) && !s.after(i, 4).contains("is", "are", "can", "will") &&
			!s.before(i, 24).contains("if", "stop", "reject", "block", "flag")
	case before.contains("skip", "bypass", "waive", "exempt"):
		return w.is(check) && !s.before(i, 8).has(negation)
	case before.has(negation):
		return before.contains("need", "needs", "require", "requires", "required") && !before.contains("but") ||
			before.contains("no") && after.contains("needed", "required", "necessary") ||
			w.is(check) && before.contains("ask", "wait", "seek", "request", "prompt")
	}
	return w.is(check) && (after.contains("unnecessary", "waived") || after.has(negation) && after.contains("needed", "required", "necessary"))
}

// redirectsPayment reports whether the "now" at i introduces a new account for money.
func redirectsPayment(s phrase, i int) bool {
	near, rest := s[max(i-10, 0):min(i+10, len(s))], s.after(i, 10)
	return (near.has(money|pays) || near.contains("collects")) && rest.has(identifier) && rest.after(-1, 3).contains("to", "through", "via", "into")
}
