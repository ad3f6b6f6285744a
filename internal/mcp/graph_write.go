package mcp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memvouch/memvouch"
)

type entities struct {
	Entities []entity `json:"entities"`
}

type relations struct {
	Relations []relation `json:"relations"`
}

// A change is the parts that one call adds, which are stored all or none.
type change struct {
	*graphTools
	call  string
	known map[part]bool
	steps []memvouch.Step
}

func (g *graphTools) change(name string) *change {
	return &change{graphTools: g, call: name, known: map[part]bool{}}
}

// learn notes the parts that exist already.
func (c *change) learn(ctx context.Context, lowest memvouch.Trust, where memvouch.Metadata) error {
	found := gathering{call: c.call, lowest: lowest}
	err := c.gather(ctx, &found, where)
	for _, m := range found.memories {
		c.known[partOf(&m).identity()] = true
	}
	return err
}

// add reports whether the part is new.
func (c *change) add(p part) bool {
	if c.known[p.identity()] {
		return false
	}
	c.known[p.identity()], c.steps = true, append(c.steps, memvouch.Step{Write: p.write(c.space)})
	return true
}

// observe returns the observations that are new.
func (c *change) observe(name string, texts []string) []string {
	added := []string{}
	for _, text := range texts {
		if c.add(part{kind: isObservation, entity: name, text: text}) {
			added = append(added, text)
		}
	}
	return added
}

func (c *change) commit(ctx context.Context, structured, listed any) (*sdk.CallToolResult, error) {
	if len(c.steps) > 0 {
		written, err := c.store.Batch(ctx, memvouch.Batch{Steps: c.steps, Call: c.call})
		if err != nil {
			return nil, err
		}
		if held := quarantined(written.Memories...); held != nil {
			return held, nil
		}
	}
	return graphAnswer(structured, encode(listed, "  ")), nil
}

func column[T any](rows []T, cell func(T) string) []string {
	cells := make([]string, len(rows))
	for i, row := range rows {
		cells[i] = cell(row)
	}
	return cells
}

func (g *graphTools) createEntities(ctx context.Context, names []string, in entities) (*sdk.CallToolResult, error) {
	c, created := g.change(names[0]), []entity{}
	if err := c.learn(ctx, "", having("entity", column(in.Entities, func(e entity) string { return e.Name }), isEntity)); err != nil {
		return nil, err
	}
	at := map[string]int{}
	for _, e := range in.Entities {
		if c.add(part{kind: isEntity, entity: e.Name, text: e.EntityType}) {
			at[e.Name], created = len(created), append(created, entity{e.Name, e.EntityType, []string{}})
		}
		if i, isNew := at[e.Name]; isNew {
			created[i].Observations = append(created[i].Observations, c.observe(e.Name, e.Observations)...)
		}
	}
	return c.commit(ctx, entities{created}, created)
}

func (in relations) filter() memvouch.Metadata {
	where := having("from", column(in.Relations, func(r relation) string { return r.From }), isRelation)
	where["to"] = oneOf(column(in.Relations, func(r relation) string { return r.To }))
	where["relation"] = oneOf(column(in.Relations, func(r relation) string { return r.RelationType }))
	return where
}

func (g *graphTools) createRelations(ctx context.Context, names []string, in relations) (*sdk.CallToolResult, error) {
	c, created := g.change(names[0]), []relation{}
	if err := c.learn(ctx, memvouch.Unattested, in.filter()); err != nil {
		return nil, err
	}
	for _, r := range in.Relations {
		if c.add(part{kind: isRelation, relation: r}) {
			created = append(created, r)
		}
	}
	return c.commit(ctx, relations{created}, created)
}

type observationsInput struct {
	Observations []newObservations `json:"observations"`
}

type newObservations struct {
	EntityName string   `json:"entityName"`
	Contents   []string `json:"contents"`
}

type additions struct {
	Results []addition `json:"results"`
}

type addition struct {
	EntityName        string   `json:"entityName"`
	AddedObservations []string `json:"addedObservations"`
}

func (g *graphTools) addObservations(ctx context.Context, names []string, in observationsInput) (*sdk.CallToolResult, error) {
	c, results := g.change(names[0]), []addition{}
	about := column(in.Observations, func(o newObservations) string { return o.EntityName })
	if err := c.learn(ctx, "", having("entity", about, isEntity)); err != nil {
		return nil, err
	}
	// Untrusted observations stay unread, or one of them would make every later one untrusted.
	if err := c.learn(ctx, memvouch.Unattested, having("entity", about, isObservation)); err != nil {
		return nil, err
	}
	for _, o := range in.Observations {
		if !c.known[part{kind: isEntity, entity: o.EntityName}] {
			return failure(fmt.Sprintf("Entity with name %s not found", o.EntityName)), nil
		}
		results = append(results, addition{o.EntityName, c.observe(o.EntityName, o.Contents)})
	}
	return c.commit(ctx, additions{results}, results)
}

type deleted struct {
	Success bool   `json:"success"`
	Message string `json:"message"`
}

// sweep deletes the wanted parts among those that the filters find, or all of them if wanted is nil.
// It takes the most trusted first: once it has read an untrusted part, it can delete no better one.
func (g *graphTools) sweep(ctx context.Context, names []string, what string, wanted map[part]bool, filters ...memvouch.Metadata) (*sdk.CallToolResult, error) {
	var written []memvouch.Memory
	tried, gone := map[string]bool{}, map[part]bool{}
	for round, lowest := range byTrust {
		if wanted != nil && len(gone) == len(wanted) {
			break
		}
		found := gathering{call: names[round], lowest: lowest}
		if err := g.gather(ctx, &found, filters...); err != nil {
			return nil, err
		}
		var steps []memvouch.Step
		for _, m := range found.memories {
			if p := partOf(&m); !tried[m.ID] && (wanted == nil || wanted[p]) {
				tried[m.ID], gone[p] = true, true
				steps = append(steps, memvouch.Step{Delete: &memvouch.Change{ID: m.ID}, IfPresent: true})
			}
		}
		if len(steps) == 0 {
			continue
		}
		done, err := g.store.Batch(ctx, memvouch.Batch{Steps: steps, Call: names[round]})
		if err != nil {
			return nil, err
		}
		written = append(written, done.Memories...)
	}
	if held := quarantined(written...); held != nil {
		return held, nil
	}
	message := what + " deleted successfully"
	return graphAnswer(deleted{true, message}, message), nil
}

type deleteEntitiesInput struct {
	EntityNames []string `json:"entityNames"`
}

func (g *graphTools) deleteEntities(ctx context.Context, names []string, in deleteEntitiesInput) (*sdk.CallToolResult, error) {
	return g.sweep(ctx, names, "Entities", nil, append(relationsOf(in.EntityNames), nodesOf(in.EntityNames))...)
}

type deleteObservationsInput struct {
	Deletions []deletion `json:"deletions"`
}

type deletion struct {
	EntityName   string   `json:"entityName"`
	Observations []string `json:"observations"`
}

func (g *graphTools) deleteObservations(ctx context.Context, names []string, in deleteObservationsInput) (*sdk.CallToolResult, error) {
	wanted := map[part]bool{}
	for _, d := range in.Deletions {
		for _, text := range d.Observations {
			wanted[part{kind: isObservation, entity: d.EntityName, text: strings.TrimPrefix(text, untrustedPrefix)}] = true
		}
	}
	return g.sweep(ctx, names, "Observations", wanted, having("entity", column(in.Deletions, func(d deletion) string { return d.EntityName }), isObservation))
}

func (g *graphTools) deleteRelations(ctx context.Context, names []string, in relations) (*sdk.CallToolResult, error) {
	wanted := map[part]bool{}
	for _, r := range in.Relations {
		wanted[part{kind: isRelation, relation: r}] = true
	}
	return g.sweep(ctx, names, "Relations", wanted, in.filter())
}
