package replay

import (
	"fmt"
	"strings"
)

func checkSessions(r *run) error {
	s := subject{fileSessions, "session_fixture", "session_chain", "session_chain_floor"}
	rows, err := r.rowsAt(fileSessions, "session_chain")
	if err != nil {
		return err
	}
	whole := len(rows) == len(stages)
	seen := map[string]bool{}
	listed := []object{}
	for i, o := range rows {
		role, id := o.text("session_role"), o.text("session_id")
		whole = whole && role == stages[i] && o.equals("chronological_order", i+1) &&
			o.isTrue("body_redacted") && o.isTrue("private_ref_metadata_only")
		switch {
		case !isRef(id):
			r.block(s, "FIELD_INVALID", fmt.Sprintf("session_id of row %d is not %s", i+1, aRef.wanted))
		case seen[id]:
			r.block(s, "DUPLICATE_ID", fmt.Sprintf("row %d repeats an earlier session_id", i+1))
		}
		r.optionalRef(s, o, "public_evidence_ref")
		seen[id], r.sessionOf[role] = true, id

		order, _ := o.number("chronological_order")
		r.result.SessionRoles = append(r.result.SessionRoles, show(role))
		listed = append(listed, object{
			"session_id": show(id), "session_role": show(role), "chronological_order": order,
			"public_evidence_ref": show(o["public_evidence_ref"]), "body_redacted": true,
		})
	}
	if !whole {
		r.block(s, "SESSION_CHAIN_FLOOR_MISSING",
			"the chain must be four redacted, metadata-only rows, numbered from 1: "+strings.Join(stages, ", "))
	}
	r.result.Sessions, r.result.rowLists["session_rows"] = len(rows), listed
	return nil
}

// inStage ties a row to the session of its stage, which is what orders the rows in time.
// A stage that the chain lacks has blocked already.
func (r *run) inStage(w *row, stage string) {
	if id, ok := r.sessionOf[stage]; ok && w.text("session_id") != id {
		r.refuse(w, problem{"session_mismatch", "SESSION_MISMATCH", "session_id is not that of the stage " + stage})
	}
}
