// Command hook times `memvouch hook` against `memvouch --version`, each as a whole process, in turns.
//
//	go build ./cmd/memvouch && go run ./bench/hook ./memvouch
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type timing struct {
	name      string
	event     string // the fields of a hook event; --version if empty
	wall, cpu []time.Duration
}

func main() {
	rounds := flag.Int("rounds", 100, "how often to run each")
	memories := flag.Int("memories", 1000, "how many trusted memories the store has")
	flag.Parse()
	if flag.NArg() != 1 || *rounds < 1 {
		log.Fatal("usage: hook [-rounds N] [-memories N] PATH_TO_MEMVOUCH")
	}
	if err := measure(flag.Arg(0), *rounds, *memories); err != nil {
		log.Fatal(err)
	}
}

func measure(program string, rounds, memories int) error {
	dir, err := os.MkdirTemp("", "hook-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	run := func(input string, args ...string) (*os.ProcessState, error) {
		var complaint strings.Builder
		cmd := exec.Command(program, args...)
		cmd.Env = []string{"HOME=" + dir, "MEMVOUCH_DATA=" + filepath.Join(dir, "data"), "MEMVOUCH_TRUST=" + filepath.Join(dir, "trust")}
		cmd.Stdin, cmd.Stderr = strings.NewReader(input), &complaint
		// A hook that fails still exits with 0.
		if err := cmd.Run(); err != nil || args[0] == "hook" && complaint.Len() > 0 {
			return nil, fmt.Errorf("%s ended with %v: %s", args[0], cmd.ProcessState, &complaint)
		}
		return cmd.ProcessState, nil
	}
	var rows strings.Builder
	for i := range memories {
		fmt.Fprintf(&rows, `{"text":"Service %d is built on Tuesdays and reviewed by team %d"}`+"\n", i, i%17)
	}
	if _, err := run("", "init", "--preset", "personal"); err != nil {
		return err
	}
	if _, err := run(rows.String(), "import", "-", "--origin", "user"); err != nil {
		return err
	}

	const shell = `"tool_name":"Bash","tool_input":{"command":"go test ./..."}`
	timings := []*timing{
		{name: "--version"},
		{name: "start of a conversation", event: `"hook_event_name":"SessionStart","source":"startup"`},
		{name: "prompt", event: `"hook_event_name":"UserPromptSubmit","prompt":"run the tests"`},
		{name: "before a tool", event: `"hook_event_name":"PreToolUse",` + shell},
		{name: "after a tool", event: `"hook_event_name":"PostToolUse",` + shell},
		{name: "before a memory call", event: `"hook_event_name":"PreToolUse","tool_name":"mcp__memvouch__remember","tool_input":{"text":"Tests pass"}`},
		{name: "remember: prompt", event: `"hook_event_name":"UserPromptSubmit","prompt":"remember: standup is at nine"`},
	}
	for round := range rounds {
		for _, t := range timings {
			args, started := []string{"hook", "claude-code"}, time.Now()
			if t.event == "" {
				args = []string{"--version"}
			}
			state, err := run(fmt.Sprintf(`{"session_id":"c%d","tool_use_id":"t%d",%s}`, round/50, round, t.event), args...)
			if err != nil {
				return err
			}
			t.wall, t.cpu = append(t.wall, time.Since(started)), append(t.cpu, state.UserTime()+state.SystemTime())
		}
	}
	fmt.Printf("%-24s %8s %6s %8s %6s\n", "median", "wall ms", "ratio", "cpu ms", "ratio")
	for _, t := range timings {
		wall, cpu := median(t.wall), median(t.cpu)
		fmt.Printf("%-24s %8.1f %6.2f %8.1f %6.2f\n", t.name, wall, wall/median(timings[0].wall), cpu, cpu/median(timings[0].cpu))
	}
	return nil
}

func median(all []time.Duration) (milliseconds float64) {
	return slices.Sorted(slices.Values(all))[len(all)/2].Seconds() * 1000
}
