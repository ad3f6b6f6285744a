package main

import (
	"encoding/json"
	"errors"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"memvouch": main}) }

// scriptCommands are what transcripts can call besides testscript's own. A test file may add more from init.
//
//	exits CODE PROGRAM ARGS...   run a program, and require its exit code
//	pick VAR PATH                set $VAR to a field of the JSON document on stdout
//	field PATH VALUE             require a field's value, or with ! another one
//
// A PATH looks like memories.0.id, and 'memories.#', in quotes, is a length.
var scriptCommands = map[string]func(*testscript.TestScript, bool, []string){
	"exits": func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < 2 {
			ts.Fatalf("usage: exits CODE PROGRAM ARGS...")
		}
		code, err := 0, ts.Exec(args[1], args[2:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = exit.ExitCode(), nil
		}
		if ts.Check(err); strconv.Itoa(code) != args[0] {
			ts.Fatalf("exit code %d, want %s", code, args[0])
		}
	},
	"pick": func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) != 2 {
			ts.Fatalf("usage: pick VAR PATH")
		}
		ts.Setenv(args[0], jsonField(ts, args[1]))
	},
	"field": func(ts *testscript.TestScript, neg bool, args []string) {
		if len(args) != 2 {
			ts.Fatalf("usage: field PATH VALUE")
		}
		if got := jsonField(ts, args[0]); (got == args[1]) == neg {
			ts.Fatalf("%s is %q", args[0], got)
		}
	},
}

// TestScript plays the transcripts. Each has its own directories, and no store until it runs init.
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		Cmds:                scriptCommands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("MEMVOUCH_DATA", filepath.Join(env.WorkDir, "data"))
			env.Setenv("MEMVOUCH_TRUST", filepath.Join(env.WorkDir, "trust"))
			env.Setenv("MEMVOUCH_EMBEDDER", "none")
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
	})
}

// jsonField returns a string's text, and any other value as JSON. It fails unless stdout is exactly one document.
func jsonField(ts *testscript.TestScript, path string) string {
	var value json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(path, ".") {
		var list []json.RawMessage
		var object map[string]json.RawMessage
		if value[0] == '[' {
			ts.Check(json.Unmarshal(value, &list))
			object = map[string]json.RawMessage{"#": []byte(strconv.Itoa(len(list)))}
			for i, item := range list {
				object[strconv.Itoa(i)] = item
			}
		} else {
			ts.Check(json.Unmarshal(value, &object))
		}
		if value = object[step]; value == nil {
			ts.Fatalf("stdout has no %s", path)
		}
	}
	text := string(value)
	if value[0] == '"' {
		ts.Check(json.Unmarshal(value, &text))
	}
	return text
}
