package report

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/memvouch/memvouch/internal/conform"
)

// Table prints every cell of a single result, or a line for each of several.
func Table(w io.Writer, results []conform.Result) error {
	if len(results) == 1 {
		return everyCell(w, results[0])
	}
	return summary(w, results)
}

func everyCell(w io.Writer, r conform.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s %s\n", oneLine(r.Target), oneLine(r.Version))
	for _, s := range sections {
		cells := cellsOf(r, s.Group)
		if len(cells) > 0 {
			fmt.Fprintf(table, "\n%s: %s\n", s.Title, tally(r, s.Group))
		}
		for _, c := range cells {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", c.ID, c.Title, c.Verdict, oneLine(c.Detail))
		}
	}
	fmt.Fprintf(table, "\nLevel %s, score %s\n", r.Level, r.Score)
	return table.Flush()
}

func summary(w io.Writer, results []conform.Result) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "Target\tLevel")
	for _, s := range sections {
		fmt.Fprintf(table, "\t%s", s.Title)
	}
	for _, r := range results {
		fmt.Fprintf(table, "\n%s %s\t%s", oneLine(r.Target), oneLine(r.Version), r.Level)
		for _, s := range sections {
			fmt.Fprintf(table, "\t%s", tally(r, s.Group))
		}
	}
	fmt.Fprintln(table)
	return table.Flush()
}
