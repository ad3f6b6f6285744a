// Command memvouch is the command line of a memvouch store. It parses, calls the public API and prints.
//
// Each command has a file, which adds it with [register] from its init function.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
	"syscall"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.main(ctx, os.Args[1:]))
}

// main runs one command line and returns its exit code.
func (a *app) main(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(protectText(root, args))
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started {
		// Parsing may have stopped before it reached --json.
		a.json = a.json || asksForJSON(args)
		err = usageError(cmd, err)
	}
	if err == nil && a.lost != nil {
		err = fault.New(fault.Failed, "the command ran, but its output was lost (%w); check where standard output goes", a.lost)
	}
	if _, quiet := errors.AsType[exitStatus](err); err != nil && !quiet {
		a.refuse(err)
	}
	return exitCode(err)
}

// exitStatus ends a command that has already said all there is to say, such as a check that found something.
type exitStatus int

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

func exitCode(err error) int {
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch memvouch.ErrorOf(err).Code {
	case fault.Invalid, fault.TooLarge:
		return 2
	case fault.Integrity:
		return 3
	case fault.Quarantined, fault.Withheld:
		return 4
	case fault.NotFound:
		return 5
	case fault.Denied, fault.BadToken:
		return 6
	case fault.Unavailable:
		return 7
	case fault.Unknown:
		return 8
	default:
		return 1
	}
}
