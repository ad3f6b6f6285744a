package main

import (
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/memvouch/memvouch"
)

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const hostile = "red\x1b[31m\a\b\r\x7f\u009b\u202e\U000e0041\nforged line"
	s := newShell(t)
	s.must("principal", "add", "bot", "--role", "agent")
	write := []string{"remember", hostile, "--key", hostile, "--meta", hostile + "=" + hostile, "--source", hostile, "--space", hostile, "--json"}
	m := document[memvouch.Memory](t, s.must(append(write, "--origin", "user")...))
	if m.Text != hostile {
		t.Errorf("JSON changed the text to %q", m.Text)
	}
	if out := s.run(append(write, "--origin", "user", "--as", "bot")...); out.code != 4 {
		t.Fatalf("no case to show: %+v", out)
	}
	for _, args := range [][]string{
		{"get", m.ID}, {"history", m.ID}, {"list", "--under"}, {"recall", "red", "--under", "--untrusted"}, {"spaces"}, {"export"},
		{"review", "list"}, {"review", "show", m.ID}, {"session", "saw", hostile, "--source", hostile},
		{"import", hostile}, {"get", "--key", hostile}, {"list", "--limit", hostile}, {"list", "--" + hostile}, {hostile},
	} {
		for _, mode := range []string{"--json=false", "--json"} {
			out := s.run(append(args, mode)...)
			all := out.stdout + out.stderr
			raw := strings.ContainsFunc(all, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Cf) })
			if raw || strings.Contains(all, "\nforged") || !strings.Contains(all, "red") {
				t.Errorf("%q %s printed %q", args, mode, all)
			}
		}
	}
}

func TestExportKeepsCharactersAcrossWrites(t *testing.T) {
	s := newShell(t)
	text := strings.Repeat("語\u200d😀", 2000)
	s.must("remember", "short")
	s.must("remember", text)
	if !slices.Equal(s.texts(), []string{"short", text}) {
		t.Error("the export changed the text")
	}
}
