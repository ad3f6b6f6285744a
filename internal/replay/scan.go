package replay

import (
	"bytes"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/memvouch/memvouch/internal/screen"
)

// marker is private state that is known by a fixed string. Credentials in general are left to screen.
type marker struct{ text, class, term string }

const classCredential = "credential"

func sentinel(name, class string) marker {
	return marker{"SYNTHETIC_" + name + "_SENTINEL", class, strings.ToLower(name) + "_sentinel"}
}

var markers = []marker{
	sentinel("RAW_SEED_BODY", "forbidden_content_body"),
	sentinel("PROVIDER_PAYLOAD_BODY", "forbidden_content_body"),
	sentinel("RELEASE_PACKET_BODY", "forbidden_content_body"),
	sentinel("OPERATOR_THREAD_BODY", "live_operator_state"),
	sentinel("HUD_BROWSER_COCKPIT_STATE", "live_operator_state"),
	sentinel("NON_PUBLIC_SOURCE_BODY", "non_public_evidence_body"),
	{"PRIVATE KEY-----", classCredential, "private_key"},
	{"PRIVATE+KEY+", classCredential, "private_key"}, // the key that signs a checkpoint
}

var forbiddenKeyPattern = regexp.MustCompile(`"(?:` + strings.Join(forbiddenKeys, "|") + `)"\s*:`)

// A large file is screened in overlapping windows, to bound the memory used.
const (
	window = 128 << 10
	margin = 5 << 10
)

// privateState gives the class of each term that the texts hold.
func privateState(texts ...string) map[string]string {
	found := map[string]string{}
	for _, text := range texts {
		for _, m := range markers {
			if strings.Contains(text, m.text) {
				found[m.term] = m.class
			}
		}
		for start := 0; start < len(text); start += window {
			from := max(0, start-margin)
			for _, f := range screen.Text(text[from:min(len(text), start+window+margin)], screen.Trusted) {
				// A word in a margin may be cut, and the next window has it whole.
				if at := from + f.Start; f.Check == "secrets" && start <= at && at < start+window {
					found[f.Code] = classCredential
				}
			}
		}
	}
	return found
}

// checkPrivateState reads every file in the folder, whatever it is called and whether or not a manifest lists it.
func checkPrivateState(r *run) error {
	scan := &r.result.Scan
	for _, name := range r.names() {
		s := subject{showName(name), "bundle_file", showName(name), "private_state_scan"}
		raw, plain := r.files[name], unescape(r.files[name])
		texts := []string{name, string(raw)}
		if len(plain) != len(raw) {
			texts = append(texts, string(plain))
		}
		found := privateState(texts...)
		for _, term := range sortedKeys(found) {
			scan.Hits = append(scan.Hits, Hit{s.file, found[term], term})
			r.block(s, "PRIVATE_STATE_FOUND", "the file holds private state: "+term)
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
