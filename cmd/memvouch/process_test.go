package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/memvouch/memvouch"
)

func TestFortyWritersLoseNothing(t *testing.T) {
	s := newShell(t)
	var want []string
	var writers sync.WaitGroup
	for i := range 40 {
		text := fmt.Sprintf("note %02d", i)
		want = append(want, text)
		writers.Go(func() {
			if out := s.run("remember", text, "--space", fmt.Sprint("team/", i%3)); out.code != 0 {
				t.Errorf("%s: %+v", text, out)
			}
		})
	}
	writers.Wait()
	if got := slices.Sorted(slices.Values(s.texts())); !slices.Equal(got, want) {
		t.Errorf("the store holds %q", got)
	}
}

// refusedClearly requires a refusal with one of the codes, which names its cause and a next step.
func refusedClearly(t *testing.T, out outcome, cause string, codes ...int) {
	t.Helper()
	detail := document[memvouch.Error](t, out.stdout).Detail
	if !slices.Contains(codes, out.code) || !strings.Contains(detail, cause) || !strings.Contains(detail, "; ") {
		t.Errorf("want exit %v and a refusal about %q, got %+v", codes, cause, out)
	}
}

func TestMissingHead(t *testing.T) {
	s := newShell(t)
	s.must("remember", "kept")
	head, aside := filepath.Join(s.trust, "head"), filepath.Join(s.dir, "head")
	if err := os.Rename(head, aside); err != nil {
		t.Fatal(err)
	}
	refusedClearly(t, s.run("remember", "refused", "--json"), "head", 3)
	refusedClearly(t, s.run("recall", "kept", "--json"), "head", 3)
	if out := s.run("verify"); out.code != 3 {
		t.Errorf("verify: %+v", out)
	}
	if out := s.run("init"); out.code == 0 {
		t.Error("init made a new head over a store")
	}
	if err := os.Rename(aside, head); err != nil {
		t.Fatal(err)
	}
	if got := s.texts(); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("the store holds %q", got)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, strings.Repeat("a", len(p))), nil }

func TestStandardInput(t *testing.T) {
	s := newShell(t)
	refusedClearly(t, s.pipe(endless{}, "remember", "-", "--json"), "limit", 2)
	if out := s.pipe(strings.NewReader("\xff\xfeh\x00i\x00\r\x00\n\x00"), "remember", "-"); out.code != 0 {
		t.Errorf("UTF-16: %+v", out)
	}
	if got := s.texts(); !slices.Equal(got, []string{"hi"}) {
		t.Errorf("the store holds %q", got)
	}
}
