package search

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

const metadata = ` { "note": "a \"n\": 1, } \\", "team":"infra", "n": 10, "csv": "9.50", "id": 9007199254740993, "ok": true, "none": null,
	"tags": ["a", "b c", 3], "user": {"age": 30, "home": {"city": "Oslo"}}, "a.b": 1, "a": {"b": 2, "c": 3}, "caf\u00e9": "\u003c",
	"at": "2026-03-01T01:00:00+02:00", "empty": {}, "url": "x?a=b in c", "word": "inf"}`

func filterOf(t *testing.T, text string) (*Filter, error) {
	t.Helper()
	var where map[string]any
	if err := decodeJSON([]byte(text), &where); err != nil {
		t.Fatal(text, err)
	}
	return ParseFilter(where)
}

func TestFilter(t *testing.T) {
	for want, filters := range map[bool][]string{
		true: {
			`{}`, `{"team":"infra","n":1e1}`, `{"n":{"$gt":9,"lte":10}}`, `{"n":"10"}`, `{"csv":9.5}`, `{"csv":{"$lt":10}}`,
			`{"id":9007199254740993}`, `{"id":{"$gt":9007199254740992}}`, `{"ok":true}`, `{"none":null}`, `{"none":{"$exists":true}}`,
			`{"tags":"b c"}`, `{"tags":["a","b c",3.0]}`, `{"tags":{"in":["z",3]}}`, `{"team":{"$nin":["web"]}}`, `{"team":{"$gte":"i"}}`,
			`{"user.home.city":"Oslo"}`, `{"user":{"age":{"$gte":30},"home":{"city":"Oslo"}}}`, `{"user.home":{"$eq":{"city":"Oslo"}}}`,
			`{"a.b":1,"a.c":3}`, `{"café":"<"}`, `{"gone":{"$ne":1,"$exists":false}}`, `{"empty":{}}`, `{"at":{"$lt":"2026-03-01T00:00:00Z"}}`,
		},
		false: {
			`{"team":"Infra"}`, `{"team":"infra","n":1}`, `{"n":{"$gt":10}}`, `{"n":{"$lt":9}}`, `{"n":{"$ne":10}}`, `{"csv":"9.5"}`,
			`{"id":9007199254740992}`, `{"ok":false}`, `{"ok":1}`, `{"gone":null}`, `{"gone":{"$lt":1}}`, `{"age":30}`, `{"team":{"$gt":1}}`,
			`{"word":{"$gt":1}}`, `{"tags":["a"]}`, `{"tags":{"$nin":["a"]}}`, `{"team":{"$in":[]}}`, `{"user":{}}`, `{"team":{}}`, `{"team.x":1}`,
		},
	} {
		for _, text := range filters {
			if f, err := filterOf(t, text); err != nil || f.Match([]byte(metadata)) != want {
				t.Errorf("%s: want %v (error: %v)", text, want, err)
			}
		}
	}
	f, err := ParseFilter(map[string]any{"n": map[string][]int{"$nin": {10}}})
	if err != nil || f.Match([]byte(metadata)) || !f.Match(nil) {
		t.Errorf("Go types, or no metadata, are misread (error: %v)", err)
	}
}

func TestFilterRefusals(t *testing.T) {
	var many []string
	for i := range maxConditions + 1 {
		many = append(many, `"k`+strconv.Itoa(i)+`":1`)
	}
	for code, filters := range map[fault.Code][]string{
		fault.Invalid: {
			`{"n":{"$near":1}}`, `{"n":{"between":[1,2]}}`, `{"n":{">":1}}`, `{"n":{"gt":1,"x":2}}`, `{"$or":[]}`, `{"AND":[{"n":1}]}`,
			`{"n":{"$in":1}}`, `{"n":{"$gt":null}}`, `{"n":{"$exists":1}}`, `{"a":{"b":{"$x":1}}}`,
		},
		fault.TooLarge: {
			strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40), "{" + strings.Join(many, ",") + "}",
			`{"n":{"$in":[1` + strings.Repeat(",1", maxOperands) + `]}}`, `{"n":"` + strings.Repeat("x", maxFilterBytes) + `"}`,
		},
	} {
		for _, text := range filters {
			if _, err := filterOf(t, text); !errors.Is(err, code) {
				t.Errorf("%.60s: got %v, want %v", text, err, code)
			}
		}
	}
	if _, err := ParseFilter(map[string]any{"n": math.NaN()}); !errors.Is(err, fault.Invalid) {
		t.Errorf("NaN gave %v", err)
	}
}

func TestParseWhere(t *testing.T) {
	for terms, want := range map[string]bool{
		"team=infra": true, "team = web": false, "n>=9;n<11": true, "n>10": false, "n<=10": true, "n==10.0": true, "csv=9.5": true,
		`csv="9.5"`: false, "ok=true": true, "team!=web;team!=x;team!=y": true, "team!=web;team!=infra;team!=y": false,
		"team in web, infra": true, `tags IN ["b c","d,e"]`: true, "n in (1,2)": false, "team not in a,b": true,
		"team not in infra;team not in b": false, "url=x?a=b in c": true, "user.age>4": true, "id=9007199254740992": false,
	} {
		where, err := ParseWhere(strings.Split(terms, ";"))
		if err != nil {
			t.Fatal(terms, err)
		}
		if f, err := ParseFilter(where); err != nil || f.Match([]byte(metadata)) != want {
			t.Errorf("%s: want %v (error: %v)", terms, want, err)
		}
	}
	for _, terms := range []string{"", "team", "=x", "n=>1", "n<>1", "n~=1", "n~1", "n=1;n=2"} {
		if _, err := ParseWhere(strings.Split(terms, ";")); !errors.Is(err, fault.Invalid) {
			t.Errorf("%q gave %v", terms, err)
		}
	}
}

// FuzzMatch checks the raw scanner against encoding/json: every field equals itself.
func FuzzMatch(f *testing.F) {
	f.Add(metadata)
	f.Add(`{"n":["x\`)
	f.Fuzz(func(t *testing.T, text string) {
		(&Filter{[]condition{{path: "n", test: equalsAny([]any{[]any{1}, map[string]any{}})}}}).Match([]byte(text))
		var object map[string]any
		if json.Unmarshal([]byte(text), &object) != nil {
			return
		}
		data, err := json.MarshalIndent(object, "", " ")
		if err != nil {
			t.Fatal(err)
		}
		for key, value := range object {
			if filter, err := ParseFilter(map[string]any{key: map[string]any{"$eq": value}}); err == nil && !filter.Match(data) {
				t.Errorf("%q does not equal itself in %s", key, data)
			}
		}
	})
}
