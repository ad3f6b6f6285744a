package memvouch

import "github.com/memvouch/memvouch/internal/api"

// The requests and replies of tracing and rolling back.
type (
	// Tracing names the memory to trace, or one version of it as ID@VERSION.
	Tracing = api.Tracing
	// Graph is lineage.
	Graph = api.Graph
	// NodeKind says what a node stands for.
	NodeKind = api.NodeKind
	// Node is a source, a session, a version of a memory or a reader.
	Node = api.Node
	// Verdict is one decision about a version.
	Verdict = api.Verdict
	// EdgeKind says how one node led to another.
	EdgeKind = api.EdgeKind
	// Edge is certain if content is known to have passed along it, and possible if it was merely at hand.
	Edge = api.Edge
	// Impact is what came of a memory.
	Impact = api.Impact
	// Reader is a principal, in one session or in none, that was served some memories.
	Reader = api.Reader
	// LogListing pages through the log, newest first.
	LogListing = api.LogListing
	// LogPage is part of the log.
	LogPage = api.LogPage
	// LogEntry is an entry's header, with names for its ids.
	LogEntry = api.LogEntry
	// Rollback selects writes by id, or else the writes that match all of Source, Session, Writer, Since and Until that are set.
	Rollback = api.Rollback
	// RollbackState says how far a rollback has got.
	RollbackState = api.RollbackState
	// RollbackSummary is what the log keeps of a rollback.
	RollbackSummary = api.RollbackSummary
	// RollbackReport is what a rollback did, or would do.
	RollbackReport = api.RollbackReport
	// Rerun is the outcome of asking a freshly opened store for what a rollback withdrew.
	Rerun = api.Rerun
	// RollbackID names a rollback.
	RollbackID = api.RollbackID
	// RollbackListing pages through past rollbacks, newest first.
	RollbackListing = api.RollbackListing
	// Rollbacks is part of the list of rollbacks.
	Rollbacks = api.Rollbacks
	// Evidence is a bundle that a stranger can check with Key.
	Evidence = api.Evidence
)

// The kinds of node and edge, and the states of a rollback.
const (
	SourceNode      = api.SourceNode
	SessionNode     = api.SessionNode
	MemoryNode      = api.MemoryNode
	ReaderNode      = api.ReaderNode
	SeenBy          = api.SeenBy
	InheritedBy     = api.InheritedBy
	Wrote           = api.Wrote
	SourceOf        = api.SourceOf
	ParentOf        = api.ParentOf
	ServedTo        = api.ServedTo
	RollbackPreview = api.RollbackPreview
	RollbackPending = api.RollbackPending
	RollbackPassed  = api.RollbackPassed
	RollbackFailed  = api.RollbackFailed
	RollbackUndone  = api.RollbackUndone
)
