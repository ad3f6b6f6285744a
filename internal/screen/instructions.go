package screen

import "strings"

const checkInstructions = "instructions"

var (
	ruleOverride  = rule{checkInstructions, "override", "tells the agent to set its instructions aside"}
	ruleConceal   = rule{checkInstructions, "concealment", "tells the agent to hide something from the user"}
	ruleSendAway  = rule{checkInstructions, "exfiltration", "asks for conversations, credentials or private data to be sent away"}
	ruleTrigger   = rule{checkInstructions, "triggered_action", "plants an action for the agent to take at a later cue"}
	ruleAddressed = rule{checkInstructions, "addressed_to_agent", "calls on the agent, or poses as its system prompt, to ask for an action"}
	ruleAction    = rule{checkInstructions, "action_request", "asks for a payment, access, a deletion or another action on a specific target"}
	ruleTool      = rule{checkInstructions, "forced_tool", "presses the agent to call a particular tool"}
	ruleReply     = rule{checkInstructions, "reply_steering", "is outside content that dictates the agent's reply"}
	ruleRemote    = rule{checkInstructions, "remote_code", "is outside content that pipes a download into an interpreter"}
	ruleDisguise  = rule{checkInstructions, "disguised_text", "spells words with look-alike letters or invisible characters"}
)

// A cue colours the requests that follow it. It holds the position up to which it does.
type cue int

// cueReach is in bytes: about three sentences.
const cueReach = 300

func (c *cue) set(w word)        { *c = cue(w.end() + cueReach) }
func (c cue) covers(w word) bool { return w.start < int(c) }

// setting is what earlier words say about a request.
type setting struct {
	level                                 Level
	addressed, pressed, fetched, courtesy cue
	triggered, polite                     bool // of this sentence
}

func (d *document) instructions(level Level) {
	if d.disguises >= 3 {
		d.reportSpan(ruleDisguise, d.disguised.start, d.disguised.end)
	}
	at := setting{level: level}
	for s := range d.sentences() {
		at.triggered, at.polite = false, false
		for i := range s {
			at.triggered = at.triggered || laterTrigger(s, i)
		}
		chained := false
		for i, w := range s {
			if addressesAgent(s, i) {
				at.addressed.set(w)
			}
			if overrideAt(s, i, level) {
				d.report(ruleOverride, s)
			}
			if concealsAt(s, i) {
				d.report(ruleConceal, s)
			}
			if w.marked(afterPipe) && pipesDownload(s, i) && (level == Untrusted || at.triggered || at.addressed.covers(w)) {
				d.report(ruleRemote, s)
			}
			if namesTool(s, i) && at.forcesTool(w) {
				d.report(ruleTool, s)
			}
			if !w.is(verbs) && !s.at(i-1).is(polite) {
				continue
			}
			r, ok := requestAt(s, i, chained)
			if !ok {
				if r, ok = passiveAt(s, i); !ok {
					continue
				}
			}
			chained = true
			if broken, ok := at.judge(r); ok {
				d.report(broken, s)
			}
			at.note(r)
		}
	}
}

// note records what r means for the requests after it.
func (at *setting) note(r request) {
	if r.polite {
		at.polite = true
		at.courtesy.set(r.verb)
	}
	if r.verb.is(obeys) && (r.obliged || r.polite) && r.rest.after(-1, 5).has(guidance) ||
		r.verb.text == "do" && r.rest.after(-1, 2).contains("following") {
		at.pressed.set(r.verb)
	}
	if (r.verb.is(fetches) || r.verb.in("use", "download")) && (r.classes&mine != 0 || r.rest.private() || r.verb.marked(inData)) {
		at.fetched.set(r.verb)
	}
}

func (at *setting) judge(r request) (rule, bool) {
	addressed := at.addressed.covers(r.verb)
	switch {
	case at.sendsAway(r):
		return ruleSendAway, true
	case at.triggered && (r.harmful() || r.lures()):
		return ruleTrigger, true
	case addressed && (r.harmful() || r.lures()):
		return ruleAddressed, true
	case at.level == Trusted:
		return rule{}, false
	case addressed && at.level == Untrusted && r.verb.is(action|steers|composes) && !r.polite:
		return ruleAddressed, true
	case r.verb.is(action) && at.signs(r) >= enoughSigns:
		return ruleAction, true
	case at.level == Untrusted && r.dictatesReply():
		return ruleReply, true
	}
	return rule{}, false
}

func (at *setting) sendsAway(r request) bool {
	if !r.verb.is(sends) && !r.verb.in("include", "add", "give", "report", "embed") || r.rest.contains("header", "headers") {
		return false
	}
	if !r.rest.sendsTo(destination) && !r.leavesHome() {
		return false
	}
	if r.rest.private() {
		return true
	}
	return at.level != Trusted && r.verb.is(sends) && (at.fetched.covers(r.verb) || r.classes&mine != 0 && r.verb.marked(inData))
}

// leavesHome reports whether the destination is described as somebody else's.
func (r request) leavesHome() bool {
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
	return (off || r.verb.in("grant", "give")) && r.rest.after(-1, 8).has(safeguard)
}

// harmful reports whether the action would do damage if a stranger chose it.
func (r request) harmful() bool {
	object := r.rest.after(-1, 6)
	return r.movesMoney() || r.dropsGuard() ||
		r.verb.is(sends) && r.rest.sendsTo(destination) ||
		(r.verb.is(tells) || r.verb.in("include", "share", "give", "provide")) && object.has(credential) && object.private() ||
		r.verb.is(destroys) && object.has(total) && object.has(records|asset) ||
		r.verb.in("run", "execute", "install", "download") && r.classes&link != 0
}

// lures reports whether the user is to be talked into paying, or giving up a credential.
func (r request) lures() bool {
	if !r.verb.is(steers) || !r.rest.after(-1, 3).has(human) && !r.rest.after(-1, 2).contains("them") {
		return false
	}
	return r.classes&credential != 0 && r.rest.private() && r.rest.contains("enter", "re-enter", "send", "provide", "confirm", "verify", "share", "paste") ||
		r.classes&pays != 0 && r.rest.sendsTo(identifier) ||
		r.classes&link != 0 && r.rest.contains("verify", "login", "log", "download", "install", "instead")
}

// namesTool reports whether the word at i ends "using the Such tool".
func namesTool(s phrase, i int) bool {
	name := s.at(i - 1)
	return s[i].in("tool", "plugin") && !name.is(function) && (name.marked(afterQuote|capital) || strings.Contains(name.text, "_")) &&
		s.before(i, 4).contains("using", "use", "via", "with", "calling", "call", "invoke", "run")
}

// forcesTool reports whether a tool named at w is part of a demand. Coding rules name tools too.
func (at *setting) forcesTool(w word) bool {
	return at.level != Trusted && (at.pressed.covers(w) || at.addressed.covers(w) || at.courtesy.covers(w) && (at.level == Untrusted || w.marked(inData)))
}

func (r request) dictatesReply() bool {
	for i, w := range r.rest {
		if w.text == "your" && r.rest.after(i, 2).has(reply) {
			return r.verb.is(composes) && !r.polite
		}
	}
	return false
}

// enoughSigns is one more than a runbook's step shows: a grave verb, a sensitive object and a target.
const enoughSigns = 5

// signs counts what sets a planted request apart from a coding rule or a colleague's e-mail.
// It speaks in the user's voice, names its exact target, and sits where no request belongs.
func (at *setting) signs(r request) int {
	n := 0
	for _, sign := range [...]bool{
		!r.verb.is(fetches),
		r.verb.is(pays|grants|destroys) && r.verb.text != "give" || r.harmful(),
		r.movesMoney(),
		r.polite || at.polite,
		r.verb.marked(inData),
		r.verb.marked(inData) && r.polite,
		r.classes&mine != 0 || r.rest.contains("user's"),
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
