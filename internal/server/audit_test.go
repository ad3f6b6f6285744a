package server

import (
	"context"
	"net"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
)

func (w *world) awaitMetric(pattern string) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !regexp.MustCompile(pattern).Match(w.metrics.text()); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("no %s in\n%s", pattern, w.metrics.text())
		}
	}
}

// serving serves until the test ends, and then requires a clean stop.
func (w *world) serving() {
	ctx, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- w.Serve(ctx, must(net.Listen("tcp", "127.0.0.1:0")), nil) }()
	w.t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			w.t.Error(err)
		}
	})
}

func TestTheBackgroundAuditReportsDamageThatNobodyReads(t *testing.T) {
	hook, got := receiver(t, 0)
	w := newWorld(t, Config{Webhook: hook, Audit: Audit{Every: 10 * time.Millisecond}})
	must(w.store.Remember(t.Context(), memvouch.Write{Text: "the office closes at six"}))
	w.serving()
	w.awaitMetric(`audits_total{store="default",result="ok"} [1-9]`)
	w.awaitMetric(`audits_total{store="default",result="damaged"} 0`)

	w.tamper("six", "ten")
	w.awaitMetric(`audits_total{store="default",result="damaged"} [1-9]`)
	if body := (<-got).body; !strings.Contains(body, `"integrity.error"`) || !strings.Contains(body, `"op":"audit"`) {
		t.Fatal(body)
	}
}

func TestTheBackgroundAuditKeepsItsPaceAndYieldsToAStop(t *testing.T) {
	w := newWorld(t, Config{Audit: Audit{Every: time.Millisecond, Rate: 1}})
	rows := make([]memvouch.Row, 600)
	for i := range rows {
		rows[i].Text = strings.Repeat("a", i+1)
	}
	must(w.store.ImportRows(t.Context(), memvouch.Rows{Rows: rows}))
	w.serving()
	const firstPart = `audited_rows_total{store="default"} 512\n` // after which it rests for as many seconds
	w.awaitMetric(firstPart)
	must(w.store.Erase(t.Context(), memvouch.Erasure{Space: "default"}))
	w.awaitMetric(firstPart)
}
