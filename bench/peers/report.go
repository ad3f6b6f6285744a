package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
)

type report struct {
	Setting string
	Sizes   []int
	Stores  []string
	Results []*result // by size, then by store
}

type measure struct {
	key, title string
	format     func(float64) string
	charted    bool
}

var measures = []measure{
	{"hybrid", "Recall by words and vector", duration, true},
	{"vector", "Recall by vector", duration, true},
	{"write", "One write", duration, true},
	{"import", "Import", duration, true},
	{"first start", "First start", duration, false},
	{"start", "Cold start", duration, true},
	{"import memory", "Peak memory, importing", megabytes, false},
	{"memory", "Peak memory, in use", megabytes, true},
	{"disk", "Disk", megabytes, true},
}

const method = `
Each store runs in its own process, with one space of made-up texts of 20 to 40 words and supplied random vectors of 384 dimensions.
Recall (top 10), one write and cold start are medians; the rest are measured once. Import takes a thousand rows to a call.
A start runs from launching the process, Python's imports included, to its first answer, with a warm page cache.
The first start follows the import, and may build an index. Disk counts allocated blocks.
Each query is planted beside one memory (six of its words, and a cosine of about 0.8), and "Found" counts those that returned it.

"over the limit": the store's time at that size ran out first. With *: it was not started, since it was over the limit at the size before,
or its import at that pace would be. "not run": the whole run ended first. "n/a": it does not search by words.

`

func setting() string {
	info, _ := os.ReadFile("/proc/cpuinfo") // the name is only a label
	_, cpu, _ := strings.Cut(string(info), "model name\t: ")
	cpu, _, _ = strings.Cut(cpu, "\n")
	return fmt.Sprintf("%s %s/%s, %d cores %s; limit %v for each store and size",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), cpu, *limit)
}

// cell is a figure, or why there is none.
func (r *result) cell(m measure) string {
	if figure, ok := r.Figures[m.key]; ok {
		return m.format(figure)
	}
	if m.key == "hybrid" && !stores[r.Store].hybrid {
		return "n/a"
	}
	return r.Missing
}

func (r *result) found() string {
	if r.Asked == 0 {
		return r.Missing
	}
	return fmt.Sprintf("%d%% (%d of %d)", 100*r.Found/r.Asked, r.Found, r.Asked)
}

// at returns the results for the i-th size.
func (r *report) at(i int) []*result { return r.Results[i*len(r.Stores):][:len(r.Stores)] }

func (r *report) table() string {
	text := r.Setting + "\n"
	for i, size := range r.Sizes {
		row := func(title string, cell func(*result) string) {
			text += "| " + title
			for _, res := range r.at(i) {
				text += " | " + strings.ReplaceAll(cell(res), "*", `\*`)
			}
			text += " |\n"
		}
		text += "\n"
		row(commas(size)+" memories", func(res *result) string { return stores[res.Store].title })
		row("---", func(*result) string { return "---:" })
		for _, m := range measures {
			row(m.title, func(res *result) string { return res.cell(m) })
		}
		row("Found", (*result).found)
		for _, res := range r.at(i) {
			if res.Quarantined > 0 {
				text += fmt.Sprintf("\n%s quarantined %s of these on import. A query planted beside one counts as not found.\n",
					stores[res.Store].title, commas(res.Quarantined))
			}
		}
	}
	text += method
	for _, name := range r.Stores {
		text += fmt.Sprintf("- **%s.** %s\n", stores[name].title, stores[name].note)
	}
	return text
}

func duration(seconds float64) string {
	if seconds < 1 {
		return short(seconds*1000) + " ms"
	}
	return short(seconds) + " s"
}

func megabytes(bytes float64) string { return short(bytes/1e6) + " MB" }

func short(x float64) string {
	switch {
	case x < 1:
		return fmt.Sprintf("%.2f", x)
	case x < 10:
		return fmt.Sprintf("%.1f", x)
	}
	return commas(int(x + 0.5))
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
