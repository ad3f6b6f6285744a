package memvouch

import (
	"context"
	"fmt"
	"strings"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/memory"
)

// Remember stores a memory, or a new version of the one with w.ID or w.Key.
// If the gate holds the write, it returns the memory and an error that matches [ErrQuarantined].
func (s *Store) Remember(ctx context.Context, w Write) (*Memory, error) {
	return flagQuarantine(call(ctx, s, "remember", (*memory.Store).Remember, w))
}

// Update is Remember for a memory that must exist.
func (s *Store) Update(ctx context.Context, id string, w Write) (*Memory, error) {
	if w.ID = id; id == "" {
		return nil, fault.New(fault.Invalid, "an update needs the memory's id; give it")
	}
	return s.Remember(ctx, w)
}

// Delete hides a memory until it is undeleted. Like any write, it can be quarantined.
func (s *Store) Delete(ctx context.Context, c Change) (*Memory, error) {
	return flagQuarantine(call(ctx, s, "delete", (*memory.Store).Delete, c))
}

// Undelete brings a deleted memory back.
func (s *Store) Undelete(ctx context.Context, c Change) (*Memory, error) {
	return flagQuarantine(call(ctx, s, "undelete", (*memory.Store).Undelete, c))
}

// flagQuarantine keeps a quarantined write from looking like success.
func flagQuarantine(m *Memory, err error) (*Memory, error) {
	if err != nil || m.Status != Quarantined {
		return m, err
	}
	var why []string
	for _, r := range m.Reasons {
		if gate.Holds(r) {
			why = append(why, r.Detail)
		}
	}
	detail := fmt.Sprintf("the write is quarantined: %s; a reviewer can run `memvouch review approve %s@%d`", strings.Join(why, ", and "), m.ID, m.Version)
	return m, &Error{Code: fault.Quarantined, Detail: detail, Reasons: m.Reasons}
}

// Batch makes several writes and deletes, all or none. A quarantined step is no error: check each status.
func (s *Store) Batch(ctx context.Context, b Batch) (*Written, error) {
	return call(ctx, s, "batch", (*memory.Store).Batch, b)
}

// Get returns one memory.
func (s *Store) Get(ctx context.Context, l Lookup) (*Memory, error) {
	return call(ctx, s, "get", (*memory.Store).Get, l)
}

// Recall searches a space.
func (s *Store) Recall(ctx context.Context, q Query) (*Recalled, error) {
	return call(ctx, s, "recall", (*memory.Store).Recall, q)
}

// List returns a page of a space's memories.
func (s *Store) List(ctx context.Context, l Listing) (*Page, error) {
	return call(ctx, s, "list", (*memory.Store).List, l)
}

// History returns a page of a memory's versions, newest first.
func (s *Store) History(ctx context.Context, v Versions) (*Page, error) {
	return call(ctx, s, "history", (*memory.Store).History, v)
}

// Spaces returns a page of the spaces that the caller is granted.
func (s *Store) Spaces(ctx context.Context, l SpaceListing) (*SpacePage, error) {
	return call(ctx, s, "spaces", (*memory.Store).Spaces, l)
}

// Erase removes memories or a space for good, with their certain descendants and the queries that found them.
func (s *Store) Erase(ctx context.Context, e Erasure) (*ErasureReport, error) {
	return call(ctx, s, "erase", (*memory.Store).Erase, e)
}

// Verify audits the whole store. The function [Verify] also works on a store that does not open.
func (s *Store) Verify(ctx context.Context) (*Audit, error) {
	return call(ctx, s, "verify", (*memory.Store).Verify, api.None{})
}
