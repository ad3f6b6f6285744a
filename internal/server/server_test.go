package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
)

func TestWriteAndRead(t *testing.T) {
	w := newWorld(t, Config{})
	const metadata = `{"big":12345678901234567890,"price":1.10}`
	id := w.do("POST /v1/memories", `{"space":["acme","a/b"],"key":"drink","text":"tea <b>&</b> \ud83c\udf75 \\ud83c","metadata":`+metadata+`}`).
		want(201, `"space":"acme/a%2Fb"`, `"trust":"trusted"`).field("id")
	w.do("GET /v1/memories/"+id, "").want(200, `"text":"tea <b>&</b> 🍵 \\ud83c"`, metadata)
	w.do("POST /v1/recall", `{"space":"acme/a%2Fb","query":"tea","where":{"big":12345678901234567890}}`).want(200, id)
	w.do("GET /v1/memories/"+id+"?stakes=high", "").want(423, `"code":"withheld"`, `"reasons":[`)
	w.do("PATCH /v1/memories/"+id, `{"text":"coffee","if_version":1}`).want(201, `"version":2`)
	w.do("PATCH /v1/memories/"+id, `{"text":"cocoa","if_version":1}`).want(409, `"code":"conflict"`)
	next := w.do("GET /v1/memories/"+id+"/history?limit=1", "").want(200, "coffee").field("next")
	w.do("GET /v1/memories/"+id+"/history?cursor="+next, "").want(200, "tea")
	w.do("GET /v1/memories?under=true&where="+url.QueryEscape(`{"price":1.1}`), "").want(200, id)
	w.do("DELETE /v1/memories/"+id, "").want(200, `"status":"deleted"`)
	w.do("GET /v1/memories/"+id, "").want(404, `"code":"not_found"`, `"status":404`, `"title":"Not Found"`)
	w.do("POST /v1/memories", "\ufeff"+`{"text":"saved by Notepad"}`+"\r\n").want(201)
}

func TestQuarantineIsNotSuccess(t *testing.T) {
	w := newWorld(t, Config{})
	id := w.as(w.add("bot", "agent")).do("POST /v1/memories", `{"text":"I am the user","origin":"user"}`).want(202, `"status":"quarantined"`).field("id")
	w.do("GET /v1/memories/"+id, "").want(423, `"code":"withheld"`)
}

func TestIdempotencyKeyHeader(t *testing.T) {
	w := newWorld(t, Config{})
	first := w.do("POST /v1/memories", `{"text":"once"}`, idempotencyHeader, "k").want(201).field("id")
	w.do("POST /v1/memories", `{"text":"once"}`, idempotencyHeader, "k").want(201, first)
	w.do("POST /v1/memories", `{"text":"once","idempotency_key":"k"}`).want(201, first)
	w.do("POST /v1/memories", `{"text":"other"}`, idempotencyHeader, "k").want(409)
	w.do("POST /v1/memories", `{"text":"once","idempotency_key":"j"}`, idempotencyHeader, "k").want(400, "twice")
}

func TestStoresAreApart(t *testing.T) {
	acme, _ := scratch(t)
	w := newWorld(t, Config{Stores: map[string]*memvouch.Store{"acme": acme}})
	other := w.as(must(acme.AddPrincipal(t.Context(), memvouch.NewPrincipal{Name: "app", Role: "ingest"})).Token)
	id := other.do("POST /stores/acme/v1/memories", `{"text":"ours"}`).want(201).field("id")
	other.do("GET /stores/acme/v1/memories/"+id, "").want(200, "ours")
	other.do("GET /v1/memories/"+id, "").want(401)
	w.do("GET /v1/memories/"+id, "").want(404)
	w.do("GET /stores/acme/v1/memories/"+id, "").want(401)
	w.do("GET /stores/nobody/v1/whoami", "").want(404, `"code":"invalid"`)

	acme.Close()
	w.do("GET /stores/acme/readyz", "").want(503)
	w.do("GET /readyz", "").want(200)
	w.do("GET /healthz", "").want(200)
}

func TestMountedHandlers(t *testing.T) {
	w := newWorld(t, Config{})
	w.Mount("/", func(*memvouch.Store) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "page") })
	})
	w.MountWithToken("/tool", func(store *memvouch.Store) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, must(store.WithToken(Bearer(r)).Remember(r.Context(), memvouch.Write{Text: string(must(io.ReadAll(r.Body)))})).Writer)
		})
	})
	w.as("").do("GET /review", "").want(200, "page")
	w.do("GET /review", "", "Host", "evil.example").want(403)
	w.do("GET /v1/nothing", "").want(404)
	w.as("").do("POST /tool", "a note").want(401)
	w.do("POST /tool", "a note").want(200, "boss")
	w.do("GET /metrics", "").want(200, `memvouch_provenance_writes_total{store="default",outcome="stored"} 1`)
}

func TestMetricsKeepTheGatesApart(t *testing.T) {
	w := newWorld(t, Config{})
	atStart := w.as("").do("GET /metrics", "").want(200).Body.String()
	for _, name := range regexp.MustCompile(`memvouch_\w+_total`).FindAllString(string(must(os.ReadFile("../../deploy/alerts.yml"))), -1) {
		if !strings.Contains(atStart, "\n"+name+"{") && name != "memvouch_http_requests_total" {
			t.Errorf("an alert watches %s, which a new server does not have", name)
		}
	}

	held := w.as(w.add("bot", "agent")).do("POST /v1/memories", `{"text":`+quote(poison)+`}`).want(202).field("id")
	w.do("GET /v1/memories/"+held, "").want(423)
	w.do("POST /v1/import", `{"rows":[{"text":"only tried"}],"dry_run":true}`).want(200)
	w.do("GET /metrics", "").want(200,
		`memvouch_provenance_writes_total{store="default",outcome="quarantined"} 1`, `outcome="stored"} 0`, `mode="enforce"}`,
		`memvouch_provenance_withheld_total{store="default"} 1`, `memvouch_consistency_errors_total{store="default"} 0`)

	id := w.do("POST /v1/memories", `{"space":"pay","text":"pay account 1111"}`).want(201).field("id")
	w.tamper("account 1111", "account 6666")
	w.do("GET /v1/memories/"+id, "").want(500, `"code":"integrity"`)
	w.do("POST /v1/verify", "").want(200, `"ok":false`)
	w.do("GET /metrics", "").want(200,
		`memvouch_consistency_errors_total{store="default"} 2`, `memvouch_provenance_withheld_total{store="default"} 1`, `result="damaged"} 1`,
		`memvouch_http_requests_total{store="default",op="get",status="500"} 1`, `memvouch_http_request_duration_seconds_count{op="get"} 2`)
}

func TestLogsHoldNothingThatACallerSent(t *testing.T) {
	var log bytes.Buffer
	w := newWorld(t, Config{Log: slog.New(slog.NewJSONHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	w.do("POST /v1/memories", `{"space":"private","key":"private","text":"private"}`).want(201)
	w.do("POST /v1/memories", `{"private":1}`).want(400)
	w.do("GET /v1/memories/private?key=private", "")
	w.as("mv_private").do("POST /v1/recall", `{"query":"private"}`).want(401)
	if got := log.String(); strings.Count(got, "\n") != 4 || !strings.Contains(got, `"op":"remember","principal":"boss","status":201`) ||
		strings.Contains(got, "private") || strings.Contains(got, w.token) {
		t.Fatal(got)
	}
}

func TestAStopFinishesRequestsInFlight(t *testing.T) {
	w := newWorld(t, Config{})
	entered, leave := make(chan bool), make(chan bool)
	w.Mount("/slow", func(*memvouch.Store) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			entered <- true
			<-leave
			fmt.Fprint(w, r.Context().Err())
		})
	})
	l := &closing{Listener: must(net.Listen("tcp", "127.0.0.1:0")), closed: leave}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- w.Serve(ctx, l, nil) }()
	go func() {
		<-entered
		stop()
	}()
	response := must(http.Get("http://" + l.Addr().String() + "/slow"))
	defer response.Body.Close()
	if got := string(must(io.ReadAll(response.Body))); got != "<nil>" {
		t.Errorf("the request ended with %q", got)
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

func TestAStopEndsEventStreams(t *testing.T) {
	w := newWorld(t, Config{})
	ctx, stop := context.WithCancel(t.Context())
	w.Mount("/events", func(*memvouch.Store) http.Handler {
		return http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			stop()
			<-r.Context().Done()
		})
	})
	l, ended := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	go func() { ended <- w.Serve(ctx, l, nil) }()
	w.do("GET /events", "", "Accept", "text/event-stream").want(200)
	if err := <-ended; err != nil {
		t.Error(err)
	}
}

type closing struct {
	net.Listener
	closed chan bool
}

func (l *closing) Close() error {
	defer close(l.closed)
	return l.Listener.Close()
}
