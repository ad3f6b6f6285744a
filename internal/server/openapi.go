package server

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/route"
)

func serveOpenAPI(w http.ResponseWriter, _ *http.Request) {
	reply(w, http.StatusOK, jsonType, document())
}

// document describes the table of routes in OpenAPI 3.1.
var document = sync.OnceValue(func() object {
	all := schemas{}
	problem := content(problemType, all.of(reflect.TypeFor[problemDetails](), false))
	ok := content(jsonType, all.of(reflect.TypeFor[health](), false))
	paths := map[string]object{
		"/healthz":      probe("healthz", "Answer while the process runs", ok),
		"/readyz":       probe("readyz", "Answer while the store does", ok),
		"/metrics":      probe("metrics", "Show Prometheus metrics", content("text/plain", object{"type": "string"})),
		"/openapi.json": probe("openapi", "Show this document", content(jsonType, object{"type": "object"})),
	}
	for _, rt := range route.All() {
		for _, e := range rt.Endpoints() {
			if paths[e.Path] == nil {
				paths[e.Path] = object{}
			}
			paths[e.Path][strings.ToLower(e.Method)] = all.operation(rt, e)
		}
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title": "memvouch", "version": "1",
			"description": "Long-term memory for AI agents that can vouch for what it returns. Branch on a refusal's code, not on its status.",
		},
		"security": []object{{"token": []string{}}},
		"paths":    paths,
		"components": object{
			"schemas":         all,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses":       object{"Refusal": object{"description": refusalText(), "content": problem}},
		},
	}
})

func refusalText() string {
	var codes []string
	for _, o := range outcomes {
		codes = append(codes, strconv.Itoa(o.status)+" "+string(o.code))
	}
	return "A refusal: " + strings.Join(codes, ", ") + ". A principal past its rate gets 429 unavailable, and a body that comes too slowly 408."
}

func content(mediaType string, schema object) object {
	return object{mediaType: object{"schema": schema}}
}

func responses(status int, description string, body object) object {
	refusal := object{"$ref": "#/components/responses/Refusal"}
	return object{strconv.Itoa(status): object{"description": description, "content": body}, "4XX": refusal, "5XX": refusal}
}

func probe(id, summary string, body object) object {
	return object{"get": object{"operationId": id, "summary": summary, "security": []object{}, "responses": responses(http.StatusOK, "Done.", body)}}
}

func (all schemas) operation(rt *route.Route, e route.Endpoint) object {
	out := content(jsonType, all.of(rt.Out, false))
	replies := responses(statusOf(rt, nil, nil), "Done.", out)
	if rt.Effect != route.Reads && rt.Out == reflect.TypeFor[api.Memory]() {
		replies["202"] = object{"description": "Quarantined: kept, and not in force.", "content": out}
	}
	op := object{
		"operationId": rt.Op, "summary": rt.Summary, "responses": replies,
		"description": "Roles: " + strings.Join(rolesWith(rt.Needs), ", ") + ".", "x-read-only": rt.Effect == route.Reads,
	}
	if e != rt.Endpoint {
		op["operationId"] = rt.Op + "_by_url"
	}
	if parameters := all.parameters(rt, e); len(parameters) > 0 {
		op["parameters"] = parameters
	}
	if e.HasBody() {
		op["requestBody"] = object{"required": true, "content": object{jsonType: object{"schema": all.of(rt.In, true), "example": json.RawMessage(rt.Example)}}}
	}
	return op
}

func (all schemas) parameters(rt *route.Route, e route.Endpoint) (parameters []object) {
	for _, f := range fieldsOf(rt.In) {
		p := object{"name": f.name, "in": "query", "schema": object{"type": "string"}}
		switch {
		case strings.Contains(e.Path, "{"+f.name+"}"):
			p["in"], p["required"] = "path", true
		case f.Name == "IdempotencyKey":
			p["in"], p["name"] = "header", idempotencyHeader
		case e.HasBody(), strings.Contains(e.Path, "{id}") && slices.Contains([]string{"space", "key"}, f.name):
			continue
		case f.Type.Kind() == reflect.Map:
			delete(p, "schema")
			p["content"] = content(jsonType, all.of(f.Type, false))
		default:
			p["schema"] = all.of(f.Type, false)
		}
		parameters = append(parameters, p)
	}
	return parameters
}

func rolesWith(right gate.Right) (roles []string) {
	for i, name := range entry.RoleNames {
		if i > 0 && gate.Rights(entry.Role(i)).Has(right) {
			roles = append(roles, name)
		}
	}
	return roles
}
