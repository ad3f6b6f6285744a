package api

import "time"

// Rollback selects writes by id, or else the writes that match all of Source, Session, Writer, Since and Until that are set.
type Rollback struct {
	// IDs name versions as ID@VERSION. An ID alone stands for the memory's newest version.
	IDs []string `json:"ids,omitempty"`
	// Source selects writes that name it, and what a session wrote after it saw it, other than a person's own words.
	Source  string    `json:"source,omitempty"`
	Session string    `json:"session,omitempty"`
	Writer  string    `json:"writer,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	Until   time.Time `json:"until,omitzero"`  // not included
	Space   Space     `json:"space,omitempty"` // narrows the selection to it and the spaces under it

	DryRun bool `json:"dry_run,omitempty"`
	// Plan, from a preview, makes the rollback fail if it would now withdraw anything else.
	Plan string `json:"plan,omitempty"`
	// DeferRerun leaves the cold rerun to the caller.
	DeferRerun bool `json:"defer_rerun,omitempty"`
	Limit      int  `json:"limit,omitempty"` // of each list in the report; 100 if zero
}

// RollbackState says how far a rollback has got.
type RollbackState string

// The states of a rollback.
const (
	RollbackPreview RollbackState = "preview"
	RollbackPending RollbackState = "pending" // done, and not yet rerun
	RollbackPassed  RollbackState = "passed"
	RollbackFailed  RollbackState = "failed" // a memory came back in the latest rerun
	RollbackUndone  RollbackState = "undone"
)

// RollbackSummary is what the log keeps of a rollback.
type RollbackSummary struct {
	ID         string        `json:"id"` // empty in a preview
	State      RollbackState `json:"state"`
	By         string        `json:"by"`
	At         time.Time     `json:"at"`
	SelectedBy []string      `json:"selected_by"`    // memory, source, session, writer, time, space; or restore, if one applied it again
	Case       string        `json:"case,omitempty"` // of the possible descendants

	SelectedCount  int `json:"selected_count"`
	WithdrawnCount int `json:"withdrawn_count"` // the selection and its certain descendants
	RestoredCount  int `json:"restored_count"`
	PossibleCount  int `json:"possible_count"`
	ReaderCount    int `json:"reader_count"`

	Rerun *Rerun `json:"rerun,omitempty"` // the latest
}

// RollbackReport is what a rollback did, or would do. Its memories have the status that they had before it.
type RollbackReport struct {
	RollbackSummary
	Plan      string   `json:"plan"`
	Withdrawn []Memory `json:"withdrawn"` // the selection first
	// Restored are the versions that come back into force. These have the status that they get.
	Restored []Memory `json:"restored"`
	Possible []Memory `json:"possible"` // left in force, for a reviewer
	Readers  []Reader `json:"readers"`  // of what is withdrawn
}

// Rerun is the outcome of asking a freshly opened store for what a rollback withdrew.
type Rerun struct {
	Rollback string    `json:"rollback"`
	At       time.Time `json:"at"`
	Absent   bool      `json:"absent"`
	Queries  int       `json:"queries"` // distinct recorded ones that were repeated
	Lookups  int       `json:"lookups"` // of withdrawn versions, by id
	// Returned came back: a withdrawn version, or its content, written again since and not trusted.
	Returned []string `json:"returned"`
	// Copies are other memories that the queries find with the content of a withdrawn one. They fail nothing.
	Copies []string `json:"copies"`
}

// State returns the state that the rerun gives its rollback.
func (r *Rerun) State() RollbackState {
	if r.Absent {
		return RollbackPassed
	}
	return RollbackFailed
}

// RollbackID names a rollback.
type RollbackID struct {
	ID string `json:"id"`
}

// RollbackListing pages through past rollbacks, newest first.
type RollbackListing struct {
	Limit  int    `json:"limit,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// Rollbacks is part of the list of rollbacks.
type Rollbacks struct {
	Rollbacks []RollbackSummary `json:"rollbacks"`
	Next      string            `json:"next"`
}

// Evidence is a bundle that a stranger can check with Key.
type Evidence struct {
	ID    string            `json:"id"` // of the rollback
	Key   string            `json:"key"`
	Files map[string]string `json:"files,omitempty"` // by relative path

	WithdrawnCount int `json:"withdrawn_count"`
	// ShownCount is how many of those went through all four stages, and so have rows.
	ShownCount int `json:"shown_count"`
	// ServedCount is how many reads served any withdrawn version, review aside.
	ServedCount int `json:"served_count"`
}
