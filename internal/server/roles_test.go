package server

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/route"
)

// The roles that the OpenAPI document names for a route are exactly those that the store lets through.
func TestEveryRouteWithEveryRole(t *testing.T) {
	w := newWorld(t, Config{})
	tokens := map[string]string{"no token": "", "unknown token": "mv_unknown", "revoked": w.add("gone", "operator")}
	must(w.store.RevokePrincipal(t.Context(), memvouch.PrincipalName{Name: "gone"}))
	for _, role := range entry.RoleNames[1:] {
		tokens[role] = w.add("the-"+role, role)
	}
	w.do("POST /v1/memories", `{"space":"acme/alice","key":"seat","text":"an aisle seat"}`).want(201)
	id := w.do("POST /v1/memories", `{"text":"something to name"}`).want(201).field("id")

	for _, rt := range route.All() {
		for _, e := range rt.Endpoints() {
			for _, role := range sortedKeys(tokens) {
				body := ""
				if e.HasBody() {
					body = rt.Example
				}
				if e.Method == http.MethodPatch {
					body = `{"text":"something else"}`
				}
				a := w.as(tokens[role]).do(e.Method+" "+strings.ReplaceAll(e.Path, "{id}", id), body)
				want := []int{200, 201, 202, 400, 404, 409, 423} // 400 where the store lacks something, such as an embedder
				if !slices.Contains(entry.RoleNames, role) {
					want = []int{401}
				} else if !slices.Contains(rolesWith(rt.Needs), role) {
					want = []int{403}
				}
				if !slices.Contains(want, a.Code) || strings.Contains(a.field("detail"), "/openapi.json") {
					t.Errorf("%v as %s: status %d, want one of %v: %s", e, role, a.Code, want, a.Body)
				}
				var reply any
				if err := json.Unmarshal(a.Body.Bytes(), &reply); err != nil {
					t.Fatal(err)
				}
				if a.Code < 300 {
					checkNoNullList(t, rt, reply)
				}
			}
		}
	}
}

// checkNoNullList finds a nil slice or map in a reply, where the document promises a list or an object.
func checkNoNullList(t *testing.T, rt *route.Route, reply any) {
	all := schemas{}
	var walk func(path string, schema object, value any)
	walk = func(path string, schema object, value any) {
		if ref, ok := schema["$ref"].(string); ok {
			schema = all[ref[strings.LastIndex(ref, "/")+1:]].(object)
		}
		switch value := value.(type) {
		case nil:
			if schema["type"] != nil {
				t.Errorf("%s is null, and documented as %v", path, schema["type"])
			}
		case []any:
			items, _ := schema["items"].(object)
			for i, item := range value {
				walk(fmt.Sprint(path, ".", i), items, item)
			}
		case object:
			properties, _ := schema["properties"].(object)
			for name, property := range properties {
				if inner, ok := value[name]; ok {
					walk(path+"."+name, property.(object), inner)
				}
			}
		}
	}
	walk(rt.Op, all.of(rt.Out, false), reply)
}

func TestAnIDBeyondTheGrantsLooksLikeNone(t *testing.T) {
	w, elsewhere := newWorld(t, Config{}), newWorld(t, Config{})
	const write = `{"space":"acme/bob","text":"Bob's salary"}`
	hidden := w.do("POST /v1/memories", write).want(201).field("id")
	absent := elsewhere.do("POST /v1/memories", write).want(201).field("id")
	alice := w.as(w.add("alice", "ingest", "acme/alice"))
	for line, body := range map[string]string{
		"GET /v1/memories/ID": "", "GET /v1/memories/ID/history": "", "DELETE /v1/memories/ID": "", "PATCH /v1/memories/ID": `{"text":"more"}`,
	} {
		ask := func(id string) string {
			return strings.ReplaceAll(alice.do(strings.Replace(line, "ID", id, 1), body).want(404).Body.String(), id, "ID")
		}
		if got, want := ask(hidden), ask(absent); got != want {
			t.Errorf("%s tells them apart:\n%s%s", line, got, want)
		}
	}
}

func TestRevocationHoldsAtOnce(t *testing.T) {
	w := newWorld(t, Config{})
	bot := w.as(w.add("bot", "agent"))
	bot.do("POST /v1/recall", `{"query":"tea"}`).want(200)
	must(w.store.RevokePrincipal(t.Context(), memvouch.PrincipalName{Name: "bot"}))
	if a := bot.do("POST /v1/recall", `{"query":"tea"}`).want(401, "revoked"); a.Header().Get("WWW-Authenticate") == "" {
		t.Error("a 401 must name its scheme")
	}
}
