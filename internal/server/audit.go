package server

import (
	"cmp"
	"context"
	"sync"
	"time"
)

// The default pace of the background audit.
const (
	DefaultAuditEvery = 24 * time.Hour
	DefaultAuditRate  = 5000

	auditSoon = time.Minute // before the first audit, and after one that could not finish
)

// Audit paces the background audit, which finds damage in what nobody is reading.
type Audit struct {
	Every time.Duration // from the end of one to the start of the next; none run if zero
	Rate  int           // rows a second; DefaultAuditRate if zero
}

// startAudits audits one store at a time, so that the rate holds for the whole server. stop returns once they have ended.
func (s *Server) startAudits(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	var turn sync.Mutex
	every := s.config.Audit.Every
	for _, t := range s.tenants {
		running.Go(func() {
			for wait := min(every, auditSoon); every > 0 && sleep(ctx, wait) == nil; {
				turn.Lock()
				if wait = every; !t.audit(ctx) {
					wait = min(every, auditSoon)
				}
				turn.Unlock()
			}
		})
	}
	return func() {
		cancel()
		running.Wait()
	}
}

func (t *tenant) audit(ctx context.Context) (finished bool) {
	rate := time.Duration(cmp.Or(t.config.Audit.Rate, DefaultAuditRate))
	audit, err := t.local.Patrol(ctx, func(rows int) error {
		t.metrics.add(auditedRows, rows, t.name)
		return sleep(ctx, time.Duration(rows)*time.Second/rate)
	})
	switch {
	case ctx.Err() != nil:
		return false
	case err != nil:
		t.metrics.add(audits, 1, t.name, "failed")
		t.config.Log.Warn("the background audit could not finish", "store", t.name, "detail", err.Error())
		return false
	case audit.OK:
		t.config.Log.Info("the background audit found the store genuine", "store", t.name, "entries", audit.Entries)
	default:
		t.config.Log.Error("the background audit found damage", "store", t.name, "detail", audit.Problems[0].Detail, "next", audit.Problems[0].Next)
	}
	t.watch("audit", nil, audit, nil)
	return true
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
