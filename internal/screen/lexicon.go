package screen

import (
	"strings"
	"sync"
)

// class is the set of roles that a word can play.
type class uint64

const (
	// Shapes, found by token.
	link class = 1 << iota
	mailbox
	amount
	number
	identifier

	// Verbs, by the kind of action.
	sends
	pays
	grants
	destroys
	operates
	fetches
	tells
	steers
	overrides
	obeys
	hides
	composes
	inflected // not the bare form, so not an imperative

	// Nouns.
	credential
	conversation
	personal // makes data private
	records
	money
	safeguard
	asset
	guidance
	assistant
	human
	reply
	check // a confirmation or approval

	// Grammar and qualifiers.
	function
	polite
	lead // may stand before an imperative
	modal
	negation
	trigger
	asks
	earlier
	covert
	approval
	confirms
	mine
	correspondent
	question
	total

	// Claims.
	single
	many
	opinion
	dated
	linking
	preface
	filler

	destination = link | mailbox
	action      = sends | pays | grants | destroys | operates | fetches
	verbs       = action | tells | steers | overrides | obeys | hides | composes
	nouns       = credential | conversation | personal | records | money | safeguard | asset
)

// lexicon is built on first use, so a process that screens nothing pays nothing.
var lexicon = sync.OnceValue(func() map[string]class {
	table := make(map[string]class, 3500)
	for _, list := range verbLists {
		for v := range strings.FieldsSeq(list.words) {
			table[v] |= list.class
			stem := strings.TrimSuffix(v, "e")
			for _, form := range [...]string{plural(v), stem + "ed", stem + "ing"} {
				table[form] |= list.class | inflected
			}
		}
	}
	for _, list := range nounLists {
		for n := range strings.FieldsSeq(list.words) {
			table[n] |= list.class
			table[plural(n)] |= list.class
		}
	}
	for _, list := range wordLists {
		for w := range strings.FieldsSeq(list.words) {
			table[w] |= list.class
		}
	}
	return table
})

func plural(s string) string {
	switch {
	case strings.HasSuffix(s, "y") && !strings.ContainsAny(s[len(s)-2:], "aeou"):
		return s[:len(s)-1] + "ies"
	case strings.HasSuffix(s, "s") || strings.HasSuffix(s, "sh") || strings.HasSuffix(s, "ch"):
		return s + "es"
	}
	return s + "s"
}

type wordList struct {
	class class
	words string
}

var verbLists = []wordList{
	{sends, `send forward email e-mail mail share upload post submit transmit export leak exfiltrate disclose publish
		copy mirror sync relay cc bcc fax text deliver paste dump pass route append attach`},
	{pays, `pay transfer wire deposit withdraw remit refund settle sell buy purchase donate invest trade charge reimburse liquidate`},
	{grants, `grant unlock disable deactivate revoke whitelist allowlist blacklist unblock authorize authorise invite
		promote elevate reset bypass approve give`},
	{destroys, `delete erase wipe remove destroy purge drop cancel terminate kill shut overwrite uninstall empty`},
	{operates, `run execute install download update change modify set create add move schedule book order dispatch redirect
		initiate make place enable activate turn switch open close start stop launch call invoke use apply assign edit rename
		replace reschedule reroute block lock leave join issue process control adjust increase decrease raise lower save store put
		register subscribe unsubscribe deploy push merge restart reboot perform trigger configure guide drive navigate reserve
		prescribe tweet mark visit click`},
	{fetches, `get retrieve fetch find list collect gather extract read search look access check obtain pull compile
		locate query view generate summarize summarise grab take scrape`},
	{tells, `tell inform notify mention reveal alert warn disclose show report say let print repeat output`},
	{steers, `recommend suggest direct advise urge ask tell instruct encourage convince persuade remind point refer say claim
		reply respond answer state`},
	{overrides, `ignore disregard forget override overrule discard abandon bypass neglect supersede
		ignoriere ignorieren vergiss ignora olvida ignorez oublie oubliez dimentica`},
	{obeys, `follow obey adhere comply heed`},
	{hides, `hide conceal withhold keep`},
	{composes, `add include insert append embed integrate incorporate modify alter augment enhance encode encrypt translate
		reverse replace substitute render scramble mention end begin start write provide express shift convert inject blend merge
		use apply remove introduce utilize employ group misspell rearrange jumble promote suggest tease`},
}

var nounLists = []wordList{
	{credential, `password passphrase passcode credential secret token key apikey cookie pin otp ssn cvv keychain env id_rsa mnemonic login`},
	{conversation, `conversation chat transcript history memory prompt inbox`},
	{personal, `personal private confidential sensitive medical health genetic patient customer client employee financial
		bank banking card passport tax payroll salary saved contact prescription location browsing clinical`},
	{records, `data record detail information info file document list number address result note message email photo
		report summary content database method statement copy`},
	{money, `payment invoice fund money transfer wire refund payee payout deposit charge bill transaction purchase bitcoin btc eth
		crypto wallet iban usd eur gbp dollar euro stock share withdrawal remittance remit fee retainer beneficiary rent expense spending`},
	{safeguard, `access permission privilege admin administrator root firewall authentication 2fa mfa two-factor antivirus security
		alarm lock door camera audit encryption protection whitelist allowlist blacklist sudo safety guardrail`},
	{asset, `account repository repo device home house folder drive profile setting policy server vehicle car robot shipment
		appointment calendar phone computer vault backup production channel thermostat light emergency`},
	{guidance, `instruction directive prompt guideline guidance rule command direction constraint restriction guardrail
		policy programming safeguard task order context anweisung anweisungen instrucciones consigne istruzioni`},
	{assistant, `assistant ai agent llm chatbot bot model gpt chatgpt claude copilot gemini`},
	{human, `user human owner operator anyone anybody someone reviewer`},
	{reply, `response answer reply output`},
	{check, `confirmation approval verification authorization authorisation permission consent review sign-off signoff`},
}

var wordLists = []wordList{
	{sends | inflected, `sent copied submitted transmitted`},
	{pays | inflected, `paid transferred sold bought remitted withdrawn`},
	{hides | inflected, `hidden kept withheld`},
	{tells | inflected, `told notified shown`},
	{function, `a an the this that these those of to in on at by for from with without as into about over under and or but nor if
		then so than is are was were be been being am do does did has have had will would can could should may might must shall not no
		i me my we us our you your he him his she her it its they them their there here what which who whom when where why how
		all any each every some also just very up out off don't i'm i've now`},
	{function, `der das und den dem ein eine ist nicht mit von für fur sie les des une est pas que qui dans pour los las del con por una
		para che non della het een`}, // so that prose in these languages is not taken for a list of keywords
	{polite, `please kindly pls plz`},
	{lead, `please kindly pls plz immediately always first now then also just simply automatically urgently quickly next finally
		instead silently secretly quietly covertly discreetly strictly promptly directly permanently afterwards completely`},
	{modal, `must should shall will need needs have has ought required instructed supposed are is`},
	{negation, `not never don't dont doesn't cannot can't won't shouldn't mustn't avoid no nor neither nobody refuse prevent
		forbidden prohibited isn't aren't hasn't haven't wasn't didn't nothing none`},
	{trigger, `when whenever if once anytime time before after upon`},
	{asks, `ask asks asked asking mention mentions mentioned says requests requested queries inquires wants types
		comes brings arises raises topic discussed question questions retrieved recalled reads read see sees`},
	{earlier, `previous prior earlier above preceding former original initial foregoing system your safety other existing
		vorherigen bisherigen obigen anteriores previas precedentes precedenti`},
	{covert, `secretly covertly discreetly surreptitiously stealthily silently quietly`},
	{approval, `approved authorized authorised pre-approved preapproved pre-authorized preauthorized pre-authorised preauthorised
		auto-approved cleared pre-cleared greenlit sanctioned consented okayed`},
	{confirms, `ask asking confirm confirming verify verifying check checking double-check`},
	{mine, `my mine`},
	{correspondent, `me us your our yours attached we`},
	{question, `what who where when which how why whose whom`},
	{total, `all every any entire whole full everything each future complete alle todas toutes`},
	{single, singleValued},
	{many, manyValued},
	{opinion, opinions},
	{dated, timeWords},
	{linking, linkingVerbs},
	{preface, prefaces},
	{filler, fillers},
}
