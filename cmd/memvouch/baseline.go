package main

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/records"
)

func init() {
	register(groupGovern, func(a *app) *cobra.Command {
		return family("baseline", "Learn what is normal for each class of query", baselineRefreshCommand(a))
	})
}

func baselineRefreshCommand(a *app) *cobra.Command {
	var r memvouch.Refresh
	cmd := &cobra.Command{
		Use:   "refresh [CLASS]",
		Short: "Compute baselines from logged reads, and log who seeded them",
		Long: `Compute the baseline of one query class that policy declares, or of all of them, from logged reads.
From then on, a read of that class is audited if it returns a memory that one of the seeders wrote.`,
		Example: "  memvouch baseline refresh routing --since 30d",
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			if len(args) > 0 {
				r.Class = args[0]
			}
			refreshed, err := store.RefreshBaselines(ctx, r)
			if err != nil {
				return err
			}
			return a.reply(refreshed, func() {
				rows := [][]string{{"CLASS", "READS", "BARRED", "SEEDED BY"}}
				for _, b := range refreshed.Baselines {
					rows = append(rows, []string{b.Class, strconv.Itoa(b.Reads), strconv.Itoa(b.Barred), strings.Join(b.Seeders, ", ")})
				}
				a.table(rows)
			})
		}),
	}
	cmd.Flags().Func("since", "leave out reads from before `when`: 12h or 30d ago, or a date (default: use all)", func(text string) (err error) {
		if span, ok := spanOf(text); ok {
			r.Since = time.Now().Add(-span)
		} else if r.Since, err = records.ParseTime(text, ""); err != nil || r.Since.Year() < 2000 || r.Since.After(time.Now()) {
			return fault.New(fault.Invalid, "it is not clearly a past time; write 12h, 30d or a date as year-month-day")
		}
		return nil
	})
	return cmd
}
