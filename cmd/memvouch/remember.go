package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupMemories, rememberCommand) }

func rememberCommand(a *app) *cobra.Command {
	var w memvouch.Write
	cmd := &cobra.Command{
		Use:   "remember TEXT",
		Short: "Store a memory",
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			w.Text, w.Space, w.Session = args[0], a.space, a.session
			m, err := store.Remember(ctx, w)
			if m != nil {
				_ = a.reply(m, func() { a.printf("%s\n", m.ID) })
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&w.Key, "key", "", "a name for the memory")
	cmd.Flags().Var(nonEmpty(&w.Origin), "origin", "who composed it: user or external")
	cmd.Flags().StringVar(&w.Source, "source", "", "where it came from")
	cmd.Flags().StringArrayVar(&w.From, "from", nil, "a memory that it derives from")
	return cmd
}
