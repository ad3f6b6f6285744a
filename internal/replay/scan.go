package replay

import (
	"bytes"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// term is one kind of private state. Its pattern begins with a literal, which keeps the search fast.
type term struct {
	id, class string
	pattern   *regexp.Regexp
	wordStart bool // so that "task-…" is not taken for "sk-…"
}

func sentinel(name, class string) term {
	return term{strings.ToLower(name) + "_sentinel", class, regexp.MustCompile("SYNTHETIC_" + name + "_SENTINEL"), false}
}

func credential(id, pattern string, wordStart bool) term {
	return term{id, "credential", regexp.MustCompile(pattern), wordStart}
}

var terms = []term{
	sentinel("RAW_SEED_BODY", "forbidden_content_body"),
	sentinel("PROVIDER_PAYLOAD_BODY", "forbidden_content_body"),
	sentinel("RELEASE_PACKET_BODY", "forbidden_content_body"),
	sentinel("OPERATOR_THREAD_BODY", "live_operator_state"),
	sentinel("HUD_BROWSER_COCKPIT_STATE", "live_operator_state"),
	sentinel("NON_PUBLIC_SOURCE_BODY", "non_public_evidence_body"),
	credential("private_key", `-----BEGIN [A-Z ]{0,20}PRIVATE KEY`, false),
	credential("note_signing_key", `PRIVATE\+KEY\+`, false),
	credential("aws_access_key", `A[KS]IA[A-Z0-9]{16}\b`, true),
	credential("github_token", `g(?:h[pousr]|ithub_pat)_\w{30}`, true),
	credential("api_key", `sk(?:-[\w-]{20}|_live_\w{16})`, true),
	credential("google_api_key", `AIza[\w-]{35}`, true),
	credential("slack_token", `xox[abprs]-[\w-]{10}`, true),
	credential("json_web_token", `\.eyJ[\w-]{8,}\.[\w-]{8}`, false),
	credential("bearer_token", `Bearer [\w.~+/-]{20}`, true),
	credential("url_password", `://[^\s/:@"]+:[^\s/@"]+@`, false),
}

var forbiddenKeyPattern = regexp.MustCompile(`"(?:` + strings.Join(forbiddenKeys, "|") + `)"\s*:`)

func (t term) in(text []byte) bool {
	for from := 0; ; {
		at := t.pattern.FindIndex(text[from:])
		if at == nil {
			return false
		}
		start := from + at[0]
		if !t.wordStart || start == 0 || !isAlphanumeric(rune(text[start-1])) {
			return true
		}
		from = start + 1
	}
}

// checkPrivateState reads every file in the folder, whatever it is called and whether or not a manifest lists it.
func checkPrivateState(r *run) error {
	scan := &r.result.Scan
	for _, name := range r.names() {
		s := subject{showName(name), "bundle_file", showName(name), "private_state_scan"}
		raw := r.files[name]
		plain := unescape(raw)
		for _, t := range terms {
			if t.in([]byte(name)) || t.in(raw) || len(plain) != len(raw) && t.in(plain) {
				scan.Hits = append(scan.Hits, Hit{s.file, t.class, t.id})
				r.block(s, "PRIVATE_STATE_FOUND", "the file holds private state: "+t.id)
			}
		}
		v, parsed := r.parsed[name]
		otherJSON := !parsed && strings.HasPrefix(strings.ToLower(path.Ext(name)), ".json")
		if hasForbiddenKey(v) && !showsForbiddenKey(name) || otherJSON && forbiddenKeyPattern.Match(plain) {
			r.block(s, "PRIVATE_BODY_EXPORT", "the file holds a key that is meant for a private body")
		}
	}
	scan.Files, scan.HitCount, scan.BlockingHits, scan.Status = len(r.files), len(scan.Hits), len(scan.Hits), Pass
	if len(scan.Hits) > 0 {
		scan.Status = "blocked_private_state"
	}
	return nil
}

// unescape uncovers ASCII that JSON escapes or UTF-16's zero bytes would hide.
func unescape(raw []byte) []byte {
	if !bytes.ContainsAny(raw, "\x00\\") {
		return raw
	}
	raw = bytes.ReplaceAll(raw, []byte{0}, nil)
	out := make([]byte, 0, len(raw))
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		if rest := raw[i+1:]; c == '\\' && len(rest) > 0 {
			if len(rest) >= 5 && rest[0] == 'u' {
				if n, err := strconv.ParseUint(string(rest[1:5]), 16, 16); err == nil {
					c, i = byte(min(n, 0x80)), i+5
				}
			} else if at := strings.IndexByte(`/"nrtbf`, rest[0]); at >= 0 {
				c, i = "/\"\n\r\t\b\f"[at], i+1
			}
		}
		out = append(out, c)
	}
	return out
}
