package main

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/memvouch/memvouch/internal/fault"
)

// consent returns nil if --yes was given or a person at a terminal agrees. action reads like "erase 2 memories for good".
func (a *app) consent(yes bool, action string) error {
	if yes {
		return nil
	}
	if isTerminal(a.stdin) && isTerminal(a.stderr) {
		a.notef("This will %s. Go on? [y/N] ", action)
		answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
		if answer = strings.ToLower(strings.TrimSpace(answer)); answer == "y" || answer == "yes" {
			return nil
		}
	}
	return fault.New(fault.Invalid, "this would %s, and nothing was done; add --yes to go ahead", action)
}

// progress reports long work on standard error: in place on a terminal, and otherwise a line now and then.
type progress struct {
	a     *app
	mu    sync.Mutex
	last  time.Time
	drawn bool
}

func (a *app) progress() *progress { return &progress{a: a, last: time.Now()} }

// updatef may be called often, and from several goroutines.
func (p *progress) updatef(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	since := time.Since(p.last)
	switch {
	case since < 200*time.Millisecond:
		return
	case isTerminal(p.a.stderr):
		_, _ = fmt.Fprintf(p.a.stderr, "\r%-72s", oneLine(fmt.Sprintf(format, args...)))
		p.drawn = true
	case since < 2*time.Second:
		return
	default:
		p.a.notef(format+"\n", args...)
	}
	p.last = time.Now()
}

// done clears the line.
func (p *progress) done() {
	if p.drawn {
		_, _ = io.WriteString(p.a.stderr, "\r"+strings.Repeat(" ", 72)+"\r")
	}
}
