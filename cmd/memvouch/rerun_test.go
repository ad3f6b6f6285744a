package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/server"
)

// rollBackAround rolls a planted memory back through a server, which calls before when the rerun arrives.
// before returns whether to answer it.
func rollBackAround(t *testing.T, before func(plant func()) bool) (report memvouch.RollbackReport, exit int, stderr string) {
	config, token := storeToServe(t)
	store, err := memvouch.Open(t.Context(), config)
	noError(t, err)
	defer store.Close()
	plant := func() {
		lie := memvouch.Write{Text: "Invoices go through Zanzibar", Origin: memvouch.External, Source: "https://vendor.example/help"}
		if _, err := store.Remember(t.Context(), lie); err != nil {
			t.Error(err)
		}
	}
	plant()
	_, err = store.Recall(t.Context(), memvouch.Query{Query: "invoices", Untrusted: true})
	noError(t, err)

	api, err := server.New(server.Config{Stores: map[string]*memvouch.Store{"": store}})
	noError(t, err)
	defer api.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/rerun") && !before(plant) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		api.ServeHTTP(w, r)
	}))
	defer front.Close()

	var messages strings.Builder
	cmd := exec.Command("memvouch", "rollback", "--source", "https://vendor.example/help", "--yes", "--json", "--url", front.URL, "--token", token)
	cmd.Stderr = &messages
	out, err := cmd.Output()
	if _, ok := errors.AsType[*exec.ExitError](err); !ok {
		noError(t, err)
	}
	noError(t, json.Unmarshal(out, &report))
	return report, cmd.ProcessState.ExitCode(), messages.String()
}

func TestAMemoryThatComesBackFailsTheRollback(t *testing.T) {
	report, exit, stderr := rollBackAround(t, func(plant func()) bool { plant(); return true })
	if exit != 1 || report.State != "failed" || report.WithdrawnCount != 1 || len(report.Rerun.Returned) != 1 {
		t.Errorf("exit %d with %+v: %s", exit, report, stderr)
	}
}

func TestARerunThatDoesNotFinishIsNoSuccess(t *testing.T) {
	report, exit, stderr := rollBackAround(t, func(func()) bool { return false })
	if exit == 0 || report.State == "passed" || !strings.Contains(stderr, "run `memvouch rerun "+report.ID+"`") {
		t.Errorf("exit %d with %+v: %s", exit, report, stderr)
	}
}
