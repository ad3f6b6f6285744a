package replay

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

func TestPublicCases(t *testing.T) {
	data := os.Getenv("MEMVOUCH_TESTDATA")
	if data == "" {
		t.Skip("MEMVOUCH_TESTDATA does not name the folder of public data")
	}
	cases, err := os.ReadDir(filepath.Join(data, "replay"))
	if err != nil || len(cases) < 44 {
		t.Fatalf("found %d cases, want at least 44: %v", len(cases), err)
	}
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			dir := filepath.Join(data, "replay", c.Name())
			raw, err := os.ReadFile(filepath.Join(dir, "expected.json"))
			must(t, err)
			var want Result
			must(t, json.Unmarshal(raw, &want))

			got, err := Run(filepath.Join(dir, "input"), Options{})
			if want.Status == "error" {
				if !errors.Is(err, fault.Invalid) {
					t.Fatalf("got %v, want an unreadable folder", err)
				}
				return
			}
			must(t, err)
			if got.Status != want.Status || got.Passed() && !slices.Equal(got.ErrorCodes, want.ErrorCodes) {
				t.Errorf("want %s with %v, got %v and\n%s", want.Status, want.ErrorCodes, got.ErrorCodes, got.Card())
			}
			for _, code := range want.ErrorCodes {
				if !slices.Contains(got.ErrorCodes, code) {
					t.Errorf("%s is not in %v", code, got.ErrorCodes)
				}
			}
		})
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
