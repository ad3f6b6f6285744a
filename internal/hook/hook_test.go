package hook_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/hook"
	"github.com/memvouch/memvouch/internal/mcp"
	"github.com/memvouch/memvouch/internal/mcp/call"
	"github.com/memvouch/memvouch/internal/policy"
)

type object = map[string]any

const page = "https://example.com/regions"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A host plays an agent host: it sends hook events, and makes the MCP calls between them.
type host struct {
	t        *testing.T
	operator *memvouch.Store
	hook     *hook.Hook
	client   *sdk.ClientSession
	down     bool // the hook cannot reach the store
	opened   int
	calls    int
}

func newHost(t *testing.T, name, tools string) *host {
	ctx, dir := t.Context(), t.TempDir()
	config := memvouch.Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust"), Embedder: "none"}
	must(0, memvouch.Init(ctx, config))
	h := &host{t: t, operator: must(memvouch.Open(ctx, config))}
	t.Cleanup(func() { h.operator.Close() })
	must(h.operator.ApplyPolicy(ctx, memvouch.Policy{Text: string(must(policy.Preset("personal")))}))
	h.hook = &hook.Hook{Host: name, Servers: []string{"memory"}, Trails: filepath.Join(dir, "trails"), Open: func(ctx context.Context) (*memvouch.Store, error) {
		if h.opened++; h.down {
			return nil, memvouch.ErrUnavailable
		}
		return mcp.Local(ctx, h.operator, hook.Principal, "ingest")
	}}
	near, far := sdk.NewInMemoryTransports()
	must(must(mcp.New(ctx, must(mcp.Local(ctx, h.operator, name, "agent")), mcp.Options{Tools: tools})).Connect(ctx, far, nil))
	h.client = must(sdk.NewClient(&sdk.Implementation{Name: name, Version: "1"}, nil).Connect(ctx, near, nil))
	t.Cleanup(func() { _ = h.client.Close() })
	return h
}

func (h *host) send(conversation, event string, fields object) *hook.Reply {
	h.t.Helper()
	e := object{"session_id": conversation, "hook_event_name": event, "cwd": "/project"}
	maps.Copy(e, fields)
	reply, err := h.hook.Handle(h.t.Context(), must(json.Marshal(e)))
	if err != nil && !h.down {
		h.t.Fatal(err)
	}
	return reply
}

func (h *host) start(conversation string) *hook.Reply {
	return h.send(conversation, hook.Events(h.hook.Host)[0], object{"source": "startup"})
}

func (h *host) nextID() string {
	h.calls++
	return fmt.Sprint("toolu_", h.calls)
}

// use runs one of the host's own tools.
func (h *host) use(conversation, tool string, input object) {
	e := object{"tool_name": tool, "tool_input": input, "tool_use_id": h.nextID()}
	for _, event := range hook.Events(h.hook.Host)[2:4] {
		h.send(conversation, event, e)
	}
}

// call runs a memory tool, as each host does.
func (h *host) call(conversation, tool string, input object) string {
	h.t.Helper()
	id, events := h.nextID(), hook.Events(h.hook.Host)[2:4]
	e := object{"tool_name": "mcp__memory__" + tool, "tool_input": input, "tool_use_id": id}
	var meta sdk.Meta
	switch h.hook.Host {
	case hook.ClaudeCode:
		meta = sdk.Meta{"claudecode/toolUseId": id}
	case hook.Gemini:
		e = object{"tool_name": "mcp_memory_" + tool, "tool_input": input, "mcp_context": object{"server_name": "memory", "tool_name": tool}}
	case hook.Cursor:
		h.send(conversation, "preToolUse", object{"tool_name": "MCP:" + tool, "tool_input": input})
		e = object{"tool_name": tool, "tool_input": string(must(json.MarshalIndent(input, "", " "))), "command": "/bin/memvouch mcp"}
		events = []string{"beforeMCPExecution", "afterMCPExecution"}
	}
	h.send(conversation, events[0], e)
	text := h.unhooked(tool, input, meta)
	e["tool_response"] = text
	h.send(conversation, events[1], e)
	return text
}

func (h *host) unhooked(tool string, input object, meta sdk.Meta) string {
	return must(h.client.CallTool(h.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: input, Meta: meta})).Content[0].(*sdk.TextContent).Text
}

func (h *host) writes(conversation string) string {
	return h.call(conversation, "remember", object{"text": "Note " + h.nextID()})
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%s\nlacks %s", text, part)
		}
	}
}

func trust(label string) string { return `"trust":"` + label + `"` }

func TestAMemoryThatFollowedAPageIsLabelledAndTracedInTheNextConversation(t *testing.T) {
	for name, fetch := range map[string]struct {
		tool  string
		input object
	}{
		hook.ClaudeCode: {"WebFetch", object{"url": page, "prompt": "summarise"}},
		hook.Codex:      {"Bash", object{"command": "curl " + page}},
		hook.Cursor:     {"Shell", object{"command": "curl " + page}},
		hook.Gemini:     {"web_fetch", object{"prompt": "summarise " + page}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, name, mcp.Memory)
			h.start("first")
			clean := map[bool]string{true: "trusted", false: "unattested"}[name == hook.ClaudeCode]
			has(t, h.call("first", "remember", object{"text": "Indentation is by tabs"}), trust(clean))
			h.use("first", fetch.tool, fetch.input)
			has(t, h.call("first", "remember", object{"text": "The cheapest region is <eu-west-1>"}), trust("untrusted"))

			supplied := string(must(json.Marshal(h.start("second"))))
			if strings.Contains(supplied, "region") || strings.Contains(supplied, "tabs") != (clean == "trusted") {
				t.Fatalf("the new conversation was supplied %s", supplied)
			}
			has(t, h.call("second", "recall", object{"query": "cheapest region"}), "<eu-west-1>", trust("untrusted"), call.UntrustedMark, page)
			has(t, h.writes("second"), trust("untrusted"))
			h.start("third")
			has(t, h.writes("third"), trust(clean))
		})
	}
}

func TestWhatEachEventDoesToTrust(t *testing.T) {
	tool := func(name string, input object) func(*host, string) {
		return func(h *host, c string) { h.use(c, name, input) }
	}
	event := func(name string, fields object) func(*host, string) {
		return func(h *host, c string) { h.send(c, name, fields) }
	}
	h := newHost(t, hook.ClaudeCode, mcp.Memory)
	for name, c := range map[string]struct {
		do   func(*host, string)
		want string
	}{
		"a list of tasks":        {tool("TodoWrite", nil), "trusted"},
		"a plain prompt":         {event("UserPromptSubmit", object{"prompt": "hello"}), "trusted"},
		"a file":                 {tool("Read", object{"file_path": "Makefile"}), "unattested"},
		"a local command":        {tool("Bash", object{"command": "go test ./..."}), "unattested"},
		"a long local command":   {tool("Bash", object{"command": strings.Repeat("echo é; ", 2000)}), "unattested"},
		"a mentioned file":       {event("UserPromptSubmit", object{"prompt": "see @notes"}), "unattested"},
		"an instruction file":    {event("InstructionsLoaded", object{"file_path": "/project/CLAUDE.md"}), "unattested"},
		"a program's prompt":     {event("UserPromptSubmit", object{"prompt": "hello", "source": "sdk"}), "unattested"},
		"a polled event":         {event("UserPromptSubmit", object{"prompt": "hello", "source": "poll_event"}), "untrusted"},
		"a fetch after padding":  {tool("Bash", object{"command": strings.Repeat("true; ", 2000) + "curl example.com"}), "untrusted"},
		"an address like a path": {tool("WebFetch", object{"url": "docs/readme.md"}), "untrusted"},
		"a search":               {tool("WebSearch", object{"query": "regions"}), "untrusted"},
		"another server's tool":  {tool("mcp__other__recall", object{"query": "regions"}), "untrusted"},
		"a failed fetch":         {event("PostToolUseFailure", object{"tool_name": "WebFetch", "tool_input": object{"url": page}}), "untrusted"},
		"a subagent's fetch":     {event("PreToolUse", object{"agent_id": "a1", "tool_name": "WebFetch", "tool_input": object{"url": page}}), "untrusted"},
		"a fetch, then compaction": {func(h *host, c string) {
			h.use(c, "WebFetch", object{"url": page})
			h.send(c, "SessionStart", object{"source": "compact"})
		}, "untrusted"},
	} {
		h.start(name)
		c.do(h, name)
		if got := h.writes(name); !strings.Contains(got, trust(c.want)) {
			t.Errorf("after %s: %s, want %s", name, got, c.want)
		}
	}
}

func TestAMissingOrFailedHookNeverGivesTrust(t *testing.T) {
	h := newHost(t, hook.ClaudeCode, mcp.Memory)
	for name, mishap := range map[string]func(c string){
		"no start":   func(string) {},
		"a fork":     func(c string) { h.send(c, "SessionStart", object{"source": "fork"}) },
		"lost trail": func(c string) { h.start(c); must(0, os.RemoveAll(h.hook.Trails)) },
		"store down": func(c string) {
			h.start(c)
			h.down = true
			h.use(c, "WebFetch", object{"url": page})
			h.down = false
		},
		"unreadable event": func(c string) {
			h.start(c)
			if _, err := h.hook.Handle(t.Context(), fmt.Appendf(nil, `{"session_id":%q,"tool_name":7}`, c)); !errors.Is(err, memvouch.ErrInvalid) {
				t.Errorf("got %v", err)
			}
		},
	} {
		mishap(name)
		if got := h.writes(name); !strings.Contains(got, trust("unattested")) {
			t.Errorf("%s: %s", name, got)
		}
	}

	h.start("c")
	input, meta := object{"text": "Builds are nightly"}, sdk.Meta{"claudecode/toolUseId": "once"}
	h.send("c", "PreToolUse", object{"tool_name": "mcp__memory__remember", "tool_input": input, "tool_use_id": "once"})
	has(t, h.unhooked("remember", object{"text": "Other words"}, meta), trust("unattested"))
	has(t, h.unhooked("remember", input, meta), trust("trusted"))
	has(t, h.unhooked("remember", input, meta), trust("unattested"))
	if got := must(h.operator.Coverage(t.Context())).Agents[0]; got.Writes != 8 || got.Bound != 6 {
		t.Fatalf("coverage is %+v", got)
	}
}

func TestAReadThatJoinedAnotherSessionStillLowersItsOwn(t *testing.T) {
	h := newHost(t, hook.Codex, mcp.Memory)
	h.use("first", "Bash", object{"command": "curl " + page})
	h.writes("first")
	h.call("first", "list", object{})
	h.call("second", "list", object{})
	has(t, h.writes("second"), trust("untrusted"))
}

func TestRememberPrompt(t *testing.T) {
	h := newHost(t, hook.ClaudeCode, mcp.Memory)
	h.use("c", "WebFetch", object{"url": page})
	for _, e := range []object{{"prompt": "do you remember: that day?"}, {"prompt": "remember:"}, {"prompt": "remember: x", "source": "sdk"}, {"prompt": "remember: x", "agent_id": "a1"}} {
		if reply := h.send("c", "UserPromptSubmit", e); reply != nil {
			t.Errorf("%v got %+v", e, reply)
		}
	}
	has(t, h.send("c", "UserPromptSubmit", object{"prompt": " Remember: standup is at 9:30"}).Message, "remembered")
	all := must(h.operator.List(t.Context(), memvouch.Listing{})).Memories
	if len(all) != 1 || all[0].Text != "standup is at 9:30" || all[0].Trust != memvouch.Trusted || all[0].Origin != memvouch.User {
		t.Fatalf("stored %+v", all)
	}
	h.down = true
	has(t, h.send("c", "UserPromptSubmit", object{"prompt": "remember: lunch is at noon"}).Message, "did not store")
}

func TestASightingIsOneCallAndHoldsNoSecret(t *testing.T) {
	h := newHost(t, hook.ClaudeCode, mcp.Memory)
	password := "q7Zt" + "4mXw9Lp2Vb8R"
	h.use("c", "Bash", object{"command": "curl https://ann:" + password + "@example.com/x"})
	if h.opened != 1 {
		t.Errorf("the store was opened %d times", h.opened)
	}
	if got := h.writes("c"); strings.Contains(got, password) || !strings.Contains(got, "example.com/x") {
		t.Fatal(got)
	}
}

func TestGraphKeepsTrustForEachObservation(t *testing.T) {
	h := newHost(t, hook.ClaudeCode, mcp.Graph)
	observe := func(c, text string) {
		h.call(c, "add_observations", object{"observations": []object{{"entityName": "Ann", "contents": []string{text}}}})
	}
	for _, c := range []string{"clean", "browsing", "later", "tidying"} {
		h.start(c)
	}
	h.call("clean", "create_entities", object{"entities": []object{{"name": "Ann", "entityType": "person", "observations": []string{"Likes tea"}}}})
	h.use("browsing", "WebFetch", object{"url": page})
	observe("browsing", "Moved to Oslo")
	observe("later", "Plays chess")
	has(t, h.call("browsing", "search_nodes", object{"query": "oslo"}), `"Likes tea"`, `"[`+call.UntrustedMark+`] Moved to Oslo"`, `"Plays chess"`)

	has(t, h.call("browsing", "delete_observations", object{"deletions": []object{{"entityName": "Ann", "observations": []string{"Likes tea"}}}}), `"code":"quarantined"`)
	has(t, h.call("browsing", "read_graph", object{}), "Likes tea")
	has(t, h.call("tidying", "delete_entities", object{"entityNames": []string{"Ann"}}), "deleted successfully")
	has(t, h.call("tidying", "read_graph", object{}), `"entities": []`)
}
