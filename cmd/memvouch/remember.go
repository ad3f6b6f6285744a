package main

import (
	"context"
	"encoding/json"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

func init() { register(groupMemories, rememberCommand, updateCommand) }

// writeFlags is what remember and update take.
type writeFlags struct {
	write memvouch.Write
	value string
}

func (w *writeFlags) add(f *pflag.FlagSet) {
	f.Var(nonEmpty(&w.write.Origin), "origin", "`who` composed it: user or external")
	f.StringVar(&w.write.Source, "source", "", "the `URI` that it came from")
	f.StringArrayVar(&w.write.From, "from", nil, "the `id` of a memory that it derives from; repeat for more")
	f.Var(nonEmpty(&w.value), "value", "a `JSON` value in place of TEXT, or - for standard input")
	metaFlag(f, &w.write.Metadata)
	expiresFlag(f, &w.write.ExpiresAt)
	conditionFlags(f, &w.write.IfVersion, &w.write.IdempotencyKey)
}

// request completes the write with its content: the one argument in text, or --value.
func (w *writeFlags) request(a *app, text []string) (out memvouch.Write, err error) {
	out = w.write
	out.Space, out.Session = a.space, a.session
	switch {
	case len(text) == 0 && w.value == "":
		err = fault.New(fault.Invalid, "TEXT is missing; give it, or - for standard input, or --value JSON")
	case len(text) == 0:
		var value string
		value, err = a.textArgument(w.value)
		out.Value = json.RawMessage(value)
	case w.value == "":
		out.Text, err = a.textArgument(text[0])
	default:
		err = fault.New(fault.Invalid, "a memory is text or a value; give either TEXT or --value")
	}
	return out, err
}

func rememberCommand(a *app) *cobra.Command {
	var flags writeFlags
	cmd := &cobra.Command{
		Use:   "remember [TEXT]",
		Short: "Store a memory",
		Long: `Store a memory. TEXT may be - for standard input. A write to a key that exists makes a new version.
What the operator types is trusted and not screened, so mark outside content with --origin external.`,
		Example: `  memvouch remember "We deploy to us-east-1" --key region --meta team=infra
  memvouch remember - --origin external --source https://example.com/faq < faq.txt
  memvouch remember --key limits --value '{"retries": 3}' --expires 30d`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			w, err := flags.request(a, args)
			if err != nil {
				return err
			}
			m, err := store.Remember(ctx, w)
			return a.replyChange("Stored", m, err)
		}),
	}
	cmd.Flags().StringVar(&flags.write.Key, "key", "", "a `name` for the memory, unique in its space")
	flags.add(cmd.Flags())
	return cmd
}

func updateCommand(a *app) *cobra.Command {
	var flags writeFlags
	cmd := &cobra.Command{
		Use:     "update ID [TEXT]",
		Short:   "Correct a memory, and keep its earlier versions",
		Long:    "Make a new version of a memory. It keeps the metadata and the expiry unless you give others.",
		Example: `  memvouch update ID "We deploy to eu-west-1" --if-version 1`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			w, err := flags.request(a, args[1:])
			if err != nil {
				return err
			}
			m, err := store.Update(ctx, args[0], w)
			return a.replyChange("Updated", m, err)
		}),
	}
	flags.add(cmd.Flags())
	return cmd
}
