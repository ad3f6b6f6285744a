package main

import (
	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupStart, initCommand) }

func initCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Create a store",
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := a.config.Resolved()
			if err != nil {
				return err
			}
			if err := memvouch.Init(cmd.Context(), config); err != nil {
				return err
			}
			return a.reply(map[string]any{"data": config.Data, "trust": config.Trust}, func() { a.printf("Created a store.\n") })
		},
	}
	cmd.Flags().BoolVar(&a.config.Encrypt, "encrypt", false, "encrypt what memories say")
	return cmd
}
