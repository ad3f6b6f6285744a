package route

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"testing"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

// operations returns the method that the matching files give for each operation's name.
func operations(t *testing.T, files, pattern string) map[string]string {
	paths, _ := filepath.Glob(files)
	found := map[string]string{}
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(source), -1) {
			found[m[1]] = m[2]
		}
	}
	return found
}

func TestEveryOperationHasItsRoute(t *testing.T) {
	called := operations(t, "../../*.go", `call\(\w+, \w+, "(\w+)", \(\*memory\.Store\)\.(\w+)`)
	routed := operations(t, "table.go", `op\("(\w+)", "[^"]+", \(\*store\)\.(\w+)`)
	if len(routed) != len(All()) {
		t.Fatalf("read %d lines of the table, which has %d", len(routed), len(All()))
	}
	for op, method := range called {
		if routed[op] != method {
			t.Errorf("the library runs %q with %s, and the table with %q; add or mend its line in table.go", op, method, routed[op])
		}
	}
	methods := map[string]bool{}
	for op, method := range routed {
		if methods[method] = true; called[op] == "" {
			t.Errorf("no method of memvouch.Store runs %q", op)
		}
	}
	for m := range reflect.TypeFor[*memory.Store]().Methods() {
		if m.Type.NumIn() == 4 && m.Type.In(2) == reflect.TypeFor[api.Caller]() && !methods[m.Name] {
			t.Errorf("the operation %s has no route; add its line to table.go", m.Name)
		}
	}
}

func TestEndpointsCarryTheirRequests(t *testing.T) {
	taken := map[Endpoint]string{}
	for _, r := range All() {
		if !r.HasBody() && r.In.NumField() > 0 {
			t.Errorf("%s takes a request, so its first endpoint must be a POST", r.Op)
		}
		for _, e := range r.Endpoints() {
			if e.Method == "GET" && r.Effect != Reads {
				t.Errorf("%s changes the store, and anything may repeat a GET", r.Op)
			}
			if other := taken[e]; other != "" {
				t.Errorf("%s and %s share %v", other, r.Op, e)
			}
			taken[e] = r.Op
		}
	}
}
