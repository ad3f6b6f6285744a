package install

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/hook"
)

// Server is an entry in a host's list of MCP servers.
type Server struct {
	Command string            `json:"command" toml:"command"`
	Args    []string          `json:"args" toml:"args"`
	Env     map[string]string `json:"env,omitempty" toml:"env,omitempty"`
}

// Flag returns the value that the entry gives a flag.
func (s Server) Flag(name string) string {
	if i := slices.Index(s.Args, name); i >= 0 && i+1 < len(s.Args) {
		return s.Args[i+1]
	}
	return ""
}

func (s Server) isOurs() bool {
	return len(s.Args) > 0 && s.Args[0] == "mcp" && (strings.Contains(s.Command, "memvouch") || s.Flag("--tools") != "" && s.Flag("--trust")+s.Flag("--token-file") != "")
}

func (s Server) isReference() bool {
	return slices.ContainsFunc(append([]string{s.Command}, s.Args...), func(word string) bool {
		return strings.Contains(word, "@modelcontextprotocol/server-memory") || strings.HasSuffix(word, "mcp-server-memory") || strings.HasPrefix(word, "mcp/memory")
	})
}

// A serverList is the servers in one file, whatever its syntax.
type serverList interface {
	all() map[string]Server
	// put adds or replaces a server, and returns the text that it replaced.
	put(name string, s Server) (was string)
	// restore puts such text back, or removes the server if there was none.
	restore(name, was string)
}

// config is a host's files, loaded.
type config struct {
	*Host
	files   []*file
	servers serverList
	hooks   *file
}

func (h *Host) load() *config {
	f := load(h.Servers)
	c := &config{Host: h, files: []*file{f}, servers: jsonServers{f}, hooks: f}
	if f.isTOML() {
		c.servers = tomlServers{f}
	}
	if h.Hooks != "" && h.Hooks != h.Servers {
		c.hooks = load(h.Hooks)
		c.files = append(c.files, c.hooks)
	}
	return c
}

func (c *config) err() error { return cmp.Or(c.files[0].err, c.hooks.err) }

func (c *config) server(is func(Server) bool) (name string, s Server) {
	all := c.servers.all()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if is(all[name]) {
			return name, all[name]
		}
	}
	return "", Server{}
}

// hookOf returns the command of our hook for an event, and a function that removes it.
func (c *config) hookOf(event string) (command string, remove func()) {
	ours := func(it item) bool {
		var handler struct{ Command string }
		c.hooks.decode(it.value, &handler)
		command = handler.Command
		return strings.Contains(command, " hook "+c.Name+" --server ")
	}
	list := c.hooks.find("hooks", event)
	for i, group := range itemsOf(list) {
		if ours(group) {
			return command, func() { c.hooks.remove(list, i) }
		}
		members := itemsOf(group.value)
		if at := indexOf(members, "hooks"); at >= 0 {
			handlers := itemsOf(members[at].value)
			if j := slices.IndexFunc(handlers, ours); j >= 0 && len(handlers) == 1 {
				return command, func() { c.hooks.remove(list, i) }
			} else if j >= 0 { // the user has put a hook of their own beside it
				return command, func() { c.hooks.remove(members[at].value, j) }
			}
		}
	}
	return "", nil
}

func (c *config) removeHook(event string) {
	for _, remove := c.hookOf(event); remove != nil; _, remove = c.hookOf(event) {
		remove()
	}
}

// Status is what a host's files say of memvouch.
type Status struct {
	Server        Server // with no command if there is none
	HookCommand   string
	MissingEvents []string
	HooksOff      bool // a setting switches every hook off
}

// Status reads a host's files.
func (h *Host) Status() (Status, error) {
	c := h.load()
	var s Status
	_, s.Server = c.server(Server.isOurs)
	for _, event := range hook.Events(h.Name) {
		if command, _ := c.hookOf(event); command == "" {
			s.MissingEvents = append(s.MissingEvents, event)
		} else {
			s.HookCommand = command
		}
	}
	if h.Hooks != "" {
		c.hooks.decode(c.hooks.find("disableAllHooks"), &s.HooksOff)
	}
	return s, c.err()
}
