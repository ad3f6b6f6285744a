package api

import "time"

// Head is a log's name, size and root.
type Head struct {
	Log     string `json:"log"`
	Entries int64  `json:"entries"`
	Root    []byte `json:"root"`
}

// BackupReport says what a backup holds.
type BackupReport struct {
	Path string `json:"path"`
	Head
}

// Restoration asks for a restore.
type Restoration struct {
	// Path is the backup. If it is empty the database is taken as it stands, as after a failover that lost commits.
	Path string
	// DryRun reports what would happen, and changes nothing.
	DryRun bool
}

// RestoreReport says what a restore lost and what it applied again.
type RestoreReport struct {
	Log       string    `json:"log"` // the successor
	Abandoned Head      `json:"abandoned"`
	Kept      int64     `json:"kept"` // entries
	Until     time.Time `json:"until,omitzero"`
	Lost      Lost      `json:"lost"`
	Reapplied Reapplied `json:"reapplied"`
	DryRun    bool      `json:"dry_run,omitempty"`
}

// Lost is what a restore does not bring back.
type Lost struct {
	Entries int64 `json:"entries"`
	// Legible of those entries could still be read in the abandoned database. They give Writes, Reads and Versions.
	Legible  int64    `json:"legible"`
	Writes   int      `json:"writes"`
	Reads    int      `json:"reads"`
	Versions []string `json:"versions"` // the first thousand
	// The journal gives the rest.
	Approvals  int `json:"approvals"`
	Principals int `json:"principals"`
	Policies   int `json:"policies"`
}

// Reapplied counts what the journal took out of the backup.
type Reapplied struct {
	Erased      int      `json:"erased"` // memories
	Quarantined int      `json:"quarantined"`
	Rejected    int      `json:"rejected"`
	RolledBack  int      `json:"rolled_back"`
	Revoked     []string `json:"revoked"`
	NeedTokens  []string `json:"need_tokens"` // principals whose token had been replaced, and who now have none
}
