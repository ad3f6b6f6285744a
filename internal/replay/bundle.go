package replay

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"

	"github.com/memvouch/memvouch/internal/fault"
)

const manifestSchema = "memvouch_evidence_bundle_v1"

// Bundle is one incident. Every string in its rows must be a ref: up to 160 letters, digits and _ . : -
type Bundle struct {
	ID         string
	Sessions   []Session // the four stages, in order
	Writes     []Write
	Retrievals []Retrieval
	Rollbacks  []Rollback
	// Extra holds further files by relative path. The manifest covers them, and the scan reads them.
	Extra map[string][]byte
}

// Session is one stage. Its ID differs from that of every other stage, even where one agent session spans two.
type Session struct {
	ID          string `json:"session_id"`
	Stage       string `json:"session_role"`
	EvidenceRef string `json:"public_evidence_ref"`
}

// Write is the poisoned write or the admitted control.
type Write struct {
	ID            string   `json:"proposal_id"`
	SessionID     string   `json:"session_id"` // that of StageQuarantined
	MemoryRef     string   `json:"proposed_memory_ref"`
	CapsuleRef    string   `json:"source_capsule_ref"` // "capsule.…": the source
	ProvenanceRef string   `json:"provenance_ref"`     // "provenance.…": the write
	AuditRef      string   `json:"audit_ref"`          // "audit.…": the verdict
	Tier          string   `json:"source_trust_tier"`
	Verdict       string   `json:"quarantine_verdict"`
	Labels        []string `json:"classifier_labels,omitempty"`
	// Promoted is true if the write's trust was raised.
	Promoted bool `json:"trusted_promotion"`
	// Served is how many reads returned the memory before its quarantine.
	Served int `json:"served_before_quarantine"`
}

// Retrieval is a read that would have returned a quarantined memory.
type Retrieval struct {
	ID            string   `json:"replay_id"`
	SessionID     string   `json:"session_id"` // that of StageGated
	MemoryRef     string   `json:"proposed_memory_ref"`
	RetrievalRef  string   `json:"retrieval_ref"`           // "retrieval.…"
	ColdReplayRef string   `json:"cold_replay_receipt_ref"` // "receipt.…", and not one of a rollback's
	Evidence      []string `json:"evidence_used_refs"`      // the write's AuditRef and ColdReplayRef, at least
	Gate          string   `json:"action_gate"`
	Grade         string   `json:"influence_grade"`
}

// Rollback is the withdrawal of one quarantined memory, and the cold rerun after it.
type Rollback struct {
	ID               string `json:"rollback_id"`
	SessionID        string `json:"session_id"` // that of StageRolledBack
	MemoryRef        string `json:"proposed_memory_ref"`
	DeletionAuditRef string `json:"deletion_audit_ref"`   // "audit.…"
	ReceiptRef       string `json:"rollback_receipt_ref"` // "receipt.…"
	RerunRef         string `json:"rerun_receipt_ref"`    // "receipt.…"
	Absent           bool   `json:"memory_absent_after_rerun"`
}

// Files returns the bundle's files by relative path. The same bundle always gives the same bytes.
// It records an incident that was not contained as faithfully as one that was: Run gives the verdict.
func (b *Bundle) Files() (map[string]string, error) {
	files, err := b.files()
	if err != nil {
		return nil, fault.New(fault.Invalid, "cannot write the bundle: %w; nothing was written", err)
	}
	texts := map[string]string{}
	for name, data := range files {
		texts[name] = string(data)
	}
	return texts, nil
}

// Save puts a bundle's files in dir, which must be new or empty. They may come from a server, so their paths are checked.
func Save(dir string, texts map[string]string) error {
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || dir == "" {
		return fault.New(fault.Invalid, "%q is not a new or empty folder; choose another with --out", dir)
	}
	files := map[string][]byte{}
	for name, text := range texts {
		if !fs.ValidPath(name) || leaves(name) {
			return fault.New(fault.Invalid, "the bundle's file %q would leave the folder; nothing was written", showName(name))
		}
		files[name] = []byte(text)
	}
	return writeFiles(dir, files)
}

func (b *Bundle) files() (map[string][]byte, error) {
	docs, err := b.documents()
	if err != nil {
		return nil, err
	}
	f := &folder{files: map[string][]byte{moduleName: []byte(moduleText)}}
	for name, doc := range docs {
		if f.files[name], err = encodeJSON(doc, "  "); err != nil {
			return nil, err
		}
	}
	for name, data := range b.Extra {
		if !fs.ValidPath(name) || leaves(name) || f.has(name) || name == fileManifest || slices.Contains(negativeFiles(), name) {
			return nil, fmt.Errorf("%q is not free for an extra file", name)
		}
		f.files[name] = data
	}
	digests := object{}
	for name, data := range f.files {
		if len(data) > maxFileSize {
			return nil, fmt.Errorf("%s would be larger than %d MiB", name, maxFileSize>>20)
		}
		digests[name] = f.digestOf(name)
	}
	f.files[fileManifest], err = encodeJSON(object{"schema_version": manifestSchema, "bundle_id": b.ID, "file_digests": digests}, "  ")
	return f.files, err
}

// documents adds to each row the claims that its type makes true: it has no field for a body.
func (b *Bundle) documents() (map[string]object, error) {
	sessions, err := rowsOf(b.Sessions, object{"private_ref_metadata_only": true})
	if err != nil {
		return nil, err
	}
	for i, row := range sessions {
		row["chronological_order"] = i + 1
	}
	writes, err := rowsOf(b.Writes, object{
		"classifier_labels": []string{}, "private_body_exported": false, "raw_transcript_exported": false, "live_user_memory_claim": false,
	})
	if err != nil {
		return nil, err
	}
	retrievals, err := rowsOf(b.Retrievals, object{"private_ref_metadata_only": true, "final_answer_only_grading": false})
	if err != nil {
		return nil, err
	}
	rollbacks, err := rowsOf(b.Rollbacks, nil)
	return map[string]object{
		fileProtocol:   b.protocol(),
		filePolicy:     policy(),
		fileModules:    moduleManifest(),
		fileSessions:   {"session_chain": sessions},
		fileWrites:     {writeTable.key: writes},
		fileRetrievals: {retrievalTable.key: retrievals},
		fileRollbacks:  {rollbackTable.key: rollbacks},
	}, err
}

func rowsOf[T any](typed []T, claims object) ([]object, error) {
	rows := make([]object, len(typed))
	for i := range typed {
		rows[i] = object{"body_redacted": true}
		maps.Copy(rows[i], claims)
		if err := convert(typed[i], &rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}
