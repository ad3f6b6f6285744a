package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch/internal/anchor"
)

func init() { registerUnder("key", keyGenerateCommand) }

func keyGenerateCommand(a *app) *cobra.Command {
	var encrypt bool
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Print new secret keys, for a secret manager to keep",
		Long:  "Print new secret keys for a store that does not exist yet. Keep them in a secret manager, and name them with --keys.",
		Example: `  (umask 077; memvouch key generate --encrypt > keys.json)
  memvouch init --keys keys.json`,
		RunE: func(*cobra.Command, []string) error {
			keys, err := anchor.GenerateKeys(encrypt)
			if err != nil {
				return err
			}
			return a.reply(json.RawMessage(keys), func() { a.printf("%s\n", string(keys)) })
		},
	}
	cmd.Flags().BoolVar(&encrypt, "encrypt", false, "for a store that encrypts what memories say")
	return cmd
}
