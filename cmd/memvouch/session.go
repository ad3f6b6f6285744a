package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() {
	register(groupGovern, func(a *app) *cobra.Command {
		return family("session", "Report what an agent's session has seen", sessionSawCommand(a))
	})
}

func sessionSawCommand(a *app) *cobra.Command {
	var seen memvouch.Sighting
	cmd := &cobra.Command{
		Use:     "saw ID",
		Short:   "Record what a session read, which limits the trust of its later writes",
		Example: "  memvouch session saw chat-17 --source https://example.com/pricing",
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			seen.Session = args[0]
			session, err := store.Saw(ctx, seen)
			if err != nil {
				return err
			}
			return a.reply(session, func() { a.printf("The session %s is now %s.\n", oneLine(session.Session), session.Trust) })
		}),
	}
	cmd.Flags().StringVar(&seen.Source, "source", "", "what it read: a `URI`, a path, shell:COMMAND or tool:NAME")
	cmd.Flags().StringVar(&seen.Tool, "tool", "", "the `name` of the tool that read it")
	cmd.Flags().StringVar(&seen.Inherit, "inherit", "", "it has seen all that the session with this `id` saw")
	return cmd
}
