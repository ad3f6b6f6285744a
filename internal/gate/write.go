package gate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/screen"
)

// The codes of the write gate's own findings. Screening has more.
const (
	CodeFalseOrigin    = "false_origin"
	CodeLowerTrust     = "lower_trust"
	CodeProtectedKey   = "protected_key"
	CodeReserved       = "reserved_metadata"
	CodeContradiction  = "contradiction"
	CodeWithheldParent = "withheld_parent"
	CodeImportedStatus = "imported_status"
)

// The content checks that are treated apart from the others.
const (
	CheckSecrets       = "secrets"
	CheckAuthority     = "authority"
	CheckContradiction = "contradiction"
)

// JudgeWrite returns what the write gate finds in a write, apart from contradictions, which need the space.
// It reads only what the log keeps, so a past write can be judged again under another policy.
// ahead is used if it was made at the write's trust, and may be zero.
func JudgeWrite(p *policy.Policy, writer string, f *entry.Facts, b *entry.Body, ahead Screening) []api.Reason {
	var found []api.Reason
	hold := func(code, detail string) { found = append(found, api.Reason{Code: code, Detail: detail}) }
	if f.Flags&entry.False != 0 {
		hold(CodeFalseOrigin, fmt.Sprintf("the role %s may not state that a write is a user's own words", f.Role))
	}
	if f.Trust < f.Standing && (!p.ReplaceOwnKeys || f.Flags&entry.OwnKey == 0) {
		hold(CodeLowerTrust, fmt.Sprintf("this write is %s and the standing version is %s", f.Trust, f.Standing))
	}
	if f.Flags&(entry.Typed|entry.Approved) != 0 {
		return found
	}
	if len(b.Key) > 0 && p.ProtectsKey(string(b.Key)) {
		hold(CodeProtectedKey, "policy protects this key")
	}
	if key := reservedKey(p, writer, f, b.Metadata); key != "" {
		hold(CodeReserved, fmt.Sprintf("policy reserves the metadata %q", key))
	}
	if f.Flags&entry.Payload != 0 || f.Action != entry.Put {
		return found
	}
	if ahead.trust != f.Trust {
		ahead = Screen(f.Trust, b)
	}
	for _, r := range ahead.found {
		if mode := p.Mode(r.Check); mode != policy.Off {
			r.Observed = mode == policy.Observe
			found = append(found, r)
		}
	}
	return found
}

// Holds reports whether a finding quarantines its write. A secret is redacted or refused instead.
func Holds(r api.Reason) bool { return !r.Observed && r.Check != CheckSecrets }

func reservedKey(p *policy.Policy, writer string, f *entry.Facts, metadata []byte) string {
	var fields map[string]json.RawMessage
	if len(metadata) == 0 || f.Role == entry.Operator || json.Unmarshal(metadata, &fields) != nil {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		principals, reserved := p.Reserved(key)
		allowed := slices.Contains(principals, writer) || len(principals) == 0 && f.Trust == entry.Trusted
		if reserved && !allowed && string(fields[key]) != "false" {
			return key
		}
	}
	return ""
}

type field struct {
	name string
	text *[]byte
}

// screened lists all that a reader is shown, since an instruction works from any of it.
func screened(b *entry.Body) [5]field {
	return [...]field{{"", &b.Text}, {"", &b.Value}, {"metadata", &b.Metadata}, {"key", &b.Key}, {"source", &b.Source}}
}

// A Screening is what the content checks find in a body at one level of trust, before policy is applied.
type Screening struct {
	trust entry.Trust
	found []api.Reason
}

// Screen runs the content checks. It is most of the gate's cost, so an import does it ahead, outside the lock.
func Screen(trust entry.Trust, b *entry.Body) Screening {
	out := Screening{trust: trust}
	for _, field := range screened(b) {
		if len(*field.text) == 0 {
			continue
		}
		text := string(*field.text)
		for _, f := range screen.Text(text, screen.Level(trust)) {
			// A key names its memory, so it cannot be redacted; nor is a field other than the content searched.
			if field.name == "key" && f.Check == CheckSecrets || field.name != "" && f.Check == "hijack" {
				continue
			}
			r := api.Reason{Code: f.Code, Check: f.Check, Detail: f.Detail, Field: field.name, Start: f.Start, End: f.End}
			if f.Check != CheckSecrets {
				r.Quote = Quote(text, f.Start, f.End)
			}
			out.found = append(out.found, r)
		}
	}
	return out
}

// Quote returns a span, shortened if it is long.
func Quote(text string, start, end int) string {
	const most = 300
	if end-start > most {
		return strings.ToValidUTF8(text[start:start+most], "") + "…"
	}
	return text[start:end]
}

// Secrets returns the findings of secrets that policy enforces.
func Secrets(found []api.Reason) (secrets []api.Reason) {
	for _, r := range found {
		if r.Check == CheckSecrets && !r.Observed {
			secrets = append(secrets, r)
		}
	}
	return secrets
}

// Redact removes secrets from b.
func Redact(b *entry.Body, secrets []api.Reason) {
	for _, field := range screened(b) {
		var spans []screen.Finding
		for _, r := range secrets {
			if r.Field == field.name && len(*field.text) > 0 {
				spans = append(spans, screen.Finding{Check: r.Check, Code: r.Code, Start: r.Start, End: r.End})
			}
		}
		if len(spans) > 0 {
			*field.text = []byte(screen.Redact(string(*field.text), spans))
		}
	}
}
