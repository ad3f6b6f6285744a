package main

import (
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// The transcript command runbook runs every command in the runbook's blocks, in order. Each must succeed.
func init() {
	scriptCommands["runbook"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		text, err := os.ReadFile("../../docs/runbook.md")
		ts.Check(err)
		// What a reader would copy from one command's output into the next.
		copied := map[string]*regexp.Regexp{"ROLLBACK": regexp.MustCompile(`^Rollback (\w+)`), "KEY": regexp.MustCompile(`^(memvouch/\S+)\n$`)}
		for _, block := range regexp.MustCompile("(?s)```sh(.*?)```").FindAllStringSubmatch(string(text), -1) {
			for line := range strings.Lines(strings.TrimSpace(block[1])) {
				var args []string
				for _, word := range regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(line, -1) {
					args = append(args, os.Expand(strings.Trim(word, `"`), ts.Getenv))
				}
				ts.Logf("> %s", line)
				ts.Check(ts.Exec(args[0], args[1:]...))
				for name, pattern := range copied {
					if found := pattern.FindStringSubmatch(ts.ReadFile("stdout")); found != nil {
						ts.Setenv(name, found[1])
					}
				}
			}
		}
	}
}
