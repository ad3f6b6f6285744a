package main

import "testing"

func TestDisjointnessFindsEveryPlantAndNothingElse(t *testing.T) {
	r, err := play(t.Context(), t.TempDir(), sizes{records: 4200, spaces: 2, writers: 6, seeding: 300, plants: 31, traffic: 150}, t.Logf)
	if err != nil {
		t.Fatal(err)
	}
	if r.structure != (tally{plants: 31}) || r.cases != 6 || r.honestServed < 500 {
		t.Errorf("found %+v in %d cases, among %d honest records served", r.structure, r.cases, r.honestServed)
	}
}
