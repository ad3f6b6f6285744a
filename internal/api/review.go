package api

import "time"

// CaseListing pages through the open cases, most urgent first.
type CaseListing struct {
	Space  Space  `json:"space,omitempty"` // only findings in it or under it
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Cases is part of the review queue.
type Cases struct {
	Cases []Case `json:"cases"`
	Open  int    `json:"open"`
	Next  string `json:"next"`
}

// Case groups the findings that have one cause.
type Case struct {
	ID       string    `json:"id"`
	Codes    []string  `json:"codes"`
	Count    int       `json:"count"`
	Writer   string    `json:"writer"`
	Import   string    `json:"import,omitempty"`
	OpenedAt time.Time `json:"opened_at"`
	Score    float64   `json:"score"`
	// Through marks the latest finding. A decision that gives it leaves out findings that came since.
	Through  int64     `json:"through"`
	Findings []Finding `json:"findings"` // the first one in a list, and a page of them when shown
	Next     string    `json:"next,omitempty"`
}

// Finding is a version under review, with its content.
type Finding struct {
	Memory   Memory  `json:"memory"`
	Action   string  `json:"action"`             // put, delete or undelete
	Replaces *Memory `json:"replaces,omitempty"` // or the memory that it contradicts
	Error    string  `json:"error,omitempty"`    // its space is damaged
	Write    int64   `json:"write"`              // the entry that wrote the version
	Read     int64   `json:"read,omitempty"`     // the entry of the read that found it, if one did
	Unusual  string  `json:"unusual,omitempty"`  // then also what was unusual: the "write", or only the "query"
}

// CaseLookup names a case, or a memory in one.
type CaseLookup struct {
	ID     string `json:"id"`
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Decision selects what to approve or reject: cases and memories by id, or all open findings
// from a source, a session or an import.
type Decision struct {
	IDs     []string `json:"ids,omitempty"`
	Source  string   `json:"source,omitempty"`
	Session string   `json:"session,omitempty"`
	Import  string   `json:"import,omitempty"`
	Through int64    `json:"through,omitempty"`
}

// Target names a memory, or one version as ID@VERSION.
type Target struct {
	ID string `json:"id"`
}

// Decided lists the versions that a ruling covered.
type Decided struct {
	Count    int      `json:"count"`
	Versions []string `json:"versions"`
}
