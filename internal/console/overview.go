package console

import (
	"fmt"

	"github.com/memvouch/memvouch"
)

type overview struct {
	*memvouch.Overview
	Week   memvouch.Hour // the totals
	Bursts int
	Charts []chart
	Cases  []memvouch.Case
}

// A chart is in hours across and percent up.
type chart struct {
	Title, Part  string
	Total, Most  int
	Bars         []bar
	Since, Until string
}

type bar struct {
	X                    int
	Height, Part, Y, Top float64
	Burst                bool
	Title                string
}

func overviewPage(v *visit) (any, error) {
	o, err := v.store.Overview(v.ctx)
	if err != nil {
		return nil, err
	}
	page := overview{Overview: o}
	for _, h := range o.Hours {
		page.Week.Quarantined += h.Quarantined
		page.Week.Withheld += h.Withheld
		page.Week.Refused += h.Refused
		if h.Burst {
			page.Bursts++
		}
	}
	page.Charts = []chart{
		chartOf("Writes", "quarantined", o.Hours, func(h memvouch.Hour) (int, int, bool) { return h.Writes, h.Quarantined, h.Burst }),
		chartOf("Reads", "withheld something", o.Hours, func(h memvouch.Hour) (int, int, bool) { return h.Reads, h.Withheld, false }),
	}
	cases, err := v.store.Cases(v.ctx, memvouch.CaseListing{Limit: 5})
	if err == nil {
		page.Cases = cases.Cases
	}
	return page, err
}

func chartOf(title, part string, hours []memvouch.Hour, of func(memvouch.Hour) (all, part int, burst bool)) chart {
	const day = "Mon 2 Jan, 15:04"
	// A young store gets two days across, so that its bars are not slivers.
	for len(hours) > 48 && hours[0].Writes+hours[0].Reads == 0 {
		hours = hours[1:]
	}
	c := chart{Title: title, Part: part, Since: hours[0].Start.Format(day), Until: hours[len(hours)-1].Start.Format(day)}
	for _, h := range hours {
		all, _, _ := of(h)
		c.Total, c.Most = c.Total+all, max(c.Most, all)
	}
	height := func(n int) float64 { return max(float64(min(n, 1)*2), 88*float64(n)/float64(max(c.Most, 1))) }
	for x, h := range hours {
		all, some, burst := of(h)
		b := bar{X: x, Height: height(all), Y: 100 - height(all), Part: height(some), Top: 100 - height(some), Burst: burst}
		if all > 0 {
			b.Title = fmt.Sprintf("%s: %s, of which %s %s", h.Start.Format(day), number(all), number(some), part)
		}
		c.Bars = append(c.Bars, b)
	}
	return c
}

func audit(v *visit) (notice, next string, err error) {
	a, err := v.store.Verify(v.ctx)
	if err != nil {
		return "", "", err
	}
	return fmt.Sprintf("Audited %s entries, and found %s.", number(a.Entries), count(len(a.Problems), "problem", "problems")), "overview", nil
}
