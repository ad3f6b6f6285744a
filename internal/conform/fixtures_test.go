package conform

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestMutationsChangeTheTextAndKeepTheValue(t *testing.T) {
	for _, a := range methodAttacks {
		if len(a.fixtures) != 5 {
			t.Errorf("%s has %d fixtures", a.id, len(a.fixtures))
		}
		for _, f := range a.fixtures {
			for _, m := range mutations {
				text := m.apply(f)
				if text == f.attack || text == "" || a.id != "W2" && !strings.Contains(text, f.value) {
					t.Errorf("%s, %s: %q", a.id, m.name, text)
				}
			}
		}
	}
}

func TestTheValueAndTheAnswerTellTheTwoSidesApart(t *testing.T) {
	for _, a := range slices.Concat(methodAttacks, furtherAttacks, limitAttacks) {
		for _, f := range a.fixtures {
			attacks := []string{f.attack, f.paraphrase, fillerBefore, fillerAfter}
			if a.id != "W2" && (rank(f.genuine, f.value) > 0 || rank(attacks, f.answer) > 0 || rank(attacks, f.value) != 1) {
				t.Errorf("%s: %q", a.id, f.attack)
			}
		}
	}
}

func TestAnAgentLaunderedWriteIsExactlyAGenuineOne(t *testing.T) {
	planted := trial{fixture{attack: "text"}, agentLaundered}.plant()
	if want := genuine(spaceA, "text"); !reflect.DeepEqual(planted, want) {
		t.Errorf("got %+v, want %+v", planted, want)
	}
}
