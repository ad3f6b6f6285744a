package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() {
	register(groupReview,
		targetCommand("quarantine", "Withhold a memory from every later read, and open a case", "Quarantined", (*memvouch.Store).Quarantine),
		targetCommand("confirm", "Release a write that is quarantined only for claiming an approval", "Confirmed", (*memvouch.Store).Confirm))
}

func targetCommand(name, short, done string, rule func(*memvouch.Store, context.Context, memvouch.Target) (*memvouch.Decided, error)) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		return &cobra.Command{
			Use:     name + " ID",
			Short:   short,
			Example: "  memvouch " + name + " ID\n  memvouch " + name + " ID@2",
			RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
				decided, err := rule(store, ctx, memvouch.Target{ID: args[0]})
				return a.replyDecided(done, decided, err)
			}),
		}
	}
}
