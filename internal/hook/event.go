package hook

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
)

// The hosts that have hooks.
const (
	ClaudeCode = "claude-code"
	Codex      = "codex"
	Cursor     = "cursor"
	Gemini     = "gemini"
)

// A moment is what an event means, whatever the host calls it.
type moment int

const (
	start moment = iota + 1
	prompt
	before
	after
	loaded // an instruction file entered the context
)

type subscription struct {
	event string
	moment
}

func subscriptions(host string) []subscription {
	common := []subscription{{"SessionStart", start}, {"UserPromptSubmit", prompt}, {"PreToolUse", before}, {"PostToolUse", after}}
	switch host {
	case ClaudeCode:
		return append(common, subscription{"PostToolUseFailure", after}, subscription{"InstructionsLoaded", loaded})
	case Codex:
		return common
	case Cursor:
		return []subscription{
			{"sessionStart", start}, {"beforeSubmitPrompt", prompt}, {"preToolUse", before}, {"postToolUse", after},
			{"beforeMCPExecution", before}, {"afterMCPExecution", after},
		}
	case Gemini:
		return []subscription{{"SessionStart", start}, {"BeforeAgent", prompt}, {"BeforeTool", before}, {"AfterTool", after}}
	}
	return nil
}

// Events returns the names of the events that a host should send, and none for a host without hooks.
func Events(host string) (names []string) {
	for _, s := range subscriptions(host) {
		names = append(names, s.event)
	}
	return names
}

// An event has the fields that any of the hosts sends.
type event struct {
	Name           string   `json:"hook_event_name"`
	SessionID      string   `json:"session_id"`
	ConversationID string   `json:"conversation_id"`
	AgentID        string   `json:"agent_id"`
	Cwd            string   `json:"cwd"`
	Roots          []string `json:"workspace_roots"`
	Source         string   `json:"source"` // why the conversation starts, or who sent the prompt
	Prompt         string   `json:"prompt"`
	FilePath       string   `json:"file_path"`

	Tool     string          `json:"tool_name"`
	ToolID   string          `json:"tool_use_id"`
	Input    json.RawMessage `json:"tool_input"`
	Response json.RawMessage `json:"tool_response"`
	Result   json.RawMessage `json:"result_json"`

	ServerName    string `json:"mcp_server_name"`
	ServerCommand string `json:"command"`
	MCP           struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"`

	moment moment
	// session is shared with the conversation's subagents, since text passes both ways at any time.
	session string
}

// parse fills in the session whenever it can, so that even an event that it refuses is known to be missing.
func parse(host string, data []byte) (*event, error) {
	e := new(event)
	err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), e)
	if id := cmp.Or(e.ConversationID, e.SessionID); id != "" {
		e.session = host + ":" + id
	}
	if err != nil {
		return e, fault.New(fault.Invalid, "the event is not what %s sends (%w); run `memvouch doctor`", host, err)
	}
	if e.session == "" {
		return e, fault.New(fault.Invalid, "the event names no session; run `memvouch doctor`")
	}
	for _, s := range subscriptions(host) {
		if s.event == e.Name {
			e.moment = s.moment
		}
	}
	if e.Cwd == "" && len(e.Roots) > 0 {
		e.Cwd = e.Roots[0]
	}
	// Cursor sends an MCP call's arguments as a string of JSON.
	if quoted := ""; json.Unmarshal(e.Input, &quoted) == nil && json.Valid([]byte(quoted)) {
		e.Input = json.RawMessage(quoted)
	}
	return e, nil
}

// toolOf returns the name under which one of the servers knows the event's tool, if it is theirs.
func (e *event) toolOf(servers []string) string {
	for _, server := range servers {
		if tool, ok := strings.CutPrefix(e.Tool, "mcp__"+server+"__"); ok {
			return tool
		}
		if e.MCP.Server == server {
			return e.MCP.Tool
		}
		byCommand := e.ServerName == "" && (e.ServerCommand == server || strings.Contains(e.ServerCommand, "memvouch"))
		if strings.HasSuffix(e.Name, "MCPExecution") && (e.ServerName == server || byCommand) {
			return e.Tool
		}
	}
	return ""
}
