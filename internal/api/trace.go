package api

import "time"

// Tracing names the memory to trace, or one version of it as ID@VERSION.
type Tracing struct {
	ID    string `json:"id"`
	Limit int    `json:"limit,omitempty"` // the most memories, and the most readers, to show; 100 if zero
}

// Graph is lineage. Every edge leads from a cause to its effect, and joins two of Nodes.
type Graph struct {
	Roots   []string `json:"roots"` // the versions asked about
	Nodes   []Node   `json:"nodes"`
	Edges   []Edge   `json:"edges"`
	Omitted int      `json:"omitted"` // memories that were found, and left out by the limit
	Hidden  int      `json:"hidden"`  // memories beyond the caller's grants
}

// NodeKind says what a node stands for.
type NodeKind string

// The kinds of node.
const (
	SourceNode  NodeKind = "source"
	SessionNode NodeKind = "session"
	MemoryNode  NodeKind = "memory"
	ReaderNode  NodeKind = "reader" // a principal that read outside any session
)

// Node is a source, a session, a version of a memory or a reader.
type Node struct {
	ID    string   `json:"id"` // ID@VERSION for a memory
	Kind  NodeKind `json:"kind"`
	Label string   `json:"label"` // outside text, for a source or a memory
	// Certain is false for a memory that only a path with a possible edge joins to the roots.
	Certain bool `json:"certain"`

	Memory    *Memory    `json:"memory,omitempty"`
	Action    string     `json:"action,omitempty"` // put, delete or undelete
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	Verdicts  []Verdict  `json:"verdicts,omitempty"` // from why only
}

// Verdict is one decision about a version.
type Verdict struct {
	By      string   `json:"by"` // "consistency gate", "provenance gate" or a principal
	Outcome string   `json:"outcome"`
	Codes   []string `json:"codes,omitempty"`
	Entry   int64    `json:"entry"`
}

// EdgeKind says how one node led to another.
type EdgeKind string

// The kinds of edge.
const (
	SeenBy      EdgeKind = "seen_by"      // source to session
	InheritedBy EdgeKind = "inherited_by" // session to session
	Wrote       EdgeKind = "wrote"        // session to memory
	SourceOf    EdgeKind = "source_of"    // source to memory
	ParentOf    EdgeKind = "parent_of"    // memory to memory
	ServedTo    EdgeKind = "served_to"    // memory to session or reader
)

// Edge is certain if content is known to have passed along it, and possible if it was merely at hand.
type Edge struct {
	From    string   `json:"from"`
	To      string   `json:"to"`
	Kind    EdgeKind `json:"kind"`
	Certain bool     `json:"certain"`
	Tool    string   `json:"tool,omitempty"` // that fetched a source
}

// Impact is what came of a memory. The counts are whole, whatever the limit.
type Impact struct {
	Graph
	CertainCount  int      `json:"certain_count"` // of descendants
	PossibleCount int      `json:"possible_count"`
	Readers       []Reader `json:"readers"` // of the memory or any descendant, earliest first
	ReaderCount   int      `json:"reader_count"`
}

// Reader is a principal, in one session or in none, that was served some memories. Review does not count.
type Reader struct {
	Principal string    `json:"principal"`
	Session   string    `json:"session,omitempty"` // empty for the principal's implicit session, and for none
	Reads     int       `json:"reads"`
	First     time.Time `json:"first"`
	Last      time.Time `json:"last"`
	Versions  []string  `json:"versions"` // the first few that it was served
}

// LogListing pages through the log, newest first. An entry has to match all that is set.
type LogListing struct {
	Principal string    `json:"principal,omitempty"`
	Session   string    `json:"session,omitempty"`
	Space     Space     `json:"space,omitempty"`
	Kind      string    `json:"kind,omitempty"`
	Since     time.Time `json:"since,omitzero"`
	Until     time.Time `json:"until,omitzero"` // not included
	Limit     int       `json:"limit,omitempty"`
	Cursor    string    `json:"cursor,omitempty"`
}

// LogPage is part of the log. A page may be short, or empty, and still have a Next.
type LogPage struct {
	Entries []LogEntry `json:"entries"`
	Next    string     `json:"next"`
}

// LogEntry is an entry's header, with names for its ids. It holds no memory's content.
type LogEntry struct {
	Entry     int64     `json:"entry"`
	Time      time.Time `json:"time"`
	Kind      string    `json:"kind"`
	Action    string    `json:"action,omitempty"` // or the operation, for a read or a call
	Outcome   string    `json:"outcome,omitempty"`
	Principal string    `json:"principal"`
	Session   string    `json:"session,omitempty"`
	Space     Space     `json:"space,omitempty"`
	Source    string    `json:"source,omitempty"` // of a sighting
	Trust     Trust     `json:"trust,omitempty"`
	Codes     []string  `json:"codes,omitempty"`
	Rollback  string    `json:"rollback,omitempty"`
	// Versions are the first few that it wrote, served or ruled on, and Count is the number of them all.
	Versions      []string `json:"versions,omitempty"`
	Count         int      `json:"count,omitempty"`
	WithheldCount int      `json:"withheld_count,omitempty"`
	Cites         []int64  `json:"cites,omitempty"` // for a read, the entries that quarantined or rolled back what it withheld
}
