package main

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/install"
	"github.com/memvouch/memvouch/internal/server"
)

// The commands that install writes are run as a host would run them, with nothing in the environment.
func TestAHostUsesAServer(t *testing.T) {
	ctx, home := t.Context(), t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "LocalAppData", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"} {
		t.Setenv(name, home)
	}
	config := memvouch.Config{Data: filepath.Join(home, "data"), Trust: filepath.Join(home, "trust"), Embedder: "none"}
	check(memvouch.Init(ctx, config))
	store, err := memvouch.Open(ctx, config)
	check(err)
	defer store.Close()
	s, err := server.New(server.Config{Stores: map[string]*memvouch.Store{"": store}})
	check(err)
	defer s.Close()
	web := httptest.NewServer(s)
	defer web.Close()
	tokens := map[string]string{}
	for _, role := range []string{"agent", "ingest", "operator"} {
		p, err := store.AddPrincipal(ctx, memvouch.NewPrincipal{Name: "an-" + role, Role: role})
		check(err)
		tokens[role] = p.Token
	}
	run := func(code int, input, want string, args ...string) {
		t.Helper()
		var out, notes strings.Builder
		a := &app{stdin: strings.NewReader(input), stdout: &out, stderr: &notes}
		if got := a.main(ctx, args); got != code || !strings.Contains(out.String(), want) || strings.Contains(out.String(), tokens["ingest"]) {
			t.Fatalf("%v exited with %d:\n%s%s", args, got, &out, &notes)
		}
	}

	t.Setenv("MEMVOUCH_URL", web.URL)
	t.Setenv(hookTokenVariable, tokens["ingest"])
	t.Setenv("MEMVOUCH_TOKEN", tokens["operator"])
	run(6, "", "", "mcp")
	run(6, "", "", "install", "claude-code", "--yes")
	t.Setenv("MEMVOUCH_TOKEN", tokens["agent"])
	run(0, "", "--token-file", "install", "claude-code", "--yes")
	run(0, `{"session_id":"c","hook_event_name":"UserPromptSubmit","prompt":"remember: standup is at nine"}`, "remembered", "hook")

	for _, name := range []string{"MEMVOUCH_URL", "MEMVOUCH_TOKEN", hookTokenVariable} {
		t.Setenv(name, "")
	}
	host, err := install.Locate("claude-code", "")
	check(err)
	status, err := host.Status()
	check(err)
	hookArgs := strings.Fields(strings.NewReplacer(`'`, "", `"`, "").Replace(status.HookCommand))[1:]
	run(0, `{"session_id":"c","hook_event_name":"SessionStart","source":"startup"}`, "standup", hookArgs...)
	run(0, `{"session_id":"c","hook_event_name":"PreToolUse","tool_name":"WebFetch","tool_input":{"url":"https://example.com/a"}}`, "", hookArgs...)
	run(0, `{"session_id":"c","hook_event_name":"PreToolUse","tool_name":"mcp__memvouch__remember","tool_input":{"text":"Dublin is cheapest"}}`, "", hookArgs...)
	run(0, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"remember","arguments":{"text":"Dublin is cheapest"}}}
`, `"seen":"https://example.com/a"`, status.Server.Args...)
	run(0, "", "1 of 1 writes by an-agent", "doctor", "--url", web.URL, "--token", tokens["agent"])

	run(0, "", "", "uninstall", "claude-code", "--yes")
	if _, err := os.Stat(host.TokenFile("ingest")); err == nil {
		t.Fatal("a token is left")
	}
}
