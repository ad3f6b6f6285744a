package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() {
	register(groupMemories,
		changeCommand("delete", "Hide a memory until it is undeleted", "Deleted", (*memvouch.Store).Delete),
		changeCommand("undelete", "Bring a deleted memory back", "Undeleted", (*memvouch.Store).Undelete))
}

func changeCommand(name, short, done string, change func(*memvouch.Store, context.Context, memvouch.Change) (*memvouch.Memory, error)) func(*app) *cobra.Command {
	return func(a *app) *cobra.Command {
		var c memvouch.Change
		cmd := &cobra.Command{
			Use:     name + " [ID]",
			Short:   short,
			Example: "  memvouch " + name + " --key region",
			RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) (err error) {
				if c.ID, err = idOrKey(args, c.Key); err != nil {
					return err
				}
				c.Space, c.Session = a.space, a.session
				m, err := change(store, ctx, c)
				return a.replyChange(done, m, err)
			}),
		}
		cmd.Flags().StringVar(&c.Key, "key", "", "the memory's `key`, in place of ID")
		cmd.Flags().Var(nonEmpty(&c.Origin), "origin", "`who` asked for it: user or external")
		conditionFlags(cmd.Flags(), &c.IfVersion, &c.IdempotencyKey)
		return cmd
	}
}
