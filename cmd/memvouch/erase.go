package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

func init() { register(groupMemories, eraseCommand) }

func eraseCommand(a *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "erase [ID...]",
		Short: "Remove memories, or a whole space, for good",
		Long: `Remove memories from the store's files for good, with every version, their certain descendants and
the queries that found them. With --space and no ID, erase that space, and not those under it.
Backups keep what they hold.`,
		Example: `  memvouch erase ID --yes
  memvouch erase --space acme/alice --yes`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, ids []string) error {
			// With ids, --space must not widen the erasure.
			e, what := memvouch.Erasure{IDs: ids}, count(len(ids), "memory", "memories")
			if len(ids) == 0 {
				if a.space == "" {
					return fault.New(fault.Invalid, "nothing is named to erase; give ids, or --space for a whole space")
				}
				e, what = memvouch.Erasure{Space: a.space}, fmt.Sprintf("the space %q", a.space)
			}
			if err := a.consent(yes, "erase "+what+" and all certain descendants for good"); err != nil {
				return err
			}
			report, err := store.Erase(ctx, e)
			if err != nil {
				return err
			}
			return a.reply(report, func() { a.showErasure(report) })
		}),
	}
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	return cmd
}

func (a *app) showErasure(r *memvouch.ErasureReport) {
	a.printf("Erased %s and %s.\n", count(r.Erased, "memory", "memories"), count(r.Queries, "logged query", "logged queries"))
	if r.Outside > 0 {
		a.printf("%s beyond your grants; ask an operator to erase there.\n", count(r.Outside, "certain descendant stays", "certain descendants stay"))
	}
	if len(r.Possible) > 0 {
		a.printf("These were written by sessions that had seen it, and stay:\n")
	}
	for _, id := range r.Possible {
		a.printf("  %s\n", id)
	}
}
