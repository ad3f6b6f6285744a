package records

import (
	"strings"
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2024-03-15T00:00:00Z": {"2024-03-15", " 2024/3/15", "20240315", "15.03.2024", "3/15/2024", "15-Mar-24", "March 15th, 2024", "Friday, 15 March 2024", "2024年3月15日", "3/15/2024 12:00 AM"},
		"2024-03-15T13:30:00Z": {
			"1710509400", "1710509400000", "1710509400000000000", "2024-03-15 13:30:00", "2024-03-15T13:30", "2024-03-15T15:30:00+02:00",
			"2024-03-15 08:30:00-05", "20240315T133000Z", "Fri, 15 Mar 2024 13:30:00 GMT", "Fri Mar 15 13:30:00 2024", "1:30 pm on 15 March, 2024",
			"3/15/2024 1:30\u202fPM", "2024-03-15 13:30:00 +0000 UTC",
		},
		"2024-03-15T13:30:00.25Z": {"1710509400.25", "2024-03-15T13:30:00.250000", "2024-03-15 13:30:00,25"},
		"2024-03-03T00:00:00Z":    {"3/3/2024"},
	} {
		for _, s := range spellings {
			if got, err := ParseTime(s, ""); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q: got %v, %v, want %s", s, got, err, want)
			}
		}
	}
}

func TestParseTimeDoesNotGuess(t *testing.T) {
	for _, c := range []struct{ in, order, want string }{
		{"01/02/2024", "", "ambiguous"},
		{"24/01/15", "", "ambiguous"},
		{"01/02/2024", "dmy", "2024-02-01"},
		{"01/02/24", "mdy", "2024-01-02"},
		{"13/02/2024", "mdy", "cannot read"},
		{"2023-02-29", "", "cannot read"},
		{"2024-03-15 25:00", "", "cannot read"},
		{"2024-03-15 10:00 IST", "", "cannot read"},
		{"March 2024", "", "cannot read"},
		{"", "", "cannot read"},
	} {
		parsed, err := ParseTime(c.in, c.order)
		got := parsed.Format(time.DateOnly)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q as %q: got %s, want %s", c.in, c.order, got, c.want)
		}
	}
}

func FuzzParseTime(f *testing.F) {
	f.Add("15 Mar 2024 1:30:00.5 pm +02:00")
	f.Add("1710509400.25")
	f.Fuzz(func(t *testing.T, s string) {
		first, err := ParseTime(s, "dmy")
		if err != nil {
			return
		}
		if again, err := ParseTime(first.Format(time.RFC3339Nano), ""); err != nil || !again.Equal(first) {
			t.Errorf("%v came back as %v, %v", first, again, err)
		}
	})
}
