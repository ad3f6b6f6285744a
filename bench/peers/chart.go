package main

import (
	"fmt"
	"html"
	"strings"
)

// The chart has its own background, so it stays legible on a page whose theme is not the system's.
const style = `<style>
text { font: 12px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 } .quiet { fill: #59636e }
.page { fill: #fff } .peer { fill: #8c959f } .ours { fill: #0969da } line { stroke: #d1d9e0 }
@media (prefers-color-scheme: dark) {
text { fill: #f0f6fc } .quiet { fill: #9198a1 }
.page { fill: #0d1117 } .peer { fill: #656c76 } .ours { fill: #4493f8 } line { stroke: #3d444d }
}
</style>
`

// chart draws a panel of bars for each measure and size.
func (r *report) chart() string {
	const margin, left, column, longest, line = 16, 190, 220, 140, 17
	var b strings.Builder
	text := func(x, y int, class, s string) {
		fmt.Fprintf(&b, "<text x=\"%d\" y=\"%d\" class=%q>%s</text>\n", x, y, class, html.EscapeString(s))
	}
	width, y := left+column*max(2, len(r.Sizes)), 28
	for i, size := range r.Sizes {
		text(left+i*column, y, "title", commas(size)+" memories")
	}
	for _, m := range measures {
		if !m.charted {
			continue
		}
		fmt.Fprintf(&b, "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%[3]d\"/>\n", margin, width-margin, y+10)
		y += 30
		text(margin, y, "title", m.title)
		for j, name := range r.Stores {
			text(margin, y+(j+1)*line, "label", stores[name].title)
		}
		for i := range r.Sizes {
			var most float64
			for _, res := range r.at(i) {
				most = max(most, res.Figures[m.key])
			}
			for j, res := range r.at(i) {
				x, y := left+i*column, y+(j+1)*line
				if res.Figures[m.key] == 0 {
					text(x, y, "quiet", res.cell(m))
					continue
				}
				length, class := max(1, int(longest*res.Figures[m.key]/most)), "peer"
				if res.Store == "memvouch" {
					class = "ours"
				}
				fmt.Fprintf(&b, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"11\" class=%q/>\n", x, y-10, length, class)
				text(x+length+5, y, "label", res.cell(m))
			}
		}
		y += len(r.Stores) * line
	}
	y += 14
	for _, note := range []string{
		"Shorter is better; each panel has its own linear scale. chromem-go does not sync its writes.",
		"* Not started, going by its time at the size before. n/a: no search by words.",
		r.Setting,
	} {
		y += line
		text(margin, y, "quiet", note)
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>Time, memory and disk of memvouch and other stores</title>
%s<rect width="100%%" height="100%%" rx="6" class="page"/>
%s</svg>
`, width, y+margin, style, b.String())
}
