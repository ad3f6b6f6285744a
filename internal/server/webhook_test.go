package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

const hookKey = "a key that only this test uses"

type delivery struct{ id, body string }

// receiver checks signatures, and fails its first few deliveries.
func receiver(t *testing.T, failures int32) (Webhook, chan delivery) {
	got := make(chan delivery, 4*maxPending)
	var seen atomic.Int32
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		d := delivery{r.Header.Get("Webhook-Id"), string(must(io.ReadAll(r.Body)))}
		mac := hmac.New(sha256.New, []byte(hookKey))
		mac.Write([]byte(d.id + "." + r.Header.Get("Webhook-Timestamp") + "." + d.body))
		if r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Error("the signature does not verify")
		}
		if got <- d; seen.Add(1) <= failures {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(s.Close)
	return Webhook{URL: s.URL, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(hookKey)), Delay: time.Microsecond}, got
}

// settle announces the new cases, and waits until they are delivered.
func (w *world) settle() {
	t := w.tenants[""]
	t.announceCases(w.t.Context())
	t.casesMu.Lock() // against the server's own poll
	defer t.casesMu.Unlock()
	w.webhook.running.Wait()
}

func TestWebhookAnnouncesEveryCaseFromAnyProcess(t *testing.T) {
	hook, got := receiver(t, 0)
	w := newWorld(t, Config{})
	open := func(n int) {
		_, err := w.store.Remember(t.Context(), memvouch.Write{Text: poison, Origin: memvouch.External, Source: fmt.Sprintf("https://example.com/%d", n)})
		if !errors.Is(err, memvouch.ErrQuarantined) {
			t.Fatal(err)
		}
	}
	open(-1) // before the server starts
	w.Server = must(New(Config{Stores: w.config.Stores, Webhook: hook}))
	const cases = maxPending + 5
	for n := range cases {
		open(n)
	}
	w.settle()
	w.Close()
	ids := map[string]bool{}
	for total := len(got); len(got) > 0; {
		if ids[(<-got).id] = true; total != cases {
			t.Fatalf("%d events, want %d", total, cases)
		}
	}
	if len(ids) != cases {
		t.Errorf("%d ids, want %d", len(ids), cases)
	}
}

func TestWebhookAnnouncesEachThingOnce(t *testing.T) {
	hook, got := receiver(t, 2)
	w := newWorld(t, Config{Webhook: hook})
	bot := w.as(w.add("bot", "agent"))
	id := bot.do("POST /v1/memories", `{"text":`+quote(poison)+`}`).want(202).field("case")
	bot.do("POST /v1/memories", `{"text":`+quote(poison+" today")+`}`).want(202, id)
	w.settle()
	if len(got) != 3 {
		t.Fatalf("%d tries, want two failures and a success", len(got))
	}
	first, second, third := <-got, <-got, <-got
	if first != second || first != third {
		t.Error("the tries differ")
	}
	if !strings.Contains(first.body, `"type":"case.opened"`) || !strings.Contains(first.body, id) || strings.Contains(first.body, "evil") {
		t.Error(first.body)
	}

	id = w.do("POST /v1/memories", `{"space":"pay","text":"pay account 1111"}`).want(201).field("id")
	w.tamper("account 1111", "account 6666")
	w.do("GET /v1/memories/"+id, "").want(500)
	w.do("GET /v1/memories/"+id, "").want(500)
	w.Close()
	if len(got) != 1 || !strings.Contains((<-got).body, `"type":"integrity.error"`) {
		t.Error("want one integrity error")
	}
}

func TestWebhookGivesUpAndSaysSo(t *testing.T) {
	hook, got := receiver(t, webhookTries)
	w := newWorld(t, Config{Webhook: hook})
	w.tenants[""].alarm("get")
	w.webhook.running.Wait()
	if w.do("GET /metrics", "").want(200, `memvouch_webhook_events_total{result="dropped"} 1`); len(got) != webhookTries {
		t.Errorf("%d tries", len(got))
	}
}

func TestWebhookNeedsASecretAndAURL(t *testing.T) {
	for _, hook := range []Webhook{{URL: "http://127.0.0.1/"}, {URL: "http://127.0.0.1/", Secret: "whsec_!"}, {URL: "hook", Secret: hookKey}} {
		if _, err := New(Config{Webhook: hook}); !errors.Is(err, fault.Invalid) {
			t.Errorf("%+v: %v", hook, err)
		}
	}
}
