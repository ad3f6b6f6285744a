package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

// app is one run of the program: its streams and the flags that every command takes.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer // raw: what users control goes through printf, notef or reply

	config  memvouch.Config // the library fills what no flag gave from the environment
	space   memvouch.Space  // empty unless --space was given
	url     string
	token   string
	as      string
	session string
	json    bool

	started bool  // the command line was understood
	replied bool  // standard output has its one document
	lost    error // the first failure to write standard output
}

func (a *app) globalFlags(f *pflag.FlagSet) {
	f.Var(nonEmpty(&a.config.Data), "data", "untrusted `directory`, with the database ($MEMVOUCH_DATA)")
	f.Var(nonEmpty(&a.config.Trust), "trust", "trusted `directory`, with the keys and the head ($MEMVOUCH_TRUST)")
	a.placeFlags(f)
	a.remoteFlags(f)
	f.Var(nonEmpty(&a.space), "space", "the `space` to act in, such as acme/alice (default \"default\")")
	f.Var(nonEmpty(&a.as), "as", "act as this `principal` (default: the operator)")
	f.Var(nonEmpty(&a.session), "session", "`id` of the session that makes the call")
	f.BoolVar(&a.json, "json", false, "print one JSON document, for refusals too")
}

// open opens the store as the caller that the flags name.
func (a *app) open(ctx context.Context) (*memvouch.Store, error) {
	if a.serverURL() != "" || a.token != "" {
		return a.connect()
	}
	store, err := memvouch.Open(ctx, a.config)
	if err != nil || a.as == "" {
		return store, err
	}
	return store.As(a.as), nil
}

// localOperator reports whether the caller is the person who holds the store's files.
func (a *app) localOperator() bool { return a.as == "" && a.serverURL() == "" && a.token == "" }

// withStore makes a command's RunE from a function that needs the store open.
func (a *app) withStore(run func(ctx context.Context, store *memvouch.Store, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		// What was acknowledged is already durable, so a failure to close changes no outcome.
		defer func() { _ = store.Close() }()
		return run(cmd.Context(), store, args)
	}
}

// nonEmpty is a flag that refuses "", so that an unset shell variable never means the operator or every space.
func nonEmpty[T ~string](p *T) pflag.Value { return nonEmptyFlag[T]{p} }

type nonEmptyFlag[T ~string] struct{ p *T }

func (f nonEmptyFlag[T]) String() string { return string(*f.p) }
func (f nonEmptyFlag[T]) Type() string   { return "string" }

func (f nonEmptyFlag[T]) Set(s string) error {
	if s == "" {
		return fault.New(fault.Invalid, "it is empty")
	}
	*f.p = T(s)
	return nil
}
