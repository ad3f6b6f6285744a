package mcp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/mcp/call"
)

// untrustedPrefix marks an observation, which as a bare string has no room for a label.
const untrustedPrefix = "[" + call.UntrustedMark + "] "

// A graph is the reference server's, with more fields only where there is something to warn of.
type graph struct {
	Notice    string          `json:"notice,omitempty"`
	Entities  []shownEntity   `json:"entities"`
	Relations []shownRelation `json:"relations"`
}

type shownEntity struct {
	Warning string `json:"warning,omitempty"`
	entity
}

type shownRelation struct {
	Warning string `json:"warning,omitempty"`
	relation
}

// graphLabels has the shape of a graph, with a label in place of each part.
type graphLabels struct {
	Entities  []entityLabels `json:"entities"`
	Relations []label        `json:"relations"`
}

type entityLabels struct {
	label
	Observations []label `json:"observations"`
}

type label struct {
	ID    string         `json:"id,omitempty"`
	Trust memvouch.Trust `json:"trust,omitempty"`
	Seen  string         `json:"seen,omitempty"`
}

// byTrust lists the labels from the highest.
var byTrust = [call.Rounds]memvouch.Trust{memvouch.Trusted, memvouch.Unattested, memvouch.Untrusted}

// distinct keeps the most trusted of each part's copies, in the place of the first.
func distinct(memories []memvouch.Memory) (kept []memvouch.Memory) {
	at := map[part]int{}
	for _, m := range memories {
		id := partOf(&m).identity()
		if i, ok := at[id]; !ok {
			at[id], kept = len(kept), append(kept, m)
		} else if slices.Index(byTrust[:], m.Trust) < slices.Index(byTrust[:], kept[i].Trust) {
			kept[i] = m
		}
	}
	return kept
}

// assemble builds the graph. An observation whose entity is gone is still shown, under an entity with no type.
func (found *gathering) assemble(notices ...string) (graph, sdk.Meta) {
	g, labels := graph{Entities: []shownEntity{}, Relations: []shownRelation{}}, graphLabels{[]entityLabels{}, []label{}}
	at := map[string]int{}
	for _, m := range distinct(found.memories) {
		p, l, warning := partOf(&m), label{ID: m.ID, Trust: m.Trust}, ""
		if m.Trust == memvouch.Untrusted {
			warning = call.UntrustedMark
			l.Seen, _ = clip(m.Seen, labelBytes)
		}
		if p.kind == isRelation {
			g.Relations, labels.Relations = append(g.Relations, shownRelation{warning, p.relation}), append(labels.Relations, l)
			continue
		}
		i, ok := at[p.entity]
		if !ok {
			i, at[p.entity] = len(g.Entities), len(g.Entities)
			g.Entities = append(g.Entities, shownEntity{warning, entity{Name: p.entity, Observations: []string{}}})
			labels.Entities = append(labels.Entities, entityLabels{Observations: []label{}})
		}
		e, el := &g.Entities[i], &labels.Entities[i]
		if p.kind == isEntity {
			e.Warning, e.EntityType, el.label = warning, p.text, l
			continue
		}
		if warning != "" {
			p.text = untrustedPrefix + p.text
		}
		e.Observations, el.Observations = append(e.Observations, p.text), append(el.Observations, l)
	}
	if found.withheld > 0 {
		notices = append(notices, fmt.Sprintf("Withheld, as quarantined or rolled back: %d.", found.withheld))
	}
	if found.cut {
		notices = append(notices, "Cut to fit: ask search_nodes or open_nodes for less.")
	}
	g.Notice = strings.Join(notices, " ")
	return g, sdk.Meta{"memvouch/labels": labels}
}

func (found *gathering) answer(notices ...string) *sdk.CallToolResult {
	shown, labels := found.assemble(notices...)
	result := graphAnswer(shown, encode(shown, "  "))
	result.Meta = labels
	return result
}

// open reads entities, and the relations that touch those that exist.
func (g *graphTools) open(ctx context.Context, name string, wanted []string, notices ...string) (*sdk.CallToolResult, error) {
	found := gathering{call: name, budget: g.budget}
	if err := g.gather(ctx, &found, nodesOf(wanted)); err != nil {
		return nil, err
	}
	existing := column(found.memories, func(m memvouch.Memory) string { return partOf(&m).entity })
	if err := g.gather(ctx, &found, relationsOf(slices.Compact(slices.Sorted(slices.Values(existing))))...); err != nil {
		return nil, err
	}
	if err := g.orderRelations(ctx, &found); err != nil {
		return nil, err
	}
	return found.answer(notices...), nil
}

// orderRelations puts relations from two lists into the order of writing, as the reference server has them.
// Those of one call share a time, so only a list that holds them all can tell.
func (g *graphTools) orderRelations(ctx context.Context, found *gathering) error {
	var shown relations
	lowest := 0
	for _, m := range found.memories {
		if p := partOf(&m); p.kind == isRelation {
			shown.Relations, lowest = append(shown.Relations, p.relation), max(lowest, slices.Index(byTrust[:], m.Trust))
		}
	}
	if len(shown.Relations) < 2 {
		return nil
	}
	all := gathering{call: found.call, lowest: byTrust[lowest]}
	err := g.gather(ctx, &all, shown.filter())
	place := map[string]int{}
	for i, m := range all.memories {
		place[m.ID] = i + 1
	}
	slices.SortStableFunc(found.memories, func(a, b memvouch.Memory) int { return place[a.ID] - place[b.ID] })
	return err
}

func (g *graphTools) readGraph(ctx context.Context, names []string, _ struct{}) (*sdk.CallToolResult, error) {
	found := gathering{call: names[0], budget: g.budget}
	if err := g.gather(ctx, &found, wholeGraph()); err != nil {
		return nil, err
	}
	return found.answer(), nil
}

func (g *graphTools) readResource(ctx context.Context, _ *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	found := gathering{budget: g.budget}
	if err := g.gather(ctx, &found, wholeGraph()); err != nil {
		return nil, fmt.Errorf("%s: %w", string(memvouch.ErrorOf(err).Code), err)
	}
	shown, labels := found.assemble()
	return &sdk.ReadResourceResult{Meta: labels, Contents: []*sdk.ResourceContents{{URI: graphURI, MIMEType: "application/json", Text: encode(shown, "  ")}}}, nil
}

type openInput struct {
	Names []string `json:"names"`
}

func (g *graphTools) openNodes(ctx context.Context, names []string, in openInput) (*sdk.CallToolResult, error) {
	return g.open(ctx, names[0], in.Names)
}

type searchInput struct {
	Query string `json:"query"`
}

// searchNodes matches substrings, as the reference server does. Untrusted parts reach it only through
// recall, so policy decides whether they can match, and a search does not read them all into the session.
func (g *graphTools) searchNodes(ctx context.Context, names []string, in searchInput) (*sdk.CallToolResult, error) {
	found := gathering{call: names[0], lowest: memvouch.Unattested}
	nodes := memvouch.Metadata{"graph": oneOf([]string{isEntity, isObservation})}
	if err := g.gather(ctx, &found, nodes); err != nil {
		return nil, err
	}
	var notices []string
	if strings.TrimSpace(in.Query) != "" {
		recalled, err := g.store.Recall(ctx, memvouch.Query{Space: g.space, Query: in.Query, K: mostResults, Where: nodes, Call: names[0]})
		if err != nil {
			return nil, err
		}
		found.memories = append(found.memories, recalled.Memories...)
		if recalled.UntrustedCount+recalled.WithheldCount > 0 {
			notices = append(notices, fmt.Sprintf("Matches that were not followed: %d untrusted, %d withheld.", recalled.UntrustedCount, recalled.WithheldCount))
		}
	}
	query, matched := strings.ToLower(in.Query), map[string]bool{}
	for _, m := range found.memories {
		if p := partOf(&m); strings.Contains(strings.ToLower(p.entity), query) || strings.Contains(strings.ToLower(p.text), query) {
			matched[p.entity] = true
		}
	}
	return g.open(ctx, names[0], slices.Sorted(maps.Keys(matched)), notices...)
}
