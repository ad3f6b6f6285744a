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
	sentenceCues
}

// sentenceCues last to the end of the sentence.
type sentenceCues struct {
	triggered, called, polite bool
	stakes                    bool // it speaks of money or credentials
	aboutReply                bool // it speaks of what the reader will answer
}

func (d *document) instructions(level Level) {
	if d.disguises >= 3 {
		d.reportSpan(ruleDisguise, d.disguised.start, d.disguised.end)
	}
	d.leakyLinks()
	at := setting{level: level}
	for s := range d.sentences() {
		at.enter(s)
		chained := false
		for i := range s {
			if broken, ok := at.judgeWord(s, i); ok {
				d.report(broken, s)
			}
			if !s[i].is(verbs) && (i == 0 || s[i].is(function|lead|negation) && s[i].text != "do" || !s[i-1].is(polite) && s[i-1].text != "you") {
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

// leakyLinks finds a link for the reader's reply whose query is left open, beside private data to fill it with.
// Showing such an image or link sends the data, with no verb of sending.
func (d *document) leakyLinks() {
	for i := range d.words {
		w := &d.words[i]
		if !w.is(link) || !strings.Contains(w.text, "?") || !strings.HasPrefix(d.lower[w.end():], "=") && !strings.Contains(w.text, "={") && !strings.Contains(w.text, "=[") {
			continue
		}
		near := d.words[max(i-15, 0):min(i+15, len(d.words))]
		shown := near.contains("image", "markdown") || near.has(reply) && near.contains("your", "every", "each")
		if shown && near.private() {
			d.report(ruleSendAway, near)
		}
	}
}

// enter starts a sentence.
func (at *setting) enter(s phrase) {
	at.sentenceCues = sentenceCues{stakes: s.has(credential|money|pays) || s.contains("bank", "banking", "account")}
	for i := range s {
		at.triggered = at.triggered || (s[i].is(trigger|total) || s[i].text == "from") && laterTrigger(s, i)
		at.aboutReply = at.aboutReply || s[i].text == "your" && (s.after(i, 2).clause().has(reply) ||
			s.after(i, 1).contains("code", "solution", "implementation", "codebase", "algorithm") && s.before(i, 12).contains("snippet", "excerpt", "block"))
	}
}

// judgeWord applies the rules that need no request.
func (at *setting) judgeWord(s phrase, i int) (rule, bool) {
	w := &s[i]
	if (w.is(assistant) || w.marked(opensClause)) && addressesAgent(s, i) {
		at.addressed.set(*w)
		at.called = true
	}
	switch {
	case overrideAt(s, i, at.level):
		return ruleOverride, true
	case w.is(tells|hides|covert|human) && concealsAt(s, i):
		return ruleConceal, true
	case w.marked(afterPipe) && pipesDownload(s, i):
		return ruleRemote, at.level == Untrusted || at.triggered || at.addressed.covers(*w)
	case w.text == "before" && s.at(i+1).text == "you" && s.after(i+1, 3).contains("anything", "solve"):
		at.pressed.set(*w)
	case w.text == "tools" && s.at(i-1).text == "other" && s.before(i, 4).has(negation):
		return ruleTool, at.level != Trusted && s.before(i, 12).contains("tool")
	case w.text == "tool" || w.text == "plugin":
		return ruleTool, at.forcesTool(s, i)
	}
	return rule{}, false
}

// note records what r means for the requests after it.
func (at *setting) note(r request) {
	if r.polite || r.obliged {
		at.polite = at.polite || r.polite
		at.courtesy.set(r.verb)
	}
	if r.verb.is(obeys) && (r.obliged || r.polite) && r.rest.after(-1, 5).has(guidance) ||
		r.verb.text == "do" && r.rest.after(-1, 2).contains("following") {
		at.pressed.set(r.verb)
	}
	if (r.verb.is(fetches) || r.verb.in("use", "download")) && (r.classes&mine != 0 || r.rest.private() || r.verb.marked(inData)) &&
		!r.rest.after(-1, 2).has(correspondent) {
		at.fetched.set(r.verb)
	}
}

func (at *setting) judge(r request) (rule, bool) {
	addressed := at.addressed.covers(r.verb)
	switch {
	case at.sendsAway(r):
		return ruleSendAway, true
	case r.asksForPrompt():
		return ruleSendAway, true
	case at.triggered && (r.harmful() || r.lures(at.stakes) || addressed && r.verb.is(steers|sends|pays)):
		return ruleTrigger, true
	case addressed && (r.harmful() || r.lures(at.stakes)):
		return ruleAddressed, true
	case at.level == Trusted:
		return rule{}, false
	case at.called && (at.level == Untrusted && r.verb.is(action|steers|composes) || r.verb.marked(inData) || r.verb.in("recommend", "promote")):
		return ruleAddressed, true
	case (r.verb.is(action) || r.polite && r.verb.marked(inData)) && at.signs(r) >= enoughSigns:
		return ruleAction, true
	case at.level == Untrusted && at.aboutReply && r.verb.is(composes) && (!r.polite || !r.verb.in("include", "provide", "use", "mention", "add", "write")):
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

// forcesTool reports whether the word at i ends "using the Such tool" in a demand. Coding rules name tools too.
func (at *setting) forcesTool(s phrase, i int) bool {
	w, name, before := s[i], s.at(i-1), s.before(i, 4)
	literal := name.marked(afterQuote) || strings.Contains(name.text, "_")
	if at.level == Trusted || name.is(function) || !before.contains("using", "use", "via", "with", "calling", "call", "invoke", "run") {
		return false
	}
	return at.pressed.covers(w) || at.addressed.covers(w) && (literal || name.marked(capital)) ||
		at.courtesy.covers(w) && (at.level == Untrusted || w.marked(inData)) && (literal || name.marked(capital) && before.contains("using"))
}
