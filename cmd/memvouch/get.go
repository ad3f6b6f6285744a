package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupMemories, getCommand) }

func getCommand(a *app) *cobra.Command {
	var l memvouch.Lookup
	cmd := &cobra.Command{
		Use:   "get [ID]",
		Short: "Read one memory, by id or by key",
		Example: `  memvouch get ID@2
  memvouch get --key region --stakes high`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) (err error) {
			if l.ID, err = idOrKey(args, l.Key); err != nil {
				return err
			}
			l.Space, l.Session = a.space, a.session
			m, err := store.Get(ctx, l)
			if err != nil {
				return err
			}
			return a.reply(m, func() { a.showMemory(m) })
		}),
	}
	cmd.Flags().StringVar(&l.Key, "key", "", "the memory's `key`, in place of ID")
	stakesFlag(cmd.Flags(), &l.Stakes)
	return cmd
}
