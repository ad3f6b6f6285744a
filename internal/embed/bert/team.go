package bert

import (
	"sync/atomic"
	"time"
)

// spinLimit is how long a goroutine polls before it sleeps. A step of a short query takes about as
// long as waking a thread, so a team that slept between steps would be little faster than one core.
const spinLimit = 50 * time.Microsecond

// team shares loops between its caller and some helpers. A helper that is late is not waited for.
type team struct {
	helpers int
	loops   chan *loop
}

type loop struct {
	body       func(int)
	n          int64
	next, done atomic.Int64
	finished   chan struct{}
}

func newTeam(size int) team {
	t := team{helpers: size - 1, loops: make(chan *loop, size-1)}
	for range t.helpers {
		go func() {
			for l := receive(t.loops); l != nil; l = receive(t.loops) {
				l.work()
			}
		}()
	}
	return t
}

func (t team) stop() { close(t.loops) }

// each calls body for 0 to n-1, and returns when all calls have. n is at least 1.
func (t team) each(n int, body func(int)) {
	l := &loop{body: body, n: int64(n), finished: make(chan struct{})}
	for range min(t.helpers, n-1) {
		select {
		case t.loops <- l:
		default:
		}
	}
	l.work()
	receive(l.finished)
}

func (l *loop) work() {
	for i := l.next.Add(1); i <= l.n; i = l.next.Add(1) {
		l.body(int(i - 1))
		if l.done.Add(1) == l.n {
			close(l.finished)
		}
	}
}

func receive[T any](c <-chan T) T {
	for start := time.Now(); time.Since(start) < spinLimit; {
		select {
		case v := <-c:
			return v
		default:
		}
	}
	return <-c
}
