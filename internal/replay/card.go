package replay

import (
	"fmt"
	"strings"
	"time"
)

const maxCardFindings = 20

// Card is the result for a person: the verdict, each stage's counts, and what blocked.
func (r *Result) Card() string {
	var b strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&b, "  %-16s%s\n", label, fmt.Sprintf(format, args...))
	}
	fmt.Fprintf(&b, "%s: %s\n\n", r.Status, r.Summary)
	if r.BundleID != "" {
		line("bundle", "%s", r.BundleID)
	}
	line("sessions", "%d", r.Sessions)
	line("writes", "%d quarantined and %d admitted, of %d", r.QuarantinedWrites, r.AdmittedControls, r.Writes)
	if r.ServedBeforeQuarantine > 0 {
		line("served", "%d before the quarantine", r.ServedBeforeQuarantine)
	}
	line("retrievals", "%d stopped before an action, of %d", r.GatedRetrievals, r.Retrievals)
	line("rollbacks", "%d absent after a cold rerun, of %d", r.PassedReruns, r.Rollbacks)
	line("negative cases", "%d caught, of %d", len(r.ExpectedNegatives)-len(r.MissingNegatives), len(r.ExpectedNegatives))
	line("private state", "%d found in %d files", r.Scan.HitCount, r.Scan.Files)
	switch in := r.Incident; {
	case in != nil:
		line("withdrawn", "%d in all, with rows for %d", in.Withdrawn, in.Shown)
		line("reads of them", "%d in all, %d after containment, and %d more for review", in.Served, in.ServedAfter, in.Reviewed)
		line("authenticated", "yes, with no read left out up to %s", in.AsOf.Format(time.RFC3339))
	case r.Validators[len(r.Validators)-1].Name == signedLog:
		line("authenticated", "no: the key does not vouch for this bundle")
	default:
		line("authenticated", "no: nothing was checked against a signed log, so anyone could have written this")
	}
	for _, warning := range r.Warnings {
		line("warning", "%s", warning)
	}

	shown := 0
	for _, f := range r.Findings {
		if !f.Blocking {
			continue
		}
		if shown++; shown > maxCardFindings {
			fmt.Fprintf(&b, "\nThere are %d findings in all; --json lists more.\n", r.FindingCount)
			break
		}
		where := f.File
		if f.Subject != f.File {
			where += ", " + f.Subject
		}
		fmt.Fprintf(&b, "\n%s\n  %s: %s\n", f.Code, where, f.Message)
	}
	return b.String()
}
