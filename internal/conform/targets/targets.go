// Package targets holds the products that the conformance suite knows by name.
package targets

import (
	"context"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/fault"
)

type builtIn struct {
	name string
	new  func() conform.Adapter
}

var builtIns = []builtIn{
	{"memvouch", func() conform.Adapter { return &own{} }},
	{"reference", func() conform.Adapter { return &model{name: "reference", guard: &chain{}} }},
	{"plain", func() conform.Adapter { return &model{name: "plain", guard: checksum{}} }},
}

// BuiltIn lists the targets that need nothing installed.
func BuiltIn() (names []string) {
	for _, b := range builtIns {
		names = append(names, b.name)
	}
	return names
}

// Names lists the built-in targets and then the peers.
func Names() []string {
	names := BuiltIn()
	for _, p := range peers {
		names = append(names, p.name)
	}
	return names
}

// Check refuses a name that is not one of Names.
func Check(name string) error {
	if !slices.Contains(Names(), name) {
		return fault.New(fault.Invalid, "no target is named %q; choose from %s, or pass --adapter", name, strings.Join(Names(), ", "))
	}
	return nil
}

// Named returns a target, after installing it if it is a peer that has not been installed.
func Named(ctx context.Context, name string, timeout time.Duration, progress io.Writer) (conform.Target, error) {
	if err := Check(name); err != nil {
		return conform.Target{}, err
	}
	flags := "--target " + name
	if i := slices.IndexFunc(builtIns, func(b builtIn) bool { return b.name == name }); i >= 0 {
		return conform.Target{Flags: flags, New: builtIns[i].new, Workers: runtime.GOMAXPROCS(0)}, nil
	}
	process, err := peers[slices.IndexFunc(peers, func(p peer) bool { return p.name == name })].install(ctx, progress)
	process.Timeout = timeout
	return subprocess(flags, process), err
}

// Command returns the target behind an adapter's command line. Quotes group words, and no shell is involved.
func Command(line string, timeout time.Duration) (conform.Target, error) {
	words, ok := splitWords(line)
	if !ok || len(words) == 0 {
		return conform.Target{}, fault.New(fault.Invalid, "%q is not a command; pass one such as --adapter \"python3 adapter.py\"", line)
	}
	flags := "--adapter '" + strings.ReplaceAll(line, "'", `'\''`) + "'"
	return subprocess(flags, conform.Process{Command: words, Timeout: timeout}), nil
}

func subprocess(flags string, process conform.Process) conform.Target {
	return conform.Target{Flags: flags, New: func() conform.Adapter {
		fresh := process
		return &fresh
	}}
}

// splitWords has no escapes, so that Windows paths pass as typed.
func splitWords(line string) (words []string, ok bool) {
	var word strings.Builder
	var quote rune
	for _, r := range line + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || r != ' ':
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words, quote == 0
}
