package server

import (
	"context"
	"strconv"
	"sync"
	"time"
)

const (
	pollEvery  = time.Second
	alarmEvery = 10 * time.Minute // one damaged space fails every read of it
)

// announced is what the webhook has been told about one store.
type announced struct {
	alarmMu   sync.Mutex
	lastAlarm time.Time

	casesMu  sync.Mutex
	lastCase int64 // the entry that opened it
}

// alarm reports an integrity error.
func (t *tenant) alarm(op string) {
	t.metrics.add(integrityErrors, 1, t.name)
	if t.webhook == nil {
		return
	}
	t.alarmMu.Lock()
	defer t.alarmMu.Unlock()
	now := t.config.Now()
	if now.Sub(t.lastAlarm) >= alarmEvery && t.webhook.send("integrity.error", strconv.FormatInt(now.UnixNano(), 10), eventData{Store: t.name, Op: op}) {
		t.lastAlarm = now
	}
}

// followCases reads the review queue until the server closes. Replies would not do: reads open cases too, and so do other processes.
func (t *tenant) followCases() {
	ctx := t.webhook.ctx
	if before, err := t.local.OpenedAfter(ctx, 0); err == nil && len(before) > 0 {
		t.lastCase = before[len(before)-1].Pos
	}
	t.webhook.polling.Go(func() {
		for wait := pollEvery; ; {
			select {
			case <-time.After(wait):
			case <-t.webhook.stopping:
				t.announceCases(ctx)
				return
			}
			// The store records each failure, so one that lasts is not asked about every second.
			if wait = min(2*wait, alarmEvery); t.announceCases(ctx) {
				wait = pollEvery
			}
		}
	})
}

// announceCases leaves what the webhook has no room for until the next time.
func (t *tenant) announceCases(ctx context.Context) (ok bool) {
	t.casesMu.Lock()
	defer t.casesMu.Unlock()
	opened, err := t.local.OpenedAfter(ctx, t.lastCase)
	if err != nil {
		t.watchRefusal("cases", err)
	}
	for _, c := range opened {
		data := eventData{Store: t.name, Case: c.Case, Memory: c.Memory, Writer: c.Writer, Codes: c.Codes}
		if !t.webhook.send("case.opened", c.Case+"_"+strconv.FormatInt(c.Pos, 10), data) {
			break
		}
		t.lastCase = c.Pos
	}
	return err == nil
}
