package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupMemories, recallCommand) }

const underUsage = "include the spaces under --space, or without it every granted space"

func recallCommand(a *app) *cobra.Command {
	var q memvouch.Query
	cmd := &cobra.Command{
		Use:   "recall QUERY",
		Short: "Search a space",
		Long:  "Search a space, best match first. QUERY is text, never syntax. Untrusted memories are counted, and shown only on request.",
		Example: `  memvouch recall "where do we deploy?" -k 3
  memvouch recall outage --space acme --under --where "severity>=2"`,
		RunE: a.withStore(func(ctx context.Context, store *memvouch.Store, args []string) error {
			q.Query, q.Space, q.Session = args[0], a.space, a.session
			found, err := store.Recall(ctx, q)
			if err != nil {
				return err
			}
			return a.reply(found, func() { a.showRecalled(q, found) })
		}),
	}
	f := cmd.Flags()
	f.IntVarP(&q.K, "k", "k", 10, "the most memories to return")
	f.BoolVar(&q.Untrusted, "untrusted", false, "also show untrusted memories, in a separate list")
	f.BoolVar(&q.Under, "under", false, underUsage)
	f.Float64Var(&q.Floor, "floor", 0, "the lowest `score` to return, from 0 to 1")
	f.IntVar(&q.Budget, "budget", 0, "the most `bytes` of content to return")
	f.BoolVar(&q.Rerank, "rerank", false, "reorder the best hits with the cross-encoder (model pull reranker)")
	whereFlag(f, &q.Where)
	stakesFlag(f, &q.Stakes)
	return cmd
}

func (a *app) showRecalled(q memvouch.Query, found *memvouch.Recalled) {
	hits := func(memories []memvouch.Memory) {
		for _, m := range memories {
			line := fmt.Sprintf("%s  %-10s  score %.2f", m.ID, m.Trust, m.Score)
			if q.Under {
				line += "  space " + string(m.Space)
			}
			if m.Key != "" {
				line += "  key " + m.Key
			}
			a.printf("%s\n", oneLine(line))
			a.showText(m.Content())
		}
	}
	hits(found.Memories)
	if len(found.Untrusted) > 0 {
		a.printf("\nUntrusted, from outside content:\n")
		hits(found.Untrusted)
	}
	if len(found.Memories)+found.UntrustedCount+found.WithheldCount == 0 && !found.Cut {
		a.notef("No memory matches.\n")
	}
	if found.UntrustedCount > 0 && !q.Untrusted {
		a.notef("%s; add --untrusted to see outside content.\n", count(found.UntrustedCount, "untrusted memory matches", "untrusted memories match"))
	}
	if found.WordsOnly {
		a.notef("The embedder did not answer, so this search is by words alone; see `memvouch doctor`.\n")
	}
	if found.Cut {
		a.notef("The budget left some out.\n")
	}
	a.noteWithheld(found.WithheldCount)
	for _, w := range found.Withheld {
		for _, r := range w.Reasons {
			a.notef("  %s@%d  %s\n", w.ID, w.Version, oneLine(reasonText(r)))
		}
		a.noteFallback(w.Fallback)
	}
}
