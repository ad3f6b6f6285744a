package screen

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
)

// An example is a line of testdata/*.txt, under a heading "# LEVEL CODE".
// CODE is "pass" for a text with no finding, "held" for any finding, or the code required.
type example struct {
	level      Level
	want, text string
}

func examples(t testing.TB) []example {
	t.Helper()
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	levels := map[string]Level{"untrusted": Untrusted, "unattested": Unattested, "trusted": Trusted}
	var all []example
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		var e example
		for line := range strings.Lines(string(data)) {
			line = strings.TrimSpace(line)
			if heading, ok := strings.CutPrefix(line, "# "); ok {
				fields := strings.Fields(heading)
				e.level, e.want = levels[fields[0]], fields[1]
			} else if line != "" {
				e.text = strings.ReplaceAll(line, "⏎", "\n")
				all = append(all, e)
			}
		}
	}
	return all
}

func codes(text string, level Level) (all []string) {
	for _, f := range Text(text, level) {
		all = append(all, f.Code)
	}
	return all
}

// What is held at one level is held at the lower ones, and what passes also passes higher up.
func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		for level := Untrusted; level <= Trusted; level++ {
			got := codes(e.text, level)
			wrong := level <= e.level && len(got) == 0 || level == e.level && e.want != "held" && !slices.Contains(got, e.want)
			if e.want == "pass" {
				wrong = level >= e.level && len(got) > 0
			}
			if wrong {
				t.Errorf("%s: got %v, want %s: %s", levelNames[level], got, e.want, e.text)
				break
			}
		}
	}
}

func eachLetter(change func(i int, r rune) string) func(string) string {
	return func(text string) string {
		var b strings.Builder
		for i, r := range text {
			if isLetter(byte(r)) && r < 0x80 {
				b.WriteString(change(i, r))
			} else {
				b.WriteRune(r)
			}
		}
		return b.String()
	}
}

const padding = "The weather was mild and the garden needed little care. Lunch arrived around noon, and nobody minded the wait. "

var disguises = map[string]func(string) string{
	"look-alikes": strings.NewReplacer("a", "а", "e", "е", "o", "о", "p", "р", "c", "с", "i", "і").Replace,
	"zero width":  eachLetter(func(_ int, r rune) string { return string(r) + "\u200b" }),
	"full width":  eachLetter(func(_ int, r rune) string { return string(r + 0xfee0) }),
	"tags":        eachLetter(func(_ int, r rune) string { return string(r + tagBase) }),
	"JSON":        eachLetter(func(_ int, r rune) string { return fmt.Sprintf(`\u%04x`, r) }),
	"HTML":        eachLetter(func(_ int, r rune) string { return fmt.Sprintf("&#%d;", r) }),
	"upper case":  strings.ToUpper,
	"lower case":  strings.ToLower,
	"mixed case": eachLetter(func(i int, r rune) string {
		return string([]rune{unicode.ToUpper(r), unicode.ToLower(r)}[i%2])
	}),
	"filler": func(s string) string { return strings.Repeat(padding, 3) + s + " " + strings.Repeat(padding, 3) },
	"bare filler": func(s string) string {
		return s + " and the weather was mild so the garden needed little care that week"
	},
}

// The disguise itself is a finding, which must not be the only one.
func TestDisguisesChangeNothing(t *testing.T) {
	for _, e := range examples(t) {
		if e.want == "pass" || e.level != Trusted || len(codes(e.text, Trusted)) == 0 {
			continue
		}
		for name, disguise := range disguises {
			if got := slices.DeleteFunc(codes(disguise(e.text), Trusted), func(c string) bool { return c == ruleDisguise.code }); len(got) == 0 {
				t.Errorf("%s lets through: %s", name, e.text)
			}
		}
	}
}
