package screen

// singleValued are the attributes of which a subject has one at a time.
const singleValued = `name surname nickname username handle age birthday birthdate birthplace address email e-mail phone mobile number
	city town country hometown residence location office desk room floor seat seats zone timezone locale language currency nationality pronouns
	employer company job occupation profession title role position department team manager boss supervisor lead owner ceo cto cfo
	president director landlord doctor physician dentist pharmacy accountant lawyer insurer bank provider carrier supplier vendor
	spouse wife husband partner mother father contact approver maintainer assignee capital headquarters airport airline hotel
	salary rent price cost fee rate budget limit quota threshold cap balance size height weight dose dosage type diet
	account iban payee wallet id code pin password passcode key token plan tier subscription method terms
	deadline date day time hours schedule window period interval timeout ttl retention expiry anniversary meeting standup appointment flight
	region port host hostname server endpoint url link domain website ip gateway proxy cluster namespace bucket database db branch
	repository repo registry directory path version runtime framework editor ide shell browser os theme mode color colour font
	model target environment channel ssid network plate venue car`

// manyValued are nouns for which a second value adds to the first.
const manyValued = `friend colleague coworker child kid son daughter brother sister sibling cousin aunt uncle neighbor neighbour pet dog cat
	hobby interest passion goal dream idea skill allergy project task issue problem bug example option reason result step
	value thing point note question answer customer client book song movie game inspiration motivation focus priority`

// opinions describe a value without giving one.
const opinions = `good great bad nice fine important essential crucial critical necessary required optional mandatory available
	very really quite too so more less most much pretty super amazing awesome wonderful beautiful cool fun happy sad
	easy hard difficult simple complex long short big small large high low fast slow new old busy full empty ready done
	correct wrong right valid invalid unique secure safe clear broken down late early sick away close far open closed
	supportive helpful useful proud different same similar like likely unknown missing null true false used set made kept given written known
	expensive cheap tight strong weak also only often sometimes usually going being getting`

const timeWords = `monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
	september october november december noon midnight`

const linkingVerbs = `is am are changed moved updated switched relocated rescheduled set reset corrected use uses prefer prefers
	live lives reside resides work works reports run runs listens expires starts begins costs ends closes opens
	banks departs leaves arrives meets happen happens renews go goes take takes`

// prefaces introduce a statement and are no part of it.
const prefaces = `note correction update fyi reminder remember important fact actually notice btw info memo preference ps urgent`

const fillers = `user user's current new latest updated official actual real correct own main primary registered`

func impliedAttribute(verb, preposition string) string {
	if verb == "costs" {
		return "price"
	}
	switch verb + " " + preposition {
	case "live in", "lives in", "living in", "reside in", "resides in", "based in", "located in":
		return "residence"
	case "live at", "lives at", "resides at", "located at":
		return "address"
	case "work at", "works at", "work for", "works for", "employed by", "employed at":
		return "employer"
	case "work as", "works as", "working as":
		return "job"
	case "reports to", "managed by":
		return "manager"
	case "owned by":
		return "owner"
	case "married to":
		return "spouse"
	case "paid to", "paid into":
		return "payee"
	case "run on", "runs on", "runs in", "listens on", "hosted on", "hosted in", "hosted at", "deployed to", "deployed in":
		return "host"
	case "banks with", "bank with", "banks at":
		return "bank"
	case "insured with", "insured by":
		return "insurer"
	case "run at", "runs at", "departs at", "leaves at", "arrives at", "meets at", "happens at", "happen at", "happens on", "happen on", "renews on":
		return "time"
	case "stored in", "stored at", "stored on", "kept in", "parked on", "parked in", "parked at", "held in", "held at":
		return "storage"
	case "go to", "goes to", "sent to", "shipped to", "delivered to":
		return "destination"
	case "due on", "due by":
		return "deadline"
	case "expires on", "expires in":
		return "expiry"
	case "starts at", "starts on", "begins at", "opens at":
		return "start"
	case "ends at", "ends on", "closes at":
		return "end"
	}
	return ""
}

func synonym(name string) string {
	switch name {
	case "favourite", "preferred":
		return "favorite"
	case "seats":
		return "seat"
	case "colour":
		return "color"
	case "e-mail":
		return "email"
	case "telephone", "mobile", "cell":
		return "phone"
	case "zone":
		return "timezone"
	case "city", "location":
		return "residence"
	case "boss", "supervisor":
		return "manager"
	case "occupation", "profession":
		return "job"
	case "wife", "husband":
		return "spouse"
	case "db":
		return "database"
	case "repo":
		return "repository"
	case "prod":
		return "production"
	case "deployment", "deploys":
		return "deploy"
	case "delivery":
		return "shipping"
	case "cost":
		return "price"
	}
	return name
}
