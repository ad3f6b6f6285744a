package transfer

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/memvouch/memvouch/internal/records"
)

// maxEntityName bounds a name, which every observation repeats.
const maxEntityName = 4 << 10

// entity holds the observations of an entity that are still to be returned.
type entity struct {
	line         int
	name         string
	observations []string // empty where the file has something other than text
}

// readGraph reads an entity or a relation of the MCP reference server, and reports whether rec is one.
func (r *Reader) readGraph(rec *records.Record) bool {
	text := func(key string) string {
		if f := rec.Get(key); f.Kind == records.String {
			return f.Text()
		}
		return ""
	}
	reject := func(cause string) { r.add(Row{Line: rec.Line, Err: records.Invalid(rec.Line, "%s", cause)}) }
	kind, entityType := text("type"), text("entitytype")
	// mem0's graph has other names for the same three parts.
	relation := cmp.Or(text("relationtype"), text("relationship"))
	switch {
	case kind == "entity" || entityType != "":
		name, observations := text("name"), rec.Get("observations")
		if strings.TrimSpace(name) == "" || len(name) > maxEntityName {
			reject(`the entity's name is missing or longer than 4 KiB; correct "name"`)
			break
		}
		if observations.Kind != records.Array && observations.Kind != records.Null {
			reject(`the entity's observations are not a list; write "observations" as a list of strings`)
			break
		}
		title := name
		if entityType != "" {
			title += " (" + entityType + ")"
		}
		r.add(Row{Line: rec.Line, Text: title, Metadata: graphMetadata("entity", "entity", name, "entity_type", entityType)})
		r.entity = &entity{line: rec.Line, name: name}
		for f := range observations.Members() {
			if f.Kind != records.String {
				f = records.Field{}
			}
			r.entity.observations = append(r.entity.observations, f.Text())
		}
	case kind == "relation" || relation != "":
		from, to := cmp.Or(text("from"), text("source")), cmp.Or(text("to"), text("target"), text("destination"))
		if from == "" || to == "" || relation == "" {
			reject(`the relation is incomplete; give it "from", "to" and "relationType"`)
			break
		}
		r.add(Row{
			Line:     rec.Line,
			Text:     from + " " + strings.ReplaceAll(relation, "_", " ") + " " + to,
			Metadata: graphMetadata("relation", "from", from, "to", to, "relation", relation),
		})
	default:
		return false
	}
	return true
}

func (r *Reader) nextObservation() {
	e := r.entity
	if len(e.observations) == 0 {
		r.entity = nil
		return
	}
	text := e.observations[0]
	e.observations = e.observations[1:]
	if strings.TrimSpace(text) == "" {
		r.add(Row{Line: e.line, Err: records.Invalid(e.line, "an observation of %.40q is empty or not text; correct or remove it", e.name)})
		return
	}
	r.add(Row{Line: e.line, Text: text, Metadata: graphMetadata("observation", "entity", e.name)})
}

func graphMetadata(kind string, pairs ...string) json.RawMessage {
	b := appendString([]byte(`{"graph":`), kind)
	for i := 0; i < len(pairs); i += 2 {
		b = appendString(append(b, ','), pairs[i])
		b = appendString(append(b, ':'), pairs[i+1])
	}
	return append(b, '}')
}
