package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

func TestBadJSONIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ text, cause string }{
		{"{\"a\": [{\"b\": 1,\n\"\\u0062\": 2}]}", "duplicate key near line 2"},
		{"{\"a\": \"\xff\"}", "invalid UTF-8"},
		{strings.Repeat("[", 100_000), "deeper than 32"},
		{`{"a": NaN}`, "invalid JSON"},
		{`{"a": 1,}`, "invalid JSON"},
		{`{} {}`, "invalid JSON"},
		{``, "invalid JSON"},
		{`{"session_chain": [` + strings.Repeat("{},", maxRows) + "{}]}", "more than 50000 rows"},
		{"[" + strings.Repeat("[],", maxValues) + "0]", "more than 1000000 values"},
	} {
		s := bare(t)
		s.put(fileSessions, c.text)
		s.unreadable(fileSessions, c.cause)
	}
}

func TestBadFoldersAreRefusedByName(t *testing.T) {
	sample{t, "no-such-folder"}.unreadable("no-such-folder", "not a folder")
	sample{t, t.TempDir()}.unreadable(fileProtocol, "missing")

	s := bare(t)
	s.put(moduleName, "\xff")
	s.unreadable(moduleName, "invalid UTF-8")

	s = bare(t)
	must(t, os.Truncate(s.path(filePolicy), maxFileSize+1))
	s.unreadable(filePolicy, "larger than 16 MiB")

	s = bare(t)
	for i := range 4 {
		name := fmt.Sprint("z", i)
		s.put(name, "")
		must(t, os.Truncate(s.path(name), maxFileSize))
	}
	s.unreadable("z3", "past 64 MiB")

	s = bare(t)
	for i := range maxEntries {
		s.put(fmt.Sprint("many/", i), "")
	}
	s.unreadable("many/", "more than 1000 files")

	s = bare(t)
	s.put(strings.Repeat("d/", maxDepth)+"f", "")
	s.unreadable("d/d/", "deeper than 32")
}

func TestLinksAreRefused(t *testing.T) {
	other := bare(t)
	for _, name := range []string{filePolicy, moduleName, "source_modules"} {
		s := bare(t)
		must(t, os.RemoveAll(s.path(name)))
		if err := os.Symlink(other.path(name), s.path(name)); err != nil {
			t.Skipf("this account cannot make links: %v", err)
		}
		s.unreadable(name, "a link")
	}
}

func TestResavedBundleReadsAlike(t *testing.T) {
	s := written(t, incident())
	for _, name := range append([]string{fileManifest, fileModules}, mainFiles...) {
		s.put(name, "\uFEFF"+strings.NewReplacer("\n", "\r\n", "  ", "\t").Replace(s.read(name)))
	}
	s.put(".DS_Store", "\x00\x01")
	s.passes()
}

func TestOddValuesGetAVerdict(t *testing.T) {
	s := bare(t).setIn(fileSessions, "session_chain", 1, "chronological_order", json.Number("2.0"))
	s.passes()
	s.setIn(fileSessions, "session_chain", 1, "chronological_order", json.Number("1e999"))
	if s.run(Options{Out: t.TempDir()}).Passed() {
		t.Error("an infinite order passed")
	}
	bare(t).setRow(writeTable, keyServed, -1).blocks("FIELD_INVALID")
	for _, name := range append([]string{fileModules}, mainFiles...) {
		s := bare(t)
		s.put(name, "[null]")
		if s.run(Options{Out: t.TempDir()}).Passed() {
			t.Errorf("%s passed as an array", name)
		}
	}
}

func TestFileNamesCannotDriveATerminal(t *testing.T) {
	if got := showName("a\x1b[2J\n\u202eb"); got != "a?[2J??b" {
		t.Errorf("got %q", got)
	}
}

// The strict reader agrees with encoding/json on all that it accepts, and refuses valid JSON only for a stated reason.
func FuzzParseJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,2.0,-3e9,true,null,{"b":"\u00e9\ud800"}]}`, "\uFEFF{}", `{"a":1,"a":2}`, "\"\xff\"",
		`[1,]`, `{"a"}`, `{"a":}`, `[}`, `]`, `[1 2]`, `{1:2}`, `1 1`, `01`, strings.Repeat("[", 33) + strings.Repeat("]", 33),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := parseJSON(data)
		data = bytes.TrimPrefix(data, []byte("\uFEFF"))
		if err != nil {
			if json.Valid(data) && strings.HasPrefix(err.Error(), errSyntax.Error()) {
				t.Fatalf("refused valid JSON: %v", err)
			}
			return
		}
		if !json.Valid(data) {
			t.Fatal("accepted invalid JSON")
		}
		again, err := encodeJSON(got, "")
		must(t, err)
		if !reflect.DeepEqual(lenient(t, data), lenient(t, again)) {
			t.Fatalf("read it as %s", again)
		}
		if _, err := parseJSON(fmt.Appendf(nil, `{"k":%s,"k":0}`, data)); err == nil {
			t.Fatal("accepted a duplicate key after it")
		}
	})
}

func lenient(t *testing.T, data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	must(t, d.Decode(&v))
	return v
}
