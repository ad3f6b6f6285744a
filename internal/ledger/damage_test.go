package ledger

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

// edit changes the database as someone without the keys would.
func edit(t testing.TB, config Config, statement string, args ...any) (changed int64, err error) {
	db, err := sql.Open("sqlite", config.database()+"?_pragma=synchronous(OFF)")
	must(t, err)
	defer func() { must(t, db.Close()) }()
	result, err := db.Exec(statement, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func mustEdit(t testing.TB, config Config, statement string, args ...any) {
	t.Helper()
	_, err := edit(t, config, statement, args...)
	must(t, err)
}

func cell(t testing.TB, config Config, query string, into any) {
	t.Helper()
	db, err := sql.Open("sqlite", config.database())
	must(t, err)
	must(t, errors.Join(db.QueryRow(query).Scan(into), db.Close()))
}

// clone copies a store that is not open.
func clone(t testing.TB, from Config) Config {
	to := newConfig(t)
	must(t, os.CopyFS(filepath.Dir(to.Data), os.DirFS(filepath.Dir(from.Data))))
	return to
}

func copyFile(t testing.TB, from, to string) {
	data, err := os.ReadFile(from)
	must(t, err)
	must(t, os.WriteFile(to, data, 0o600))
}

func audited(t testing.TB, config Config) []Problem {
	t.Helper()
	report, err := Verify(t.Context(), config, nil)
	must(t, err)
	return report.Problems
}

func wantSound(t testing.TB, l *Ledger) {
	t.Helper()
	report, err := l.Verify(t.Context(), nil)
	must(t, err)
	if len(report.Problems) > 0 {
		t.Fatalf("false alarm: %+v", report.Problems)
	}
}

func wantAlarm(t testing.TB, err error) {
	t.Helper()
	wantCode(t, err, fault.Integrity)
	if !strings.Contains(err.Error(), "`memvouch verify`") {
		t.Fatalf("%q names no way out", err)
	}
}

const (
	sampleStreams = 60 // more than the seal holds
	sampleSession = 999
	sampleSize    = 2*sampleStreams + 3
)

// sample is a closed store. Entry i is in stream i mod 60; then entry 120 drops the body of entry 0, and two more follow in stream 1.
func sample(t testing.TB, encrypt bool) (Config, []Ref) {
	config := newConfig(t)
	config.Encrypt = encrypt
	must(t, Init(t.Context(), config))
	l := mustOpen(t, config)
	var drafts []Draft
	for i := range 2 * sampleStreams {
		drafts = append(drafts, draft(i%sampleStreams, fmt.Sprint("text ", i)))
		if i%7 == 0 {
			drafts[i].Streams = append(drafts[i].Streams, stream(sampleSession))
		}
	}
	must(t, write(t, l, drafts...))
	must(t, write(t, l, draft(0, "", 0), draft(1, "next"), draft(1, "last")))
	var refs []Ref
	must(t, l.View(t.Context(), func(v *View) error {
		return v.Range(0, v.Size(), func(e *Entry) error {
			refs = append(refs, e.Ref())
			return nil
		})
	}))
	wantSound(t, l)
	must(t, l.Close())
	return config, refs
}

// answers makes every kind of read, and returns those that were not refused.
func answers(t *testing.T, config Config, refs []Ref) map[string]string {
	got := map[string]string{}
	l, err := Open(t.Context(), config)
	if err != nil {
		wantAlarm(t, err)
		return got
	}
	defer func() { must(t, l.Close()) }()
	var said strings.Builder
	say := func(e *Entry) error {
		_, err := fmt.Fprintf(&said, "%d %x %q;", e.Pos, e.Raw, text(e))
		return err
	}
	record := func(question string, n int, err error) {
		if err == nil {
			got[fmt.Sprint(question, " ", n)] = said.String()
		} else {
			wantAlarm(t, err)
		}
		said.Reset()
	}
	back := func(e *Entry) (bool, error) { return true, say(e) }
	must(t, l.View(t.Context(), func(v *View) error {
		for s := range sampleStreams + 1 {
			_, err := v.Scan(stream(s), Tip{}, say)
			record("scan", s, err)
			record("back", s, v.Back(stream(s), true, back))
		}
		record("back", sampleSession, v.Back(stream(sampleSession), false, back))
		record("range", 0, v.Range(0, v.Size(), say))
		for pos, ref := range refs {
			for question, read := range map[string]func() (*Entry, error){
				"get": func() (*Entry, error) { return v.Get(ref) },
				"at":  func() (*Entry, error) { return v.At(ref.Pos) },
			} {
				e, err := read()
				if err == nil && e.Dropped && pos != 0 {
					continue // the caller knows of no such erasure, and refuses
				} else if err == nil {
					err = say(e)
				}
				record(question, pos, err)
			}
			proof, err := v.Prove(ref.Pos)
			fmt.Fprint(&said, proof)
			record("prove", pos, err)
		}
		return nil
	}))
	return got
}

func wantGenuine(t *testing.T, damage string, got, genuine map[string]string) {
	t.Helper()
	for question, answer := range got {
		if answer != genuine[question] {
			t.Fatalf("after %s, %s gave %s, want %s", damage, question, answer, genuine[question])
		}
	}
}

// randomEdit returns a statement that damages one cell or row.
func randomEdit(t *testing.T, rng *rand.Rand, config Config) (statement string, args []any) {
	tables := [][]string{
		{"entries", "pos", "stream", "header", "tag", "body"}, {"entries", "pos", "stream", "header", "tag", "body"},
		{"entries", "pos", "stream", "header", "tag", "body"}, {"tree", "id", "data"}, {"directory", "id", "data"}, {"seal", "id", "data"},
	}
	names := tables[rng.IntN(len(tables))]
	table, key, column := names[0], names[1], names[2+rng.IntN(len(names)-2)]
	pick := func() string {
		return fmt.Sprintf("%[2]s = (SELECT %[2]s FROM %[1]s ORDER BY 1 LIMIT 1 OFFSET %[3]d %% (SELECT count(*) FROM %[1]s))", table, key, rng.IntN(1000))
	}
	row, elsewhere := pick(), []int64{-1 << 63, -1, 2, 7, sampleSize, 5000, 1<<63 - 1}[rng.IntN(7)]
	var old []byte
	cell(t, config, fmt.Sprintf("SELECT %s FROM %s WHERE %s", column, table, row), &old)
	value := "?1"
	switch choice := rng.IntN(12); {
	case choice == 0:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, row), nil
	case choice == 1:
		return fmt.Sprintf("UPDATE OR IGNORE %s SET %s = ?1 WHERE %s AND %[2]s != ?1", table, key, row), []any{elsewhere}
	case choice == 2:
		return fmt.Sprintf("INSERT OR IGNORE INTO %s SELECT ?, %s FROM %[1]s WHERE %[3]s", table, strings.Join(names[2:], ","), row), []any{elsewhere}
	case choice == 3:
		value = fmt.Sprintf("(SELECT %s FROM %s WHERE %s)", column, table, pick())
	case choice < 7 || len(old) == 0:
		value = []string{"NULL", "x''", "''", "42", "1.5", "CAST(" + column + " AS TEXT)"}[rng.IntN(6)]
	case choice == 7:
		args = []any{old[:len(old)-1]}
	case choice == 8:
		args = []any{append(old, 0)}
	default:
		old[rng.IntN(len(old))] ^= 1 << rng.IntN(8)
		args = []any{old}
	}
	return fmt.Sprintf("UPDATE %s SET %s = %s WHERE %s AND %[2]s IS NOT %[3]s", table, column, value, row), args
}

func TestDamageToAnyCellGivesTheGenuineAnswerOrAnAlarm(t *testing.T) {
	for _, encrypt := range []bool{false, true} {
		original, refs := sample(t, encrypt)
		genuine := answers(t, original, refs)
		if want := 2*(sampleStreams+1) + 2 + 3*sampleSize; len(genuine) != want {
			t.Fatalf("the untouched store gave %d answers of %d", len(genuine), want)
		}
		rng, config := rand.New(rand.NewPCG(1, uint64(len(fmt.Sprint(encrypt))))), clone(t, original)
		for range 70 {
			statement, args := randomEdit(t, rng, config)
			changed, err := edit(t, config, statement, args...)
			must(t, err)
			wantGenuine(t, statement, answers(t, config, refs), genuine)
			if problems := audited(t, config); (len(problems) > 0) != (changed > 0) {
				t.Fatalf("%s changed %d rows, and the audit found %+v", statement, changed, problems)
			}
			restore(t, original, config)
		}
	}
}

// restore puts one store's database in the place of another's.
func restore(t testing.TB, from, to Config) {
	must(t, errors.Join(os.RemoveAll(to.Data), os.Mkdir(to.Data, 0o700)))
	copyFile(t, from.database(), to.database())
}

func TestDamageToTheFileGivesTheGenuineAnswerOrAnAlarm(t *testing.T) {
	original, refs := sample(t, false)
	genuine, config := answers(t, original, refs), clone(t, original)
	file, err := os.ReadFile(original.database())
	must(t, err)
	rng := rand.New(rand.NewPCG(2, 2))
	for page := 0; page < len(file); page += 4096 {
		for _, offset := range []int{page + rng.IntN(12), page + rng.IntN(4096)} {
			damaged := bytes.Clone(file)
			damaged[offset] ^= 1 << rng.IntN(8)
			restore(t, original, config)
			must(t, os.WriteFile(config.database(), damaged, 0o600))
			got := answers(t, config, refs)
			wantGenuine(t, fmt.Sprint("a flip at byte ", offset), got, genuine)
			if len(audited(t, config)) == 0 && len(got) < len(genuine) {
				t.Errorf("a flip at byte %d stops reads, and the audit found nothing", offset)
			}
		}
	}
}

func TestDamageStaysInItsStream(t *testing.T) {
	original, _ := sample(t, false)
	for name, c := range map[string]struct {
		statement string
		stream    int
	}{
		"body edited":        {"UPDATE entries SET body = replace(body, 'text', 'test') WHERE pos = 61", 1},
		"body removed":       {"UPDATE entries SET body = NULL WHERE pos = 61", 1},
		"bodies swapped":     {"UPDATE entries SET body = (SELECT body FROM entries WHERE pos = 1) WHERE pos = 61", 1},
		"header cut":         {"UPDATE entries SET header = substr(header, 1, 50) WHERE pos = 61", 1},
		"first row deleted":  {"DELETE FROM entries WHERE pos = 1", 1},
		"newest row deleted": {"DELETE FROM entries WHERE pos = 122", 1},
		"stream deleted":     {"DELETE FROM entries WHERE pos IN (5, 65)", 5},
		"out of the index":   {"UPDATE entries SET stream = NULL WHERE pos = 65", 5},
		"erasure deleted":    {"DELETE FROM entries WHERE pos = 120", 0},
		"row before the log": {"INSERT INTO entries SELECT -1, stream, header, tag, body FROM entries WHERE pos = 5", 5},
	} {
		t.Run(name, func(t *testing.T) {
			config := clone(t, original)
			l := mustOpen(t, config)
			_, err := load(t, l, c.stream)
			must(t, err)
			mustEdit(t, config, c.statement)
			_, err = load(t, l, c.stream)
			wantAlarm(t, err)

			must(t, write(t, l, draft(2, "more")))
			wantTexts(t, l, 2, "text 2", "text 62", "more")
			must(t, l.View(t.Context(), func(v *View) error {
				_, err := v.At(62) // in the same block of the tree as the damage
				return err
			}))
			problems := audited(t, config)
			if !slices.ContainsFunc(problems, func(p Problem) bool { return p.Stream == stream(c.stream) }) ||
				slices.ContainsFunc(problems, func(p Problem) bool { return p.Stream == stream(2) }) {
				t.Fatalf("the audit should blame stream %d and not stream 2: %+v", c.stream, problems)
			}
		})
	}
}

func TestAlteredSchemaIsRefusedWhileRunningAndAtOpen(t *testing.T) {
	original, _ := sample(t, false)
	for _, statement := range []string{
		"DROP TABLE tree",
		"DROP INDEX entries_stream",
		"ALTER TABLE entries DROP COLUMN tag",
		"CREATE TRIGGER swallow BEFORE INSERT ON entries BEGIN SELECT RAISE(IGNORE); END",
		"DROP TABLE seal; CREATE VIEW seal AS WITH RECURSIVE c(id, data) AS (SELECT 1, 1 UNION ALL SELECT 1, 1 FROM c) SELECT * FROM c",
		"INSERT INTO entries SELECT 123, stream, header, tag, body FROM entries WHERE pos = 122",
		"DELETE FROM seal",
	} {
		config := clone(t, original)
		l := mustOpen(t, config)
		mustEdit(t, config, "ANALYZE; VACUUM")
		must(t, write(t, l))
		wantTexts(t, l, 2, "text 2", "text 62")

		mustEdit(t, config, statement)
		_, err := load(t, l, 2)
		wantAlarm(t, err)
		wantAlarm(t, write(t, l, draft(2, "more")))
		_, err = Open(t.Context(), config)
		wantAlarm(t, err)
		if len(audited(t, config)) == 0 {
			t.Errorf("the audit missed %s", statement)
		}
	}
}

func TestMassDamageIsSummarised(t *testing.T) {
	l := newStore(t)
	var drafts []Draft
	for i := range 2000 {
		drafts = append(drafts, draft(i%500, "text"))
	}
	must(t, write(t, l, drafts...))
	mustEdit(t, l.config, "UPDATE entries SET body = x'00'")
	var done, total int64
	report, err := l.Verify(t.Context(), func(d, n int64) { done, total = d, n })
	must(t, err)
	if len(report.Problems) != maxGroups+1 || report.Entries != 2000 || done != 2000 || total != 2000 {
		t.Fatalf("%d problems in %d entries, progress %d of %d", len(report.Problems), report.Entries, done, total)
	}
	first, rest := report.Problems[0].Detail, report.Problems[maxGroups].Detail
	if !strings.Contains(first, "and 3 more") || !strings.Contains(rest, "1600 like it") {
		t.Fatalf("got %q and %q", first, rest)
	}
}
