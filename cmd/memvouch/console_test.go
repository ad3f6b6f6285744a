package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
)

func TestConsoleSignsInOnceAsItsCaller(t *testing.T) {
	s := newShell(t)
	s.must("remember", "invoices are due in thirty days")
	s.must("principal", "add", "rita", "--role", "reader")
	if out := s.run("console", "--no-open", "--as", "nobody"); out.code == 0 || out.stdout != "" {
		t.Errorf("an unknown caller: %+v", out)
	}

	cmd := s.command("console", "--no-open", "--as", "rita")
	stdout, err := cmd.StdoutPipe()
	noError(t, err)
	noError(t, cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	link, err := bufio.NewReader(stdout).ReadString('\n')
	noError(t, err)
	link = strings.TrimSpace(link)
	base, _, _ := strings.Cut(link, "enter?")

	jar, err := cookiejar.New(nil)
	noError(t, err)
	browser := http.Client{Jar: jar}
	for _, step := range []struct {
		url, host string
		status    int
		text      string
	}{
		{base, "", http.StatusOK, "Sign in"},
		{link, "localhost", http.StatusForbidden, "the address that it printed"},
		{link, "", http.StatusOK, "thirty days"},
		{base + "review", "", http.StatusForbidden, "rita"},
		{link, "", http.StatusUnauthorized, "used already"},
	} {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, step.url, nil)
		noError(t, err)
		r.Host = step.host
		response, err := browser.Do(r)
		noError(t, err)
		page, err := io.ReadAll(response.Body)
		noError(t, err)
		noError(t, response.Body.Close())
		if response.StatusCode != step.status || !strings.Contains(string(page), step.text) {
			t.Fatalf("%+v: got %d and\n%s", step, response.StatusCode, page)
		}
	}
}
