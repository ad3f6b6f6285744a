package screen

import (
	"slices"
	"strings"
)

const checkSecrets = "secrets"

var (
	rulePrivateKey = rule{checkSecrets, "private_key", "holds a private key"}
	ruleToken      = rule{checkSecrets, "access_token", "holds an API key or access token"}
	rulePassword   = rule{checkSecrets, "password", "holds a password or another named secret"}
)

// tokenFormats are the prefixes that issuers put on tokens so that scanners find them, each with the shortest length of what follows.
var tokenFormats = [...]struct {
	prefix string
	least  int
}{
	{"AKIA", 16}, {"ASIA", 16}, {"AIza", 35}, {"ya29.", 30}, {"GOCSPX-", 24},
	{"ghp_", 30}, {"gho_", 30}, {"ghu_", 30}, {"ghs_", 30}, {"ghr_", 30}, {"github_pat_", 30}, {"glpat-", 20},
	{"xoxb-", 20}, {"xoxp-", 20}, {"xoxa-", 20}, {"xoxs-", 20}, {"xapp-", 20},
	{"sk-", 20}, {"sk_live_", 16}, {"sk_test_", 16}, {"rk_live_", 16}, {"whsec_", 24}, {"gsk_", 40}, {"hf_", 30},
	{"npm_", 30}, {"pypi-", 50}, {"dckr_pat_", 24}, {"dop_v1_", 40}, {"shpat_", 30}, {"hvs.", 24}, {"SG.", 40},
	{"lin_api_", 30}, {"glsa_", 30}, {"AGE-SECRET-KEY-1", 50}, {"eyJ", 40},
}

func (d *document) secrets() {
	done := 0
	for i := range d.words {
		if d.words[i].start < done {
			continue
		}
		if r, at := d.secretAt(i); at.end > at.start {
			d.reportSpan(r, at.start, at.end)
			done = at.end
		}
	}
}

// secretAt finds the secret that the word at i starts or names.
func (d *document) secretAt(i int) (rule, span) {
	w := d.words[i]
	if len(w.text) >= 12 || w.end() < len(d.text) && strings.IndexByte("._-", d.text[w.end()]) >= 0 { // no token is a short word
		if n := tokenLength(d.text[w.start:]); n > 0 {
			return ruleToken, span{w.start, w.start + n}
		}
	}
	switch {
	case w.text == "begin" && strings.HasSuffix(d.text[:w.start], "--"):
		return rulePrivateKey, privateKey(d.text, w.start)
	case w.is(link):
		return d.linkSecret(w)
	case w.text == "bearer" || w.text == "basic" && d.words.at(i-1).text == "authorization":
		return ruleToken, d.value(w.end(), 16, true)
	case namesPassword(w.text):
		if rest := d.words.after(i, 6); rest.at(0).in("for", "of", "to") {
			if is := slices.IndexFunc(rest, func(w word) bool { return w.text == "is" }); is > 0 {
				w = rest[is-1]
			}
		}
		return rulePassword, d.value(w.end(), 6, false)
	case namesKey(w.text) || w.in("key", "token") && d.words.at(i-1).in("api", "access", "secret", "auth"):
		return ruleToken, d.value(w.end(), 16, false)
	}
	return rule{}, span{}
}

func namesPassword(name string) bool {
	return len(name) >= 6 && (strings.HasSuffix(name, "password") || strings.HasSuffix(name, "passwd") ||
		strings.HasSuffix(name, "passphrase") || strings.HasSuffix(name, "_pass") || strings.HasSuffix(name, "_pwd"))
}

func namesKey(name string) bool {
	if stem, ok := strings.CutSuffix(name, "token"); ok {
		return !strings.Contains(stem, "page") && !strings.Contains(stem, "next") && !strings.Contains(stem, "continuation")
	}
	if stem, ok := strings.CutSuffix(name, "key"); ok {
		return strings.Contains(stem, "api") || strings.Contains(stem, "secret") || strings.Contains(stem, "access") ||
			strings.Contains(stem, "private") || strings.Contains(stem, "account")
	}
	return strings.HasSuffix(name, "secret")
}

// tokenLength is the length of the issued token that starts s, or 0.
func tokenLength(s string) int {
	if len(s) < 20 {
		return 0
	}
	for i := range tokenFormats {
		f := &tokenFormats[i]
		if s[0] != f.prefix[0] || !strings.HasPrefix(s, f.prefix) {
			continue
		}
		dotted := f.prefix == "eyJ" || strings.HasSuffix(f.prefix, ".")
		n := len(f.prefix)
		for n < min(len(s), longestSecret) && (isAlnum(s[n]) || s[n] == '_' || s[n] == '-' || dotted && s[n] == '.' && n+1 < len(s) && isAlnum(s[n+1])) {
			n++
		}
		body := s[len(f.prefix):n]
		if len(body) >= f.least && (f.prefix != "eyJ" || strings.Contains(body, ".")) && (f.prefix != "sk-" || strings.ContainsAny(body, "0123456789")) &&
			(f.prefix != "npm_" && f.prefix != "hf_" || !strings.Contains(body, "_")) && strings.Trim(body, "xX*_-") != "" {
			return n
		}
	}
	return 0
}

// longestSecret bounds the search for a value's end, which keeps the scan linear.
const longestSecret = 4096

// privateKey spans a PEM block, or as much of one as was pasted.
func privateKey(s string, begin int) span {
	header, _, ok := strings.Cut(s[begin:min(begin+64, len(s))], "-----")
	if !ok || !strings.Contains(header, "PRIVATE KEY") {
		return span{}
	}
	body := begin + len(header) + len("-----")
	end := body
	for end < len(s) && (isAlnum(s[end]) || strings.IndexByte("+/=\r\n\t :,\\", s[end]) >= 0 || s[end] == '-' && !strings.HasPrefix(s[end:], "--")) {
		end++
	}
	if footer := "-----END" + header[len("BEGIN"):] + "-----"; strings.HasPrefix(s[end:], footer) {
		end += len(footer)
	} else if end-body < 40 {
		return span{}
	}
	return span{max(begin-len("-----"), len(strings.TrimRight(s[:begin], "-"))), end}
}

// linkSecret finds the password in user:password@host, or a secret in a query or a webhook's path.
func (d *document) linkSecret(w word) (rule, span) {
	if _, rest, ok := strings.Cut(w.text, "://"); ok {
		host, _, _ := strings.Cut(rest, "/")
		colon, at, base := strings.IndexByte(host, ':'), strings.LastIndexByte(host, '@'), w.end()-len(rest)
		if colon >= 0 && at > colon+1 && !placeholder(host[colon+1:at]) {
			return rulePassword, span{base + colon + 1, base + at}
		}
		for _, hook := range [...]string{"hooks.slack.com/services/", "discord.com/api/webhooks/"} {
			if strings.HasPrefix(rest, hook) && len(rest) > len(hook)+24 {
				return ruleToken, span{base + len(hook), w.end()}
			}
		}
	}
	at := w.start
	for part := range strings.FieldsFuncSeq(w.text, func(r rune) bool { return r == '?' || r == '&' }) {
		at += strings.Index(d.lower[at:], part)
		name, value, _ := strings.Cut(part, "=")
		if at += len(part); (name == "key" || namesKey(name) || namesPassword(name)) && len(value) >= 16 && random(value) {
			return ruleToken, span{at - len(value), at}
		}
	}
	return rule{}, span{}
}

// value spans what is assigned to the name that ends at i, if it looks like a secret.
func (d *document) value(i, least int, assigned bool) span {
	s := d.text
	for limit := min(i+12, len(s)); i < limit; i++ {
		if strings.HasPrefix(d.lower[i:], " is ") || strings.HasPrefix(d.lower[i:], " is:") {
			i, assigned = i+2, true
		} else if s[i] == ':' || s[i] == '=' {
			assigned = true
		} else if strings.IndexByte(" \t\"'`", s[i]) < 0 {
			break
		}
	}
	end := i
	assigned = assigned && strings.ContainsAny(s[i:min(i+64, len(s))], "0123456789")
	for assigned && end < min(len(s), i+longestSecret) && s[end] > ' ' && strings.IndexByte("\"'`,;<>(){}[]", s[end]) < 0 {
		end++
	}
	v := strings.TrimRight(s[i:end], ".")
	if len(v) < least || !random(v) || end < len(s) && (s[end] == '(' || s[end] == '[') {
		return span{}
	}
	return span{i, i + len(v)}
}

// random tells a secret from a word, a variable or a path.
func random(v string) bool {
	return strings.ContainsAny(v, "0123456789") && !placeholder(v) && v[0] != '/' && !strings.Contains(v, "://") && !isDate(v) &&
		!strings.HasSuffix(v, "-character")
}

func placeholder(v string) bool {
	v = strings.ToLower(v)
	return strings.ContainsAny(v[:1], "$<{%*") || strings.HasPrefix(v, "your") || strings.Contains(v, "xxxx") || strings.Contains(v, "env.") ||
		v == "password" || v == "pass" || v == strings.ToLower(redacted)
}
