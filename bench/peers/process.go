package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// A request is a line of JSON, and then a little-endian float32 vector for each text.
type request struct {
	Op      string   `json:"op"`    // import, write, hybrid, vector or close
	First   int      `json:"first"` // the first row's number, for stores that need a key
	Texts   []string `json:"texts,omitempty"`
	vectors []byte
}

// A reply is a line of JSON. Seconds covers the call to the store, and not the pipe or decoding.
type reply struct {
	Seconds     float64  `json:"seconds"`
	Texts       []string `json:"texts"`
	Quarantined int      `json:"quarantined"`
}

// A process holds one open store.
type process struct {
	cmd      *exec.Cmd
	requests io.Writer
	replies  *json.Decoder
}

func start(ctx context.Context, command []string, dir string) (*process, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Args, cmd.Stderr = append(cmd.Args, dir), os.Stderr
	in, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{cmd, in, json.NewDecoder(out)}, cmd.Start()
}

func (p *process) call(r *request) (got reply, err error) {
	if err = json.NewEncoder(p.requests).Encode(r); err == nil && len(r.vectors) > 0 {
		_, err = p.requests.Write(r.vectors)
	}
	if err == nil {
		err = p.replies.Decode(&got)
	}
	if err != nil {
		return got, fmt.Errorf("no reply to %s: %w", r.Op, err)
	}
	return got, nil
}

// end stops the process, whether or not it has closed its store.
func (p *process) end() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// peak is the most resident memory so far, in bytes. The figure from wait would include the parent's.
func (p *process) peak() (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, scanErr := fmt.Sscan(rest, &kilobytes)
	return kilobytes * 1024, errors.Join(err, scanErr)
}
