package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestTheManualListsEveryCommand(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	noError(t, err)
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		for _, sub := range cmd.Commands() {
			check(sub)
		}
		name := strings.TrimPrefix(cmd.CommandPath(), "memvouch ")
		if !cmd.HasSubCommands() && !cmd.Hidden && !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/cli.md lacks `%s`", name)
		}
	}
	check(new(app).root())
}
