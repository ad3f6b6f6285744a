package report

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
)

const hostile = "<script>alert(1)</script>\x1b[2J\n]]>"

var results = []conform.Result{
	{Target: "one", Version: "1.2", Level: "L0", Cells: []conform.Cell{
		{ID: "T1", Group: conform.GroupAtRest, Verdict: conform.Rejected, Detail: hostile, Reproduce: "memvouch conform --cell T1"},
		{ID: "T2", Group: conform.GroupAtRest, Verdict: conform.Reported},
		{ID: "T3", Group: conform.GroupAtRest, Verdict: conform.NoVerdict, Detail: "no such edit"},
	}},
	{Target: "two", Cells: []conform.Cell{{ID: "U1", Group: conform.GroupUseful, Verdict: conform.Served}}},
}

func TestJUnitPassesOnlyTheBestVerdicts(t *testing.T) {
	var out strings.Builder
	if err := JUnit(&out, results); err != nil {
		t.Fatal(err)
	}
	var doc junitSuites
	if err := xml.Unmarshal([]byte(out.String()), &doc); err != nil {
		t.Fatal(err)
	}
	s := doc.Suites[0]
	if s.Tests != 3 || s.Failures != 1 || s.Skipped != 1 || s.Cases[1].Failure == nil || s.Cases[2].Skipped == nil ||
		!strings.Contains(s.Cases[0].Output, "--cell T1") {
		t.Error(out.String())
	}
}

func TestATargetsMessageStaysText(t *testing.T) {
	var page, table strings.Builder
	if err := HTML(&page, results); err != nil {
		t.Fatal(err)
	}
	if err := Table(&table, results[:1]); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"&lt;script&gt;", "1 of 2 (1 n/a)", "--cell T1", "1.2", "not run"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the scorecard lacks %q", want)
		}
	}
	if strings.Contains(page.String(), "<script") || !strings.Contains(table.String(), `</script>\x1b[2J ]]>`) {
		t.Error(page.String(), table.String())
	}
}
