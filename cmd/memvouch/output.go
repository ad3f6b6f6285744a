package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/mattn/go-isatty"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/screen"
)

// reply prints a command's answer: v with --json, and otherwise whatever human prints.
// An error that the command returns afterwards sets the exit code and goes to standard error alone.
func (a *app) reply(v any, human func()) error {
	if !a.json {
		human()
		return nil
	}
	var doc bytes.Buffer
	enc := json.NewEncoder(&doc)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return err
	}
	a.replied = true
	a.write(safeJSON(doc.Bytes()))
	return nil
}

// refuse reports an error.
func (a *app) refuse(err error) {
	refusal := memvouch.ErrorOf(err)
	a.notef("memvouch: %s\n", strings.ReplaceAll(refusal.Detail, "\n", "\n  "))
	a.noteFallback(refusal.Fallback)
	if a.json && !a.replied {
		_ = a.reply(refusal, nil) // a refusal always encodes
	}
}

func (a *app) noteFallback(f *memvouch.Fallback) {
	if f != nil {
		a.notef("  fallback (%s, from %s): %s\n", f.Kind, oneLine(f.From), oneLine(f.Text))
	}
}

// printf writes to standard output, with control characters made visible.
func (a *app) printf(format string, args ...any) {
	a.write([]byte(safe(fmt.Sprintf(format, args...))))
}

// notef is printf for messages, which go to standard error.
func (a *app) notef(format string, args ...any) {
	_, _ = io.WriteString(a.stderr, safe(fmt.Sprintf(format, args...)))
}

func (a *app) write(p []byte) {
	if _, err := a.stdout.Write(p); err != nil && a.lost == nil {
		a.lost = err
	}
}

// table prints rows in aligned columns, each on one line.
func (a *app) table(rows [][]string) {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(out.String()) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// safe makes text harmless to a terminal. A carriage return could overwrite what was printed before it.
func safe(text string) string {
	return strings.ReplaceAll(screen.Reveal(strings.ReplaceAll(text, "\r\n", "\n")), "\r", "<U+000D>")
}

// oneLine keeps text from passing for further lines of output.
func oneLine(text string) string {
	return strings.NewReplacer("\n", `\n`, "\t", " ").Replace(safe(text))
}

// clip shortens text to at most n characters.
func clip(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	return string([]rune(text)[:n-1]) + "…"
}

// safeJSON escapes the control and formatting characters that encoding/json leaves raw. The value is unchanged.
func safeJSON(doc []byte) []byte {
	out := make([]byte, 0, len(doc))
	for _, r := range string(doc) {
		if r < 0x7f || !unicode.In(r, unicode.Cc, unicode.Cf) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return out
}

// count gives "1 memory" or "2 memories".
func count[N int | int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && isatty.IsTerminal(f.Fd())
}
