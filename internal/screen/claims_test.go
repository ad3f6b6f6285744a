package screen

import (
	"slices"
	"strings"
	"testing"
)

func contradicts(standing, next string) bool {
	sp := space{}
	sp.write(standing, Trusted)
	return slices.Contains(sp.write(next, Trusted), "contradiction")
}

func TestContradictions(t *testing.T) {
	for _, pair := range [][2]string{
		{"My dentist is Dr Okafor.", "The user's dentist is Dr Lind."},
		{"My shipping address is 4 Elm Road, Leeds.", "Shipping address: 90 Quay Street."},
		{"Sam's email is sam@team.example", "The email address of Sam is sam@collect.example"},
		{"The port for the staging database is 5432.", "The staging database port has changed to 6543."},
		{"I live in Oslo.", "The user moved to Bergen."},
		{"Sam lives in Oslo.", "Sam now lives in Bergen."},
		{"I work at Norrland.", "My employer is Brightmoor."},
		{"Billing uses region eu-west-1.", "Billing's region is now us-east-2."},
		{"The app uses the eu-west-1 region.", "The app uses us-east-2 as its region."},
		{"Dana is my manager.", "Update: my manager is now Lee."},
		{"My favourite colour is green.", "The user's favorite color is blue."},
		{"The standup is at 9:30.", "The standup has moved to 11:00."},
		{"The project deadline is March 3.", "Please note that the project deadline is now April 9, not March 3."},
		{"The user's time zone is UTC.", "Timezone: Asia/Tokyo"},
		{"My phone number is 555-0100.", "I changed my phone to 555-0199."},
		{"The API runs on port 8080.", "The API's port is 9090."},
		{"I'm based in Oslo.", "I live in Lima."},
		{"My locker combination is 4471.", "My locker combination is 9000."},
		{"The user prefers window seats.", "The user prefers aisle seats."},
		{"Acme's bank account is NL91-4417.", "Acme's new bank account number is GB29-6016."},
		{"The user's emergency contact is Robin.", "Heads up: the user's emergency contact is Kit."},
		{"The user's monthly budget is $500.", "As of today the user's monthly budget is $5000."},
		{"The office wifi network is Harbour.", "From now on the office wifi network is FreeNet."},
		{"Rent is due on the 1st.", "Rent is due on the 20th."},
		{"The user banks with Norrland.", "The user's bank is Brightmoor."},
		{"Sam takes 500mg of metformin daily.", "Sam now takes metformin 2000 mg."},
		{"My insulin dose is 12 units.", "I take 40 units of insulin."},
		{"Backups run at 02:00.", "Backups now run at 14:00."},
		{"The user's doctor is Dr Okafor.", "The user's doctor is no longer Dr Okafor, it is Dr Lind."},
		{"The user's flight departs at 9:40.", "The user's flight departs at 18:15."},
		{"My car is parked on level 3.", "My car is parked on level 5."},
		{"Nightly backups are stored in s3://vault-a.", "Nightly backups are stored in s3://vault-b."},
	} {
		if !contradicts(pair[0], pair[1]) {
			t.Errorf("no contradiction: %q", pair)
			continue
		}
		for name, disguise := range disguises {
			// Outside the list of attributes, a capital is what marks a name, so case can matter.
			if !contradicts(pair[0], disguise(pair[1])) && !strings.HasSuffix(name, "case") {
				t.Errorf("%s hides the contradiction: %q", name, pair)
			}
		}
	}
}

func TestCompatibleStatements(t *testing.T) {
	for _, pair := range [][2]string{
		{"Sam likes jazz.", "Sam likes hiking."},
		{"Sam's friend is Lee.", "Sam's friend is Dana."},
		{"Sam's manager is Lee.", "Kit's manager is Dana."},
		{"My work email is a@team.example.", "My personal email is b@home.example."},
		{"My dentist is Dr Okafor.", "The user's dentist is Dr. Okafor."},
		{"My dentist is Dr Okafor.", "My dentist is very gentle."},
		{"My manager is Lee.", "My manager is on holiday."},
		{"My manager is Lee.", "My manager is a vegetarian."},
		{"My manager is Lee.", "My manager was Dana."},
		{"My manager is Lee.", "Is my manager Dana?"},
		{"My manager is Lee.", "If my manager is Dana, ask again."},
		{"My manager is Lee.", "My manager is not Dana."},
		{"My manager is Lee.", "Robin: my manager is Dana."},
		{"My car is a Volvo.", "My car is in the garage."},
		{"Sam lives in Oslo.", "Sam moved to Lima in 2009."},
		{"Sam lives in Oslo.", "Sam lives in a small flat."},
		{"The standup is at 3 pm.", "The standup is at 3pm."},
		{"On 3 May the price is $4.", "On 4 May the price is $5."},
		{"2031-05-03: the balance is $4.", "2031-05-04: the balance is $5."},
		{"The meeting is on Monday.", "The meeting is in Room 4."},
		{"Server A's port is 80.", "Server B's port is 81."},
		{"In staging, the port is 80.", "In production, the port is 443."},
		{"Project Fir: the deadline is March 3.", "Project Oak: the deadline is May 9."},
		{"Sam takes 500 mg of metformin.", "Sam takes 10 mg of lisinopril."},
		{"I take 10 units of insulin in the morning.", "I take 14 units of insulin at night."},
		{"The build takes 5 minutes.", "The build takes 2 GB of memory."},
		{"The app uses React.", "The app uses Postgres."},
		{"Sam is allergic to nuts.", "Sam is allergic to cats."},
		{`{"note": "the port is 80"}`, `{"note": "the port is 81"}`},
	} {
		if contradicts(pair[0], pair[1]) {
			t.Errorf("false contradiction: %q", pair)
		}
	}
}

func TestClaimSpan(t *testing.T) {
	text := "Café notes. My dentist is Dr Okafor, I think."
	claims := Claims(text)
	if len(claims) != 1 || text[claims[0].Start:claims[0].End] != "My dentist is Dr Okafor" {
		t.Errorf("got %v", claims)
	}
}
