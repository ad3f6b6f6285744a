package ledger

import (
	"context"
	"errors"
	"fmt"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/storage"
)

// The points in the protocol at which a test can pause, fail or kill a process.
const (
	betweenReads = "between the two reads"
	beforeCommit = "before the commit"
	afterCommit  = "after the commit"
	beforeSwap   = "before the swap"
	afterSwap    = "after the swap"
)

var (
	writeSteps  = []string{beforeCommit, afterCommit, beforeSwap, afterSwap}
	errInjected = errors.New("injected failure")
)

// intercept calls at at each step. Its error becomes that of the call under way.
func intercept(l *Ledger, at func(step string) error) {
	l.db, l.head = steppedDB{l.db, at}, steppedHead{l.head, at}
}

func failAt(l *Ledger, step string) {
	intercept(l, func(at string) error {
		if at == step {
			return errInjected
		}
		return nil
	})
}

type steppedDB struct {
	storage.DB
	at func(string) error
}

func (db steppedDB) Read(ctx context.Context) (storage.Snapshot, error) {
	if err := db.at(betweenReads); err != nil {
		return nil, err
	}
	return db.DB.Read(ctx)
}

func (db steppedDB) Write(ctx context.Context) (storage.Writer, error) {
	w, err := db.DB.Write(ctx)
	return steppedWriter{w, db.at}, err
}

type steppedWriter struct {
	storage.Writer
	at func(string) error
}

func (w steppedWriter) Commit(change *storage.Change) error {
	if err := w.at(beforeCommit); err != nil {
		return err
	}
	if err := w.Writer.Commit(change); err != nil {
		return err
	}
	if err := w.at(afterCommit); err != nil {
		return fmt.Errorf("%w: %w", storage.ErrInDoubt, err)
	}
	return nil
}

type steppedHead struct {
	anchor.Keeper
	at func(string) error
}

func (h steppedHead) Swap(ctx context.Context, old, next anchor.Head) error {
	if err := h.at(beforeSwap); err != nil {
		return err
	}
	if err := h.Keeper.Swap(ctx, old, next); err != nil {
		return err
	}
	return h.at(afterSwap)
}
