package server

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"
)

// stall sends the start of a request and no more, and returns all that the server says before it hangs up.
func (w *world) stall(start string) string {
	l := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(w.t.Context())
	ended := make(chan error)
	go func() { ended <- w.Serve(ctx, l, nil) }()
	defer func() {
		if stop(); <-ended != nil {
			w.t.Error("the server did not stop cleanly")
		}
	}()
	conn := must(net.Dial("tcp", l.Addr().String()))
	defer conn.Close()
	defer time.AfterFunc(time.Minute, func() { conn.Close() }).Stop()
	must(io.WriteString(conn, start))
	said, err := io.ReadAll(conn)
	if errors.Is(err, net.ErrClosed) {
		w.t.Error("the server went on waiting")
	}
	return string(said)
}

const startOfWrite = "POST /v1/memories HTTP/1.1\r\nHost: localhost\r\n"

func TestHeadersThatNeverEndAreCutOff(t *testing.T) {
	w := newWorld(t, Config{})
	w.headerTimeout, w.bodyTimeout = 10*time.Millisecond, time.Hour
	if said := w.stall(startOfWrite); said != "" {
		t.Errorf("half a request was answered: %s", said)
	}
}

func TestABodyThatNeverEndsIsRefusedAndFreesItsPlace(t *testing.T) {
	w := newWorld(t, Config{InFlight: 1})
	w.do("GET /v1/whoami", "").want(200)
	w.headerTimeout, w.bodyTimeout = time.Hour, 10*time.Millisecond
	said := w.stall(startOfWrite + "Authorization: Bearer " + w.token + "\r\nContent-Length: 100\r\n\r\n" + `{"text":"the rest never comes"}`)
	if !strings.HasPrefix(said, "HTTP/1.1 408") || !strings.Contains(said, `"code":"unavailable"`) {
		t.Errorf("the reply is %q", said)
	}
	w.do("GET /v1/memories", "").want(200, `"memories":[]`)
	if !w.bodies.TryAcquire(bodyBudget) {
		t.Error("the body still holds its budget")
	}
}
