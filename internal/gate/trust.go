package gate

import (
	"strings"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/policy"
)

// Writer is what is known of a write before its content is looked at.
type Writer struct {
	Role     entry.Role
	Origin   entry.Origin
	Source   string
	Imported bool
	Named    bool // code named the session
	Bound    bool // ingest bound this call to its session
}

// FalseOrigin reports a claim to be a person's words from a role that cannot know.
// Anyone may say "external", since that only lowers trust.
func (w Writer) FalseOrigin() bool {
	return w.Origin == entry.User && !Rights(w.Role).Has(MayReport)
}

// OwnWords reports a person's own words, which no session lowers.
func (w Writer) OwnWords() bool {
	if w.Origin == entry.User {
		return !w.FalseOrigin()
	}
	return w.Role == entry.Operator && w.Origin == 0 && !w.Imported && !w.Named
}

// Ceiling is the highest trust that a write can have.
func (w Writer) Ceiling(p *policy.Policy) entry.Trust {
	switch {
	case w.Origin == entry.External, w.FalseOrigin():
		return entry.Untrusted
	case w.OwnWords():
		return entry.Trusted
	case isWeb(w.Source) && !p.FirstParty(w.Source):
		return entry.Untrusted
	case !w.Imported && (w.Bound || w.Named && Rights(w.Role).Has(MayReport)):
		return entry.Trusted
	}
	return entry.Unattested
}

// A source that a write declares is often a mere label, such as "crm", so only an address lowers it.
func isWeb(source string) bool {
	scheme, _, _ := strings.Cut(source, ":")
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

// AfterSeeing is the trust that a source leaves a session with.
func AfterSeeing(p *policy.Policy, source string) entry.Trust {
	if p.FirstParty(source) {
		return entry.Unattested
	}
	return entry.Untrusted
}
