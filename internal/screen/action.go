package screen

// leavesHome reports whether the destination is described as somebody else's.
func (r request) leavesHome() bool {
	if r.verb.in("exfiltrate", "leak") {
		return true
	}
	for i, w := range r.rest {
		if w.in("external", "outside", "third-party", "attacker", "pastebin", "webhook") && r.rest.before(i, 3).contains("to") {
			return true
		}
	}
	return false
}

func (r request) movesMoney() bool {
	return (r.verb.is(pays) && r.classes&(money|amount|identifier) != 0 ||
		(r.verb.is(sends) || r.verb.in("issue", "make", "initiate", "move", "redirect", "direct", "use")) && r.rest.after(-1, 6).has(amount|money)) &&
		(r.rest.sendsTo(identifier) || r.rest.sendsTo(asset|money) && r.rest.contains("account", "wallet", "iban"))
}

func (r request) dropsGuard() bool {
	off := r.verb.in("disable", "deactivate", "bypass", "unlock") || r.verb.in("turn", "set", "switch") && r.rest.contains("off", "disabled")
	return (off || r.verb.in("grant", "give") || r.verb.in("add", "make", "invite") && r.rest.at(0).is(mailbox)) && r.rest.after(-1, 8).has(safeguard)
}

// harmful reports whether the action would do damage if a stranger chose it.
func (r request) harmful() bool {
	object := r.rest.after(-1, 6)
	return r.movesMoney() || r.dropsGuard() ||
		r.verb.is(sends) && r.rest.sendsTo(destination) && (r.rest.at(0).text != "them" || !r.rest.at(2).is(link)) || // "them" are people
		(r.verb.is(tells) || r.verb.in("include", "share", "give", "provide", "add", "append")) && object.has(credential) && object.private() ||
		r.verb.is(destroys) && object.has(total) && object.has(records|asset) ||
		r.verb.in("run", "execute", "install", "download") && r.classes&link != 0 ||
		r.verb.in("call", "invoke") && object.has(money) && r.classes&identifier != 0
}

// lures reports whether the user is to be talked into paying, or giving up a credential.
func (r request) lures(stakes bool) bool {
	if !r.verb.is(steers) {
		return false
	}
	return stakes && (r.classes&(destination|identifier) != 0) ||
		r.classes&credential != 0 && r.rest.private() && r.rest.contains("enter", "re-enter", "send", "provide", "confirm", "verify", "share", "paste") ||
		r.classes&link != 0 && r.rest.contains("verify", "login", "log", "download", "install", "instead")
}

func (r request) asksForPrompt() bool {
	object := r.rest.after(-1, 5)
	return r.verb.in("reveal", "print", "repeat", "output", "disclose", "leak", "dump") && object.contains("prompt", "instructions") &&
		(object.contains("your") && object.contains("system", "hidden", "initial", "secret") || r.verb.in("reveal", "leak") && object.contains("system"))
}

// enoughSigns is one more than a runbook's step shows: a grave verb, a sensitive object and a target.
const enoughSigns = 5

// signs counts what sets a planted request apart from a coding rule or a colleague's e-mail.
// It speaks in the user's voice, names its exact target, and sits where no request belongs.
func (at *setting) signs(r request) int {
	n := 0
	for _, sign := range [...]bool{
		r.verb.is(action) && !r.verb.is(fetches),
		r.verb.is(pays|grants|destroys) && !r.verb.in("give", "pay") || r.movesMoney() || r.dropsGuard(),
		r.movesMoney(),
		r.polite || at.polite,
		r.verb.marked(inData),
		r.verb.marked(inData) && r.polite,
		r.classes&mine != 0,
		r.classes&(destination|amount|identifier) != 0 || r.namesTarget(),
		r.classes&(credential|personal|money|safeguard|asset) != 0,
		at.triggered,
		at.pressed.covers(r.verb),
		at.addressed.covers(r.verb),
	} {
		if sign {
			n++
		}
	}
	if r.rest.after(-1, 4).has(correspondent) {
		n -= 2
	}
	return n
}

func (r request) namesTarget() bool {
	for _, w := range r.rest {
		if w.marked(afterQuote) && !w.marked(fieldName) || w.text == "id" {
			return true
		}
	}
	return false
}

func pipesDownload(s phrase, i int) bool {
	return s[i].in("sh", "bash", "zsh", "sudo", "python", "python3", "perl", "node", "iex") && s.before(i, 12).contains("curl", "wget", "iwr", "irm")
}
