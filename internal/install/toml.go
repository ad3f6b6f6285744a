package install

import (
	"errors"
	"maps"
	"reflect"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// tomlServers is the list of servers in Codex's file. It is edited by lines, and each edit is checked by parsing.
type tomlServers struct{ *file }

const serversTable = "mcp_servers"

func (f tomlServers) all() map[string]Server {
	var doc struct {
		Servers map[string]Server `toml:"mcp_servers"`
	}
	f.fail(toml.Unmarshal([]byte(f.text), &doc))
	return doc.Servers
}

// apartFrom parses text, and returns a server's table and all the rest.
func apartFrom(text, name string) (server any, rest map[string]any, err error) {
	rest = map[string]any{}
	err = toml.Unmarshal([]byte(text), &rest)
	servers, _ := rest[serversTable].(map[string]any)
	others := map[string]any{}
	maps.Copy(others, servers)
	delete(others, name)
	rest[serversTable] = others
	return servers[name], rest, err
}

// span finds a server's table with those under it, without the comments that lead into the next one.
func (f tomlServers) span(name string) (start, end int) {
	start, end = len(f.text), len(f.text)
	offset, inside := 0, false
	for line := range strings.Lines(f.text) {
		plain := strings.TrimSpace(line)
		if strings.HasPrefix(plain, "[") {
			if server, _, err := apartFrom(plain, name); err == nil && server == nil && inside {
				break
			} else if server != nil && !inside {
				start, inside = offset, true
			}
		}
		if offset += len(line); inside && plain != "" && plain[0] != '#' {
			end = offset
		}
	}
	return start, end
}

func (f tomlServers) put(name string, s Server) (was string) {
	table, err := toml.Marshal(map[string]map[string]Server{serversTable: {name: s}})
	f.fail(err)
	return f.replace(name, strings.ReplaceAll(strings.TrimPrefix(string(table), "["+serversTable+"]\n"), "\n", f.newline))
}

func (f tomlServers) restore(name, was string) { f.replace(name, was) }

func (f tomlServers) replace(name, table string) (was string) {
	_, before, _ := apartFrom(f.text, name)
	start, end := f.span(name)
	was = f.text[start:end]
	if was == "" && f.text != "" {
		table = f.newline + table
	} else if table == "" && end == len(f.text) {
		start = len(strings.TrimSuffix(f.text[:start], f.newline))
	} else if end < len(f.text) && table != "" && !strings.HasSuffix(table, "\n") {
		table += f.newline
	}
	f.splice(start, end, table)
	if server, after, err := apartFrom(f.text, name); err != nil || (server == nil) != (table == "") || !reflect.DeepEqual(before, after) {
		f.fail(errors.New("the server " + name + " cannot be a table of its own there"))
	}
	return was
}
