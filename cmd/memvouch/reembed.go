package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupOperate, reembedCommand) }

func reembedCommand(a *app) *cobra.Command {
	var r memvouch.Reembedding
	cmd := &cobra.Command{
		Use:   "reembed",
		Short: "Give memories vectors from the current embedder",
		Long: `Embed the memories that have no vector, or one from another model, in --space and under it or else in every space.
It can be stopped and run again. No memory gets a new version, so trust and write counts stay as they are.`,
		Example: `  memvouch model pull && memvouch reembed
  memvouch reembed --pending`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, _ []string) error {
			var total memvouch.Reembedded
			progress := a.progress()
			for r.Space = a.space; ; {
				step, err := store.Reembed(ctx, r)
				if err != nil {
					if progress.done(); total.Embedded == 0 {
						return err
					}
					return fmt.Errorf("%w (%s done, and running it again does the rest)", err, count(total.Embedded, "memory is", "memories are"))
				}
				total.Embedded += step.Embedded
				if r.Cursor = step.Next; r.Cursor == "" {
					break
				}
				progress.updatef("embedded %d memories", total.Embedded)
			}
			progress.done()
			return a.reply(total, func() { a.printf("Embedded %s.\n", count(total.Embedded, "memory", "memories")) })
		}),
	}
	cmd.Flags().BoolVar(&r.Pending, "pending", false, "only memories with no vector, which keeps those that callers supplied")
	return cmd
}
