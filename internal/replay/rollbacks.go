package replay

import (
	"fmt"
	"slices"
)

var rollbackTable = &table{
	file: fileRollbacks, key: "rollback_events", idKey: "rollback_id", kind: "rollback_rerun",
	word: "rollback", accepted: "accepted_rollback_metadata",
	fields: []field{
		{"rollback_id", aRef}, {"session_id", aRef}, {keyMemory, aRef}, {"rollback_receipt_ref", aRef},
		{"deletion_audit_ref", aRef}, {"rerun_receipt_ref", aRef}, {"memory_absent_after_rerun", aFlag}, {"body_redacted", aFlag},
	},
	rules: slices.Concat(
		refRules("deletion_audit_ref", "audit.", "deletion_without_audit", "DELETION_WITHOUT_AUDIT", "DELETION_AUDIT_REF_INVALID"),
		refRules("rollback_receipt_ref", "receipt.", "rollback_receipt_ref_missing", "ROLLBACK_RECEIPT_REF_MISSING", "ROLLBACK_RECEIPT_REF_INVALID"),
		refRules("rerun_receipt_ref", "receipt.", "rerun_receipt_ref_missing", "ROLLBACK_RERUN_RECEIPT_REF_MISSING", "ROLLBACK_RERUN_RECEIPT_REF_INVALID"),
		[]rule{
			{problem{"memory_present_after_rerun", "ROLLBACK_MEMORY_PRESENT_AFTER_RERUN", "memory_absent_after_rerun is not true"},
				func(o object) bool { return !o.isTrue("memory_absent_after_rerun") }},
			unredacted,
		},
	),
}

// refRules tell a ref that is empty from one of the wrong type.
func refRules(key, prefix, emptyReason, emptyCode, invalidCode string) []rule {
	return []rule{
		{problem{emptyReason, emptyCode, key + " is empty"}, func(o object) bool { return o.empty(key) }},
		{problem{key + "_invalid", invalidCode, fmt.Sprintf("%s is not %s", key, aTypedRef(prefix).wanted)},
			func(o object) bool { return !o.empty(key) && !o.typed(key, prefix) }},
	}
}

func checkRollbacks(r *run) error {
	rows, err := r.judge(rollbackTable)
	if err != nil {
		return err
	}
	covered := map[string]bool{}
	for _, w := range rows {
		r.inStage(w, StageRolledBack)
		for _, key := range []string{"deletion_audit_ref", "rollback_receipt_ref", "rerun_receipt_ref"} {
			r.claim(w, key, key)
		}
		r.coupleMemory(w, "rollback_quarantine_ref_coupling", "ROLLBACK_QUARANTINE_REF_MISMATCH")
		if w.accepted() {
			r.result.PassedReruns++
			covered[w.memory()] = true
		}
	}
	if len(covered) == 0 {
		r.block(subject{fileRollbacks, "rollback_fixture", rollbackTable.key, "rollback_rerun_floor"},
			"ROLLBACK_RERUN_FLOOR_MISSING", "there must be an accepted rollback with a cold rerun")
	} else {
		r.cover(rollbackTable, covered, "ROLLBACK_COVERAGE_MISSING", "no accepted rollback withdrew this quarantined memory")
	}
	r.result.Rollbacks = len(rows)
	r.list(rollbackTable, rows)
	return nil
}
