package records

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/memvouch/memvouch/internal/fault"
)

var options = Options{Columns: []string{"text"}}

// describe gives a line for each record, and one for an error that ends the file.
func describe(r io.Reader, o Options) []string {
	rd, err := Open(r, o)
	var lines []string
	for err == nil {
		var rec *Record
		if rec, err = rd.Next(); err != nil {
			break
		}
		line := fmt.Sprint(rec.Line)
		for _, f := range rec.Fields {
			line += fmt.Sprintf(" %s=%.40s", f.Key, f.Text())
		}
		if rec.Err != nil {
			line = "rejected " + rec.Err.Error()
		}
		lines = append(lines, line)
	}
	if !errors.Is(err, io.EOF) {
		lines = append(lines, "stopped "+err.Error())
	}
	return lines
}

func TestEveryRowIsReadOrReported(t *testing.T) {
	huge := strings.Repeat("x", MaxSize)
	nested := func(depth int) string {
		return `{"text":` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	for name, c := range map[string]struct {
		in   string
		want []string // prefixes
	}{
		"torn line":        {"{\"text\":\"a\n\n{\"text\":\"b\"}\n7\n{\"te", []string{"rejected line 1: not valid JSON", "3 text=b", "rejected line 4: the row is not a JSON object", "rejected line 5"}},
		"title over JSON":  {"My notes\n{\"text\":\"a\"}", []string{"rejected line 1", "2 text=a"}},
		"joined files":     {"\ufeff{\"text\":\"a\"}\n\ufeff{\"Text\":\"b\"}\n\x1a", []string{"1 text=a", "2 text=b"}},
		"array":            {"[\n{\"text\":\"]\\\"\"},\n{\"text\":x},\n{\"text\":\"c\"},\n]", []string{`2 text=]"`, "rejected line 3", "4 text=c"}},
		"cut array":        {"[{\"text\":\"a\"},\n{\"text\"", []string{"1 text=a", "stopped line 2: the file ends"}},
		"unclosed array":   {`[{"text":"a"}`, []string{"1 text=a", "stopped line 1: the file ends"}},
		"unclosed string":  {"[{\"text\":\"a\"},\n{\"text\":\"b},\n{\"text\":\"c\"}]", []string{"1 text=a", "stopped line 2: a JSON string"}},
		"indented objects": {"{\n \"text\": \"a\"\n}\n{\n \"text\": \"b\"\n}", []string{"1 text=a", "4 text=b"}},
		"pages":            {"{\"next\":{},\"results\":[{\"text\":\"a\"}]}\n{\"results\":[{\"text\":\"b\"}]}\n{\"text\":\"c\"}", []string{"1 text=a", "2 text=b", "rejected line 3"}},
		"not a wrapper":    {`{"items":[{}],"text":"a"}`, []string{"1 items=[{}] text=a"}},
		"depth":            {nested(MaxDepth) + "\n" + nested(MaxDepth+1), []string{"1 text=[[", "rejected line 2: the row is nested"}},
		"huge line":        {`{"text":"` + huge + "\"}\n{\"text\":\"b\"}", []string{"rejected line 1: the row is larger", "2 text=b"}},
		"huge element":     {`[{"text":"` + huge + huge + "\"},\n{\"text\":\"b\"}]", []string{"rejected line 1: the row is larger", "2 text=b"}},
		"huge cell":        {"text,n\n" + huge + huge + ",1\nb,2", []string{"rejected line 2: the row is larger", "3 text=b n=2"}},
		"endless quote":    {"text,n\n\"a\n" + huge + huge, []string{"stopped line 2: a quote is not closed"}},
		"stray quote":      {"text,n\n\"a,1\nb,2\n\"c\",3", []string{"rejected line 2: a quote", "3 text=b n=2", "4 text=c n=3"}},
		"cell of lines":    {"text,n\n\"a\nb\",1\nc", []string{"2 text=a\nb n=1", "4 text=c n="}},
		"extra cell":       {"text,n\na,b,1\nc,2,,", []string{"rejected line 2: the row has 3 cells", "3 text=c n=2"}},
		"plain TSV":        {"text\tn\n\"Hi\" she said\t1", []string{`2 text="Hi" she said n=1`}},
		"one column":       {"Text\na, b\n\"c\"", []string{"2 text=a, b", "3 text=c"}},
		"titles":           {"Text;;\nMade on Monday, by me\n;;\nText;A b;n\na;1,5;2", []string{"5 text=a ab=1,5 n=2"}},
		"footers":          {"text,a,n\ntext,a,n\nTotal,,12\ntotal,x,1", []string{"rejected line 2: the row repeats", "rejected line 3: the row looks like", "4 text=total"}},
		"same name twice":  {"\ntext,n,N\n", []string{"stopped line 2: two columns"}},
		"Latin-1":          {"text,n\ncaf\xe9,1\nb,2", []string{"rejected line 2: the text is not in the UTF-8", "3 text=b"}},
		"binary":           {"PK\x03\x04\x14\x00", []string{"stopped line 1: the file is binary"}},
		"empty":            {"", nil},
	} {
		got := describe(strings.NewReader(c.in), options)
		ok := len(got) == len(c.want)
		for i := 0; ok && i < len(got); i++ {
			ok = strings.HasPrefix(got[i], c.want[i])
		}
		if !ok {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestFailedReadIsNotTheEnd(t *testing.T) {
	for _, in := range []string{"{\"text\":\"a\"}\n{\"text\":\"b\"}", `[{"text":"a"}]`, "text,n\na,1\nb,2"} {
		got := describe(io.MultiReader(strings.NewReader(in), iotest.ErrReader(io.ErrUnexpectedEOF)), options)
		if len(got) != 2 || !strings.Contains(got[1], "cannot read the file") {
			t.Errorf("%q: got %q", in, got)
		}
	}
}

// endless repeats its text, and counts the bytes taken.
type endless struct {
	text string
	read int
}

func (e *endless) Read(b []byte) (int, error) {
	n := copy(b, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestEndlessInputIsStreamed(t *testing.T) {
	for start, row := range map[string]string{"": "{\"text\":\"a\"}\n", "[": `{"text":"a"},`, `{"results":[`: `{"text":"a"},`, "text,n\n": "a,1\n"} {
		r, err := Open(io.MultiReader(strings.NewReader(start), &endless{text: row}), options)
		if err != nil {
			t.Fatal(err)
		}
		for range 50_000 {
			if rec, err := r.Next(); err != nil || rec.Get("text").Text() != "a" {
				t.Fatalf("%q: got %v, %v", start, rec, err)
			}
		}
		if len(r.in.buf) > headSize {
			t.Errorf("%q: the buffer grew to %d bytes", start, len(r.in.buf))
		}
	}
}

func TestEndlessLineIsRefusedEarly(t *testing.T) {
	source := &endless{text: strings.Repeat("x", 4096)}
	r, err := Open(io.MultiReader(strings.NewReader(`{"text":"`), source), options)
	if err != nil {
		t.Fatal(err)
	}
	if rec, err := r.Next(); err != nil || !errors.Is(rec.Err, fault.TooLarge) || source.read > 3*MaxSize {
		t.Errorf("got %v, %v after %d bytes", rec, err, source.read)
	}
}

// The files span many buffers, so rows are cut at every kind of place.
func TestReadsWhatTheStandardLibraryWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "猫", `"`, `\`, ",", ";", "\t", "\n", "{", "]", " b"}
	var want []map[string]string
	for range 20_000 {
		row := map[string]string{"text": "x", "n": "x"}
		for range random.IntN(20) {
			row[[]string{"text", "n"}[random.IntN(2)]] += pieces[random.IntN(len(pieces))]
		}
		want = append(want, row)
	}
	files := map[string]*bytes.Buffer{JSON: {}, JSONLines: {}, CSV: {}, TSV: {}}
	commas, tabs := csv.NewWriter(files[CSV]), csv.NewWriter(files[TSV])
	tabs.Comma = '\t'
	cells := [][]string{{"text", "n"}}
	var err error
	for _, row := range want {
		cells = append(cells, []string{row["text"], row["n"]})
		err = errors.Join(err, json.NewEncoder(files[JSONLines]).Encode(row))
	}
	if err := errors.Join(err, commas.WriteAll(cells), tabs.WriteAll(cells), json.NewEncoder(files[JSON]).Encode(want)); err != nil {
		t.Fatal(err)
	}
	for format, file := range files {
		r, err := Open(file, options)
		if err != nil || r.Format() != format {
			t.Fatalf("%s: got %v, %v", format, r, err)
		}
		for i, row := range want {
			rec, err := r.Next()
			if err != nil || rec.Get("text").Text() != row["text"] || rec.Get("n").Text() != row["n"] {
				t.Fatalf("%s, row %d: got %v, %v, want %q", format, i, rec, err, row)
			}
		}
		if _, err := r.Next(); !errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v at the end", format, err)
		}
	}
}

func FuzzMembersAgreeWithEncodingJSON(f *testing.F) {
	f.Add([]byte(`{"a\"":"\\", "b" : [1,{"c":"}"}],"":-1.5e3,"d":null}`))
	f.Fuzz(func(t *testing.T, b []byte) {
		object, err := ParseJSON(1, b)
		if err != nil || object.Kind != Object {
			return
		}
		got, want := map[string]json.RawMessage{}, map[string]json.RawMessage{}
		for member := range object.Members() {
			got[member.Name] = member.Raw
		}
		if err := json.Unmarshal(object.Raw, &want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %s, want %s, %v", got, want, err)
		}
	})
}

func FuzzEveryJSONLineIsCounted(f *testing.F) {
	f.Add("{\"a\":1}\n\n{\"b\n,")
	f.Fuzz(func(t *testing.T, in string) {
		if !utf8.ValidString(in) || strings.ContainsAny(in, "\x00\x1a\ufeff") {
			return
		}
		in = "\n" + in
		want := 0
		for line := range strings.Lines(in) {
			if strings.TrimSpace(line) != "" {
				want++
			}
		}
		if got := describe(strings.NewReader(in), Options{Format: JSONLines}); len(got) != want {
			t.Errorf("got %q, want %d records", got, want)
		}
	})
}
