package attest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/policy"
)

func TestEveryFormatGivesTheSameFacts(t *testing.T) {
	want := Facts{"deploy.region": "us-east-1", "deploy.version": "1.10", "zones": `["a",2]`, "price": "$HOME #1"}
	for name, text := range map[string]string{
		"facts.json": `{"deploy": {"region": "us-east-1", "version": 1.10}, "zones": ["a", 2], "price": "$HOME #1", "unset": null}`,
		"facts.yaml": "# facts\ndeploy:\n  <<: {region: us-east-1, version: 2}\n  version: 1.10\nzones: [a, 2]\nprice: '$HOME #1'\nunset:\n",
		".env":       "# facts\nexport deploy.region=us-east-1 # east\n\ndeploy.version = 1.10\nzones='[\"a\",2]'\nprice=\"$HOME #1\"\nunset=\n",
	} {
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r")} {
			for _, hint := range []string{name, ""} {
				if got, err := Read(hint, strings.NewReader(saved), MaxBytes); err != nil || !maps.Equal(got, want) {
					t.Errorf("%s as %q: got %v, %v", name, hint, got, err)
				}
			}
		}
	}
}

func TestUnclearFactsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"A=1\nA=2":                   `line 2: "A" has two values`,
		"A=1\nnonsense":              "line 2: this is not a fact",
		"A=\"one\ntwo\"":             "line 1: the quote does not close",
		`{"a.b": 1, "a": {"b": 2}}`:  "two values",
		`{"a": 1`:                    "JSON",
		"a: &a {b: *a}":              "contains itself",
		"<html>maintenance</html>":   "not keys with values",
		strings.Repeat("A=1\n", 100): "more than 100 bytes",
	} {
		if _, err := Read("", strings.NewReader(text), 100); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestFetchKeepsToWhatPolicyNames(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/facts", http.StatusFound)
		case "/slow":
			<-r.Context().Done()
		case "/large":
			_, _ = fmt.Fprintf(w, `{"region": %q}`, strings.Repeat("x", 100))
		default:
			_, _ = fmt.Fprint(w, `{"region": "us-east-1", "other": "x"}`)
		}
	}))
	defer server.Close()
	fetch := func(path string, timeout time.Duration) (Facts, error) {
		return Fetch(t.Context(), policy.LiveSource{URL: server.URL + path, Keys: []string{"region"}, Timeout: timeout, MaxBytes: 100})
	}
	if got, err := fetch("/facts", time.Minute); err != nil || !maps.Equal(got, Facts{"region": "us-east-1"}) {
		t.Errorf("got %v, %v", got, err)
	}
	for path, timeout := range map[string]time.Duration{"/moved": time.Minute, "/large": time.Minute, "/slow": 20 * time.Millisecond} {
		if got, err := fetch(path, timeout); err == nil {
			t.Errorf("%s gave %v", path, got)
		}
	}
}
