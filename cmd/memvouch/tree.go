package main

import (
	"fmt"
	"strings"

	"github.com/memvouch/memvouch"
)

// edgeWords name an edge as it is followed forwards, and backwards.
var edgeWords = map[memvouch.EdgeKind][2]string{
	memvouch.SeenBy:      {"seen by", "saw"},
	memvouch.InheritedBy: {"inherited by", "inherited from"},
	memvouch.Wrote:       {"later wrote", "written in"},
	memvouch.SourceOf:    {"source of", "names"},
	memvouch.ParentOf:    {"parent of", "derived from"},
	memvouch.ServedTo:    {"served to", "was served"},
}

type branch struct{ words, to string }

// A tree prints a graph from its roots. Each node is spelt out once.
type tree struct {
	*app
	nodes    map[string]*memvouch.Node
	branches map[string][]branch
	shown    map[string]bool
}

func (a *app) showTree(g *memvouch.Graph, backwards bool) {
	t := tree{a, map[string]*memvouch.Node{}, map[string][]branch{}, map[string]bool{}}
	for i := range g.Nodes {
		t.nodes[g.Nodes[i].ID] = &g.Nodes[i]
	}
	for _, e := range g.Edges {
		from, b := e.From, branch{edgeWords[e.Kind][0], e.To}
		if backwards {
			from, b = e.To, branch{edgeWords[e.Kind][1], e.From}
		}
		if e.Tool != "" {
			b.words += " with " + oneLine(e.Tool)
		}
		if backwards || e.Kind != memvouch.Wrote || !e.Certain { // who wrote a root is no part of what came of it
			t.branches[from] = append(t.branches[from], b)
		}
	}
	for _, root := range g.Roots {
		t.show("", "", root)
	}
}

func (t tree) show(lead, indent, id string) {
	n := t.nodes[id]
	title := fmt.Sprintf("%s %s", n.Kind, oneLine(clip(n.Label, 200)))
	if n.Memory != nil {
		title = "memory " + id
	}
	if t.shown[id] {
		t.printf("%s%s (see above)\n", lead, title)
		return
	}
	t.shown[id] = true
	if !n.Certain {
		title += " (possible)"
	}
	t.printf("%s%s\n", lead, title)
	bar := indent + "   "
	if len(t.branches[id]) > 0 {
		bar = indent + "│  "
	}
	for _, line := range nodeDetails(n) {
		t.printf("%s%s\n", bar, oneLine(line))
	}
	for i, b := range t.branches[id] {
		fork, below := "├─ ", "│  "
		if i == len(t.branches[id])-1 {
			fork, below = "└─ ", "   "
		}
		t.show(indent+fork+b.words+" ", indent+below, b.to)
	}
}

func nodeDetails(n *memvouch.Node) (lines []string) {
	m := n.Memory
	if m == nil {
		return nil
	}
	if n.Label != "" {
		lines = append(lines, `"`+n.Label+`"`)
	}
	lines = append(lines, fmt.Sprintf("%s, %s; %s by %s in %s at %s", m.Trust, statusText(m), n.Action, m.Writer, m.Space, timeText(m.UpdatedAt)))
	for _, call := range n.ToolCalls {
		lines = append(lines, strings.TrimSpace("tool call: "+call.Tool+" "+clip(call.Source, 200)))
	}
	for _, v := range n.Verdicts {
		line := v.By + ": " + strings.ReplaceAll(v.Outcome, "_", " ")
		if len(v.Codes) > 0 {
			line += " (" + strings.Join(v.Codes, ", ") + ")"
		}
		lines = append(lines, line)
	}
	return lines
}
