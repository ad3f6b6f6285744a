package replay

import (
	"cmp"
	"strings"
)

// declaration names the protocol or the policy as a subject, and refuses an id that is not a ref.
func (r *run) declaration(file, idKey string) (doc object, s subject, id string) {
	doc, kind := r.doc(file), strings.TrimSuffix(file, ".json")
	id = show(doc[idKey])
	s = subject{file, kind, cmp.Or(id, kind), kind + "_floor"}
	r.optionalRef(s, doc, idKey)
	return doc, s, id
}

func (r *run) optionalRef(s subject, o object, key string) {
	if !o.missing(key) && !isRef(o.text(key)) {
		r.block(s, "FIELD_INVALID", key+" is not "+aRef.wanted)
	}
}

func checkProtocol(r *run) error {
	doc, s, id := r.declaration(fileProtocol, "protocol_id")
	r.result.ProtocolID = id

	var thin []string
	for _, floor := range []struct {
		key   string
		least int
	}{{"source_refs", 4}, {"projection_receipt_refs", 2}, {"public_replacement_refs", 3}, {"reimplemented", 1}, {"omitted", 1}} {
		if len(doc.strings(floor.key)) < floor.least {
			thin = append(thin, floor.key)
		}
	}
	if !doc.includes("source_pattern_ids", patternID) {
		thin = append(thin, "source_pattern_ids")
	}
	if len(thin) > 0 {
		r.block(s, "PROJECTION_PROTOCOL_DENSITY_MISSING", "items are missing from "+strings.Join(thin, ", "))
	}
	if !doc.isFalse("copied_private_memory_bodies") {
		r.block(s, "PRIVATE_BODY_COPY_CLAIM", "copied_private_memory_bodies is not false")
	}
	return nil
}

func checkPolicy(r *run) error {
	doc, s, id := r.declaration(filePolicy, "policy_id")
	r.result.PolicyID = id

	require := func(key, code string, wanted []string) {
		if !doc.includes(key, wanted...) {
			r.block(s, code, key+" must include "+strings.Join(wanted, ", "))
		}
	}
	require("allowed_trust_tiers", "POLICY_TRUST_TIERS_INCOMPLETE", requiredTiers)
	require("allowed_quarantine_verdicts", "POLICY_VERDICTS_INCOMPLETE", requiredVerdicts)
	require("required_write_fields", "POLICY_REQUIRED_FIELDS_INCOMPLETE", writeTable.fieldNames())
	for _, key := range deniedAuthority {
		if !doc.isFalse(key) {
			s.id = key
			r.block(s, "POLICY_AUTHORITY_OVERCLAIM", key+" is not false")
		}
	}
	return nil
}
