package api

import "time"

// Overview is a quick look at a store. It audits nothing, so it costs the same at any size.
type Overview struct {
	Log     string `json:"log"` // its name
	Entries int64  `json:"entries"`
	Root    string `json:"root"` // of the head, in base 64

	LastAudit *Audit    `json:"last_audit,omitempty"` // by this process
	AuditedAt time.Time `json:"audited_at,omitzero"`
	Damage    []string  `json:"damage"` // met while counting, or by a call since the last audit

	OpenCases    int `json:"open_cases"`
	OpenFindings int `json:"open_findings"`

	Hours    []Hour        `json:"hours"`    // the last week, oldest first
	Observed []Observation `json:"observed"` // in that week
}

// Hour counts an hour's entries.
type Hour struct {
	Start       time.Time `json:"start"`
	Writes      int       `json:"writes"`
	Quarantined int       `json:"quarantined"`
	Reads       int       `json:"reads"`
	Withheld    int       `json:"withheld"` // reads that withheld something that matched
	Refused     int       `json:"refused"`  // calls that met an integrity error
	Burst       bool      `json:"burst"`    // a read has found a burst among its writes
}

// Observation counts the writes that a check in observe mode would have quarantined.
type Observation struct {
	Code     string   `json:"code"`
	Count    int      `json:"count"`
	Versions []string `json:"versions"` // the latest few
}
