package server

import (
	"errors"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/route"
)

// startCounts starts at zero the series that alerts watch. Prometheus sees no increase in a series that is born at one.
func (t *tenant) startCounts() {
	for _, f := range []family{integrityErrors, withheld, unknownOutcomes} {
		t.metrics.add(f, 0, t.name)
	}
	t.metrics.add(audits, 0, t.name, "ok")
	t.metrics.add(audits, 0, t.name, "damaged")
	t.metrics.add(writes, 0, t.name, "stored")
	t.metrics.add(writes, 0, t.name, "quarantined")
	t.metrics.add(deliveries, 0, "dropped")
	for _, reason := range []string{"site", "token", "rate", "overload"} {
		t.metrics.add(refusals, 0, reason)
	}
}

// watch turns the outcome of a call, from any surface of this server, into metrics and events.
func (t *tenant) watch(op string, in, out any, err error) {
	if err != nil {
		t.watchRefusal(op, err)
		return
	}
	switch out := out.(type) {
	case *api.Memory:
		if rt := route.Find(op); rt != nil && rt.Effect != route.Reads {
			t.watchWrite(out)
		}
	case *api.Written:
		for i := range out.Memories {
			t.watchWrite(&out.Memories[i])
		}
	case *api.ImportReport:
		if rows, ok := in.(*api.Rows); ok && !rows.DryRun {
			t.watchImport(out)
		}
	case *api.Recalled:
		t.metrics.add(withheld, out.WithheldCount, t.name)
	case *api.Page:
		t.metrics.add(withheld, out.WithheldCount, t.name)
	case *api.Audit:
		if out.OK {
			t.metrics.add(audits, 1, t.name, "ok")
		} else {
			t.metrics.add(audits, 1, t.name, "damaged")
			t.alarm(op)
		}
	}
}

func (t *tenant) watchRefusal(op string, err error) {
	switch {
	case errors.Is(err, fault.Integrity):
		t.alarm(op)
	case errors.Is(err, fault.Withheld):
		t.metrics.add(withheld, 1, t.name)
	case errors.Is(err, fault.Unknown):
		t.metrics.add(unknownOutcomes, 1, t.name)
	}
}

func (t *tenant) alarm(op string) {
	t.metrics.add(integrityErrors, 1, t.name)
	t.webhook.announce("integrity.error", "", eventData{Store: t.name, Op: op})
}

func (t *tenant) watchWrite(m *api.Memory) {
	var codes []string
	for _, r := range m.Reasons {
		if r.Observed {
			t.metrics.add(findings, 1, t.name, r.Code, "observe")
		} else {
			t.metrics.add(findings, 1, t.name, r.Code, "enforce")
			codes = append(codes, r.Code)
		}
	}
	if m.Status != api.Quarantined {
		t.metrics.add(writes, 1, t.name, "stored")
		return
	}
	t.metrics.add(writes, 1, t.name, "quarantined")
	t.webhook.announce("case.opened", m.Case, eventData{Store: t.name, Case: m.Case, Memory: m.ID, Writer: m.Writer, Codes: codes})
}

func (t *tenant) watchImport(report *api.ImportReport) {
	t.metrics.add(writes, report.Stored, t.name, "stored")
	t.metrics.add(writes, report.Quarantined, t.name, "quarantined")
	if report.Quarantined > 0 {
		t.webhook.announce("case.opened", report.Import, eventData{Store: t.name, Import: report.Import})
	}
}
