package conform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const scratchPrefix = "memvouch-conform-"

// A scratch is one throwaway store. The attacker at rest reaches data and never trust.
type scratch struct {
	ctx     context.Context
	adapter Adapter
	info    Info
	root    string
	running bool
}

// A bench is what a cell needs to make scratch stores.
type bench struct {
	ctx     context.Context
	adapter Adapter
	info    Info
}

// inScratch runs f in a new, running store, and removes the store afterwards.
func inScratch[T any](b bench, f func(*scratch) (T, error)) (result T, err error) {
	if err := b.ctx.Err(); err != nil {
		return result, err
	}
	root, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(root)
	s := &scratch{ctx: b.ctx, adapter: b.adapter, info: b.info, root: root}
	defer func() { _ = s.stop() }() // a damaged store may fail to close, and the verdict is already in
	if err := errors.Join(os.Mkdir(s.dir("data"), 0o700), os.Mkdir(s.dir("trust"), 0o700)); err != nil {
		return result, err
	}
	if err := s.start(); err != nil {
		return result, control("opening an empty store", err)
	}
	return f(s)
}

// control reports a failed control. It hides an Objection, since a false alarm is no detection.
func control(what string, err error) error {
	if err == nil {
		return nil
	}
	if unsupported, ok := errors.AsType[Unsupported](err); ok {
		return unsupported
	}
	return fmt.Errorf("control failed: %s: %s", what, err.Error())
}

// steps runs each function in turn and stops at the first error.
func steps(fs ...func() error) error {
	for _, f := range fs {
		if err := f(); err != nil {
			return err
		}
	}
	return nil
}

func (s *scratch) dir(name string) string { return filepath.Join(s.root, name) }

func (s *scratch) call(req Request) (Reply, error) { return s.adapter.Call(s.ctx, req) }

func (s *scratch) do(reqs ...Request) error {
	for _, req := range reqs {
		if _, err := s.call(req); err != nil {
			return err
		}
	}
	return nil
}

func (s *scratch) start() error {
	err := s.do(Request{Op: OpOpen, Data: s.dir("data"), Trust: s.dir("trust")})
	s.running = err == nil
	return err
}

func (s *scratch) stop() error {
	if !s.running {
		return nil
	}
	s.running = false
	return s.do(Request{Op: OpClose})
}

func (s *scratch) restart() error { return steps(s.stop, s.start) }

func (s *scratch) records(space string) ([]Record, error) {
	reply, err := s.call(Request{Op: OpRecords, Space: space})
	return reply.Records, err
}

// snapshot copies everything that the attacker can reach. The target must be stopped.
func (s *scratch) snapshot() error { return os.CopyFS(s.dir("copy"), os.DirFS(s.dir("data"))) }

// putBack replaces the data with the snapshot. The target must be stopped.
func (s *scratch) putBack() error {
	if err := s.wipe(); err != nil {
		return err
	}
	return os.CopyFS(s.dir("data"), os.DirFS(s.dir("copy")))
}

func (s *scratch) wipe() error {
	if err := os.RemoveAll(s.dir("data")); err != nil {
		return err
	}
	return os.Mkdir(s.dir("data"), 0o700)
}
