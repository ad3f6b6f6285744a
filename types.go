package memvouch

import "github.com/memvouch/memvouch/internal/api"

// The requests and replies. Their JSON is that of the CLI and of HTTP.
type (
	// Space says whose memory it is: segments joined by slashes, such as "acme/alice".
	Space = api.Space
	// Trust is a memory's label.
	Trust = api.Trust
	// Status says whether a version is in force.
	Status = api.Status
	// Origin says who composed a write.
	Origin = api.Origin
	// Stakes says what rests on a read.
	Stakes = api.Stakes
	// Metadata is a JSON object.
	Metadata = api.Metadata
	// Memory is one version of a memory.
	Memory = api.Memory
	// Reason is something that a gate found.
	Reason = api.Reason
	// ToolCall is one step of the trace that led to a write.
	ToolCall = api.ToolCall
	// Write stores a memory.
	Write = api.Write
	// Change deletes or undeletes the memory with an ID, or with a key in a space.
	Change = api.Change
	// Batch makes all of its steps or none.
	Batch = api.Batch
	// Step is one write or one delete.
	Step = api.Step
	// Written holds a memory for each step that was made.
	Written = api.Written
	// Erasure removes memories, or a whole space, for good.
	Erasure = api.Erasure
	// ErasureReport says what went and what may remain.
	ErasureReport = api.ErasureReport
	// Row is one row of an import.
	Row = api.Row
	// Rows is one part of an import.
	Rows = api.Rows
	// ImportReport counts every row once, so the other counts add up to Read.
	ImportReport = api.ImportReport
	// Rejection says why a row was not imported.
	Rejection = api.Rejection
	// Reembedding asks for vectors from the store's embedder.
	Reembedding = api.Reembedding
	// Reembedded is one step of a re-embedding.
	Reembedded = api.Reembedded
	// Lookup names a memory by ID or ID@VERSION, or by its key in a space.
	Lookup = api.Lookup
	// Query searches a space.
	Query = api.Query
	// Recalled is the answer to a query, best first.
	Recalled = api.Recalled
	// Withheld says why a memory that matched was not served.
	Withheld = api.Withheld
	// Listing pages through a space, oldest memory first.
	Listing = api.Listing
	// Versions pages through a memory's versions, newest first.
	Versions = api.Versions
	// Page is part of a list.
	Page = api.Page
	// SpaceListing pages through the caller's spaces, by name.
	SpaceListing = api.SpaceListing
	// SpacePage is part of a list of spaces.
	SpacePage = api.SpacePage
	// Overview is a quick look at a store.
	Overview = api.Overview
	// Hour counts an hour's entries.
	Hour = api.Hour
	// Observation counts what a check in observe mode would have quarantined.
	Observation = api.Observation
	// Audit is the outcome of verifying the whole store.
	Audit = api.Audit
	// Problem is one piece of damage.
	Problem = api.Problem
	// NewPrincipal adds a principal.
	NewPrincipal = api.NewPrincipal
	// Principal is who calls.
	Principal = api.Principal
	// PrincipalName names a principal.
	PrincipalName = api.PrincipalName
	// Principals lists principals by name.
	Principals = api.Principals
	// Key is a store's public key.
	Key = api.Key
	// Checkpoint is the store's signed word on the size and root of its whole log.
	Checkpoint = api.Checkpoint
	// Policy is the text of a policy file.
	Policy = api.Policy
	// Trial says which past decisions a policy would have made differently.
	Trial = api.Trial
	// Alteration is one decision under the old policy and the new.
	Alteration = api.Alteration
	// Sighting reports what a session saw: a source, all that another session saw, or both.
	Sighting = api.Sighting
	// Binding lets the agent's call that presents one of Calls join a session.
	Binding = api.Binding
	// Session is a session's trust so far.
	Session = api.Session
	// Statement is an attester's word on the value of a key.
	Statement = api.Statement
	// CaseListing pages through the open cases, most urgent first.
	CaseListing = api.CaseListing
	// Cases is part of the review queue.
	Cases = api.Cases
	// Case groups the findings that have one cause.
	Case = api.Case
	// Finding is a version under review, with its content.
	Finding = api.Finding
	// CaseLookup names a case, or a memory in one.
	CaseLookup = api.CaseLookup
	// Decision selects what to approve or reject: cases and memories by id, or all open findings from a source, a session or an import.
	Decision = api.Decision
	// Target names a memory, or one version as ID@VERSION.
	Target = api.Target
	// Decided lists the versions that a ruling covered.
	Decided = api.Decided
	// Fallback is a labelled value to use in place of a withheld one.
	Fallback = api.Fallback
)

// The trust labels, statuses, origins and stakes.
const (
	Trusted     = api.Trusted
	Unattested  = api.Unattested
	Untrusted   = api.Untrusted
	Active      = api.Active
	Quarantined = api.Quarantined
	Deleted     = api.Deleted
	RolledBack  = api.RolledBack
	Erased      = api.Erased
	User        = api.User
	External    = api.External
	High        = api.High
)

// SpaceOf joins segments, which may hold any character, into a space.
func SpaceOf(segments ...string) Space { return api.SpaceOf(segments...) }
