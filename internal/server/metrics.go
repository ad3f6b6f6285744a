package server

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// A family is one Prometheus counter. The text format is written here because the client library's
// initialisation would be paid by every hook call. Label values are our own words, and need no escaping.
type family int

const (
	requests family = iota
	refusals
	integrityErrors
	audits
	auditedRows
	writes
	findings
	withheld
	unknownOutcomes
	deliveries
)

var families = [...]struct{ name, labels, help string }{
	requests:        {"http_requests", "store op status", "Requests to operations."},
	refusals:        {"http_refusals", "reason", "Requests refused before an operation ran."},
	integrityErrors: {"consistency_errors", "store", "Consistency gate: calls that met tampering or damage."},
	audits:          {"consistency_audits", "store result", "Consistency gate: audits of the whole store."},
	auditedRows:     {"consistency_audited_rows", "store", "Consistency gate: rows read by the background audit."},
	writes:          {"provenance_writes", "store outcome", "Provenance gate: writes judged."},
	findings:        {"provenance_findings", "store code mode", "Provenance gate: reasons given on writes."},
	withheld:        {"provenance_withheld", "store", "Provenance gate: memories withheld from reads."},
	unknownOutcomes: {"unknown_outcomes", "store", "Commits that may or may not have been kept."},
	deliveries:      {"webhook_events", "result", "Events for the webhook."},
}

var bucketSeconds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10}

type series struct {
	family family
	values [3]string
}

type histogram struct {
	within [len(bucketSeconds)]int64
	count  int64
	sum    float64
}

type metrics struct {
	mu     sync.Mutex
	counts map[series]int64
	times  map[string]histogram
}

func newMetrics() *metrics {
	return &metrics{counts: map[series]int64{}, times: map[string]histogram{}}
}

func (m *metrics) add(f family, n int, values ...string) {
	s := series{family: f}
	copy(s.values[:], values)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts[s] += int64(n)
}

func (m *metrics) time(op string, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	h := m.times[op]
	h.count, h.sum = h.count+1, h.sum+took.Seconds()
	for i, bound := range bucketSeconds {
		if took.Seconds() <= bound {
			h.within[i]++
		}
	}
	m.times[op] = h
}

func (m *metrics) text() []byte {
	m.mu.Lock()
	counts, times := maps.Clone(m.counts), maps.Clone(m.times)
	m.mu.Unlock()

	var out bytes.Buffer
	last := family(-1)
	for _, s := range slices.SortedFunc(maps.Keys(counts), func(a, b series) int {
		return cmp.Or(cmp.Compare(a.family, b.family), slices.Compare(a.values[:], b.values[:]))
	}) {
		f := families[s.family]
		if s.family != last {
			fmt.Fprintf(&out, "# HELP memvouch_%s_total %s\n# TYPE memvouch_%[1]s_total counter\n", f.name, f.help)
		}
		last = s.family
		labels := strings.Fields(f.labels)
		for i, label := range labels {
			labels[i] = fmt.Sprintf("%s=%q", label, s.values[i])
		}
		fmt.Fprintf(&out, "memvouch_%s_total{%s} %d\n", f.name, strings.Join(labels, ","), counts[s])
	}
	const name = "memvouch_http_request_duration_seconds"
	fmt.Fprintf(&out, "# HELP %s Time taken to answer.\n# TYPE %[1]s histogram\n", name)
	for _, op := range sortedKeys(times) {
		h := times[op]
		for i, bound := range bucketSeconds {
			fmt.Fprintf(&out, "%s_bucket{op=%q,le=\"%g\"} %d\n", name, op, bound, h.within[i])
		}
		fmt.Fprintf(&out, "%s_bucket{op=%q,le=\"+Inf\"} %d\n%[1]s_count{op=%[2]q} %[3]d\n%[1]s_sum{op=%[2]q} %[4]g\n", name, op, h.count, h.sum)
	}
	return out.Bytes()
}

func (s *Server) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = w.Write(s.metrics.text()) // nobody is left to tell
}
