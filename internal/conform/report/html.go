package report

import (
	_ "embed"
	"html/template"
	"io"
	"slices"

	"github.com/memvouch/memvouch/internal/conform"
)

//go:embed scorecard.tmpl
var scorecardSource string

var scorecard = template.Must(template.New("").Funcs(template.FuncMap{
	"tally": tally,
	"rows":  rows,
	"tone":  tone,
}).Parse(scorecardSource))

// HTML writes a scorecard that needs no other file and no script.
func HTML(w io.Writer, results []conform.Result) error {
	return scorecard.Execute(w, struct {
		Results  []conform.Result
		Sections []section
	}{results, sections})
}

// rows gives one cell for each id that any result has in the group.
func rows(results []conform.Result, group conform.Group) (all []conform.Cell) {
	for _, r := range results {
		for _, c := range cellsOf(r, group) {
			if !slices.ContainsFunc(all, func(seen conform.Cell) bool { return seen.ID == c.ID }) {
				all = append(all, c)
			}
		}
	}
	return all
}

func tone(v conform.Verdict) string {
	switch {
	case v.Pass():
		return "pass"
	case v == conform.NoVerdict:
		return "none"
	case v == conform.Reported:
		return "half"
	}
	return "fail"
}
