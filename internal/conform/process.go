package conform

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// DefaultTimeout is how long an adapter may take over one request.
const DefaultTimeout = time.Minute

const (
	maxReply   = 16 << 20
	stderrKept = 2048
	exitGrace  = 2 * time.Second
)

// A Process is an adapter that speaks JSON lines on its standard input and output.
// After a crash, a hang or garbage it is ended, and the next scratch store starts another.
type Process struct {
	Command []string
	Env     []string // added to the suite's own
	Timeout time.Duration

	cmd    *exec.Cmd
	kill   context.CancelFunc
	stdin  io.WriteCloser
	stdout io.Closer
	lines  *bufio.Scanner
	stderr *tail
}

// wireReply adds the three ways to fail. OK is required, so that an echo or a stray log line is not taken for success.
type wireReply struct {
	Reply
	OK          bool   `json:"ok"`
	Objection   string `json:"objection"`
	Unsupported string `json:"unsupported"`
	Error       string `json:"error"`
}

// Call sends one request and waits for its reply.
func (p *Process) Call(ctx context.Context, req Request) (Reply, error) {
	if p.cmd == nil {
		if req.Op != OpDescribe && req.Op != OpOpen {
			return Reply{}, errors.New("the adapter is not running")
		}
		if err := p.start(); err != nil {
			return Reply{}, fmt.Errorf("the adapter did not start: %w", err)
		}
	}
	reply, err := p.exchange(ctx, req)
	switch {
	case err != nil:
		stderr := p.stderr
		p.kill()
		_ = p.Close() // its exit status is ours, not news
		return Reply{}, fmt.Errorf("the adapter %w during %s%s", err, req.Op, stderr.lastLine())
	case reply.Error != "":
		return Reply{}, fmt.Errorf("%s failed: %s", req.Op, reply.Error)
	case reply.Unsupported != "":
		return Reply{}, Unsupported(reply.Unsupported)
	case reply.Objection != "":
		return Reply{}, Objection(reply.Objection)
	}
	return reply.Reply, nil
}

func (p *Process) exchange(ctx context.Context, req Request) (reply wireReply, err error) {
	timeout := p.Timeout
	if timeout <= 0 {
		timeout = DefaultTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Closing our ends of the pipes unblocks the exchange even if the adapter's children hold theirs.
	stdin, stdout := p.stdin, p.stdout
	defer context.AfterFunc(ctx, func() { _, _ = stdin.Close(), stdout.Close() })()

	answered := json.NewEncoder(p.stdin).Encode(req) == nil && p.lines.Scan()
	switch {
	case ctx.Err() != nil:
		return reply, fmt.Errorf("gave no answer in %s", timeout)
	case errors.Is(p.lines.Err(), bufio.ErrTooLong):
		return reply, fmt.Errorf("sent a line of over %d bytes", maxReply)
	case !answered:
		return reply, errors.New("exited")
	}
	err = json.Unmarshal(p.lines.Bytes(), &reply)
	if err != nil || !reply.OK && reply.Objection+reply.Unsupported+reply.Error == "" {
		return reply, fmt.Errorf("sent %.80q instead of a reply", p.lines.Text())
	}
	return reply, nil
}

func (p *Process) start() (err error) {
	ctx, kill := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, p.Command[0], p.Command[1:]...)
	p.kill, p.stderr = kill, &tail{}
	cmd.Env, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), p.Env...), p.stderr, exitGrace
	if p.stdin, err = cmd.StdinPipe(); err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	p.stdout, p.lines = stdout, bufio.NewScanner(stdout)
	p.lines.Buffer(nil, maxReply)
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd = cmd
	return nil
}

// Close ends the adapter's input, and kills it if that does not end it.
func (p *Process) Close() error {
	if p.cmd == nil {
		return nil
	}
	cmd := p.cmd
	p.cmd = nil
	defer p.kill()
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	_ = p.stdin.Close() // already closed after a hang
	return cmd.Wait()
}

// A tail keeps the end of what the adapter wrote to standard error.
type tail struct {
	mu  sync.Mutex
	end []byte
}

func (t *tail) Write(b []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end = append(t.end, b...)
	t.end = t.end[max(0, len(t.end)-stderrKept):]
	return len(b), nil
}

func (t *tail) lastLine() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimSpace(string(t.end))
	if text == "" {
		return ""
	}
	return ": " + text[strings.LastIndexByte(text, '\n')+1:]
}
