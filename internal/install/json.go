package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"
)

// JSON files are edited as text, by the offsets that a parse gives, so that all else keeps its bytes.

// An item is a member of an object or an element of a list.
type item struct {
	name  string
	start int // of the name, if there is one
	value *hujson.Value
}

func itemsOf(v *hujson.Value) (items []item) {
	if v == nil {
		return nil
	}
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i := range c.Members {
			m := &c.Members[i]
			items = append(items, item{m.Name.Value.(hujson.Literal).String(), m.Name.StartOffset, &m.Value})
		}
	case *hujson.Array:
		for i := range c.Elements {
			items = append(items, item{"", c.Elements[i].StartOffset, &c.Elements[i]})
		}
	}
	return items
}

// indexOf finds the last member of a name, which is the one that a host reads.
func indexOf(items []item, name string) int {
	for i, it := range slices.Backward(items) {
		if it.name == name {
			return i
		}
	}
	return -1
}

// find returns the value at a path, or nil. A failure to parse is kept in f.err.
func (f *file) find(path ...string) *hujson.Value {
	root, err := hujson.Parse([]byte(f.text))
	if err != nil {
		f.fail(errors.New(strings.TrimPrefix(err.Error(), "hujson: ")))
		return nil
	}
	v := &root
	holder := "the file"
	for _, name := range path {
		if v != &root && v.Value.Kind() == 'n' {
			return nil
		}
		if v.Value.Kind() != '{' {
			f.fail(errors.New(holder + " is not a JSON object"))
			return nil
		}
		holder = strconv.Quote(name)
		items := itemsOf(v)
		i := indexOf(items, name)
		if i < 0 {
			return nil
		}
		v = items[i].value
	}
	return v
}

func (f *file) source(v *hujson.Value) string { return f.text[v.StartOffset:v.EndOffset] }

// decode reads a value, and leaves out whatever does not fit the type.
func (f *file) decode(v *hujson.Value, into any) {
	if v == nil {
		return
	}
	if plain, err := hujson.Standardize([]byte(f.source(v))); err == nil {
		_ = json.Unmarshal(plain, into)
	}
}

func (f *file) splice(start, end int, text string) { f.text = f.text[:start] + text + f.text[end:] }

// indentAt returns the indentation of the line that holds an offset.
func (f *file) indentAt(offset int) string {
	line := f.text[strings.LastIndexByte(f.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// step is the file's unit of indentation.
func (f *file) step() string {
	if items := itemsOf(f.find()); len(items) > 0 && f.indentAt(items[0].start) != "" {
		return f.indentAt(items[0].start)
	}
	return "  "
}

func (f *file) render(value any, indent string) string {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent(indent, f.step())
	f.fail(enc.Encode(value))
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", f.newline)
}

// insert puts an item first in an object or a list, where it parts no comment from the item that it is about.
func (f *file) insert(into *hujson.Value, name string, value any) {
	outer := f.indentAt(into.StartOffset)
	indent := outer + f.step()
	text := f.newline + indent
	if name != "" {
		text += f.render(name, "") + ": "
	}
	text += f.render(value, indent)
	if len(itemsOf(into)) > 0 {
		text += ","
	} else if into.EndOffset-into.StartOffset == len("{}") {
		text += f.newline + outer
	}
	f.splice(into.StartOffset+1, into.StartOffset+1, text)
}

// remove undoes insert.
func (f *file) remove(from *hujson.Value, i int) {
	items := itemsOf(from)
	it := items[i]
	end := it.value.EndOffset
	comma := end + len(it.value.AfterExtra)
	if comma < len(f.text) && f.text[comma] == ',' {
		end = comma + 1
	}
	start := it.start
	if line := strings.TrimRight(f.text[:start], " \t"); strings.HasSuffix(line, "\n") {
		// The line's break stays if it ends a comment and more follows on this line.
		if rest := strings.TrimLeft(f.text[end:], " \t\r"); strings.HasPrefix(rest, "\n") || !strings.Contains(f.lineBefore(len(line)-1), "//") {
			start = len(strings.TrimSuffix(line[:len(line)-1], "\r"))
		}
	}
	if len(items) == 1 && strings.TrimSpace(f.text[from.StartOffset+1:start]+f.text[end:from.EndOffset-1]) == "" {
		start, end = from.StartOffset+1, from.EndOffset-1
	}
	last := i > 0 && end == it.value.EndOffset
	f.splice(start, end, "")
	if last { // so the comma before it would trail
		comma := items[i-1].value.EndOffset + len(items[i-1].value.AfterExtra)
		f.splice(comma, comma+1, "")
	}
}

func (f *file) lineBefore(offset int) string {
	return f.text[strings.LastIndexByte(f.text[:offset], '\n')+1 : offset]
}

// ensure returns the value at a path, after adding empty there, and objects on the way, if they are missing.
func (f *file) ensure(empty any, path ...string) *hujson.Value {
	if v := f.find(path...); v != nil && len(path) > 0 && v.Value.Kind() == 'n' { // how some programs save an empty setting
		f.splice(v.StartOffset, v.EndOffset, f.render(empty, ""))
		return f.find(path...)
	} else if v != nil || f.err != nil {
		return v
	}
	last := len(path) - 1
	if parent := f.ensure(struct{}{}, path[:last]...); parent != nil {
		f.insert(parent, path[last], empty)
		f.added = append(f.added, path)
	}
	return f.find(path...)
}

// prune removes the value at a path if it is an empty object or list, or is all that is left in the file.
func (f *file) prune(path []string) {
	v, parent := f.find(path...), f.find(path[:len(path)-1]...)
	if v == nil {
		return
	}
	inside := strings.Join(strings.Fields(f.source(v)), "")
	if inside == "{}" || inside == "[]" || path[0] == "version" && len(itemsOf(f.find("hooks"))) == 0 {
		f.remove(parent, indexOf(itemsOf(parent), path[len(path)-1]))
	}
}

// jsonServers is the list of servers in a JSON file.
type jsonServers struct{ *file }

const serversKey = "mcpServers"

func (f jsonServers) all() map[string]Server {
	servers := map[string]Server{}
	for _, it := range itemsOf(f.find(serversKey)) {
		var s Server
		f.decode(it.value, &s)
		servers[it.name] = s
	}
	return servers
}

func (f jsonServers) put(name string, s Server) (was string) {
	if old := f.find(serversKey, name); old != nil {
		was = f.source(old)
		f.splice(old.StartOffset, old.EndOffset, f.render(s, f.indentAt(old.StartOffset)))
	} else if all := f.ensure(struct{}{}, serversKey); all != nil {
		f.insert(all, name, s)
	}
	return was
}

func (f jsonServers) restore(name, was string) {
	if v, all := f.find(serversKey, name), f.find(serversKey); v != nil && was != "" {
		f.splice(v.StartOffset, v.EndOffset, was)
	} else if v != nil {
		f.remove(all, indexOf(itemsOf(all), name))
	}
}
