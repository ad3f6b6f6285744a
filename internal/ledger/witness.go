package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/fault"
)

const (
	partWitness = "witness"

	witnessEvery  = time.Second
	witnessRounds = 10 // against peers whose checkpoints keep overtaking this one's
)

// witnesses remember the head where no restore of this store reaches. Writes do not wait for them.
type witnesses struct {
	list   []*anchor.Witness
	quorum int

	asking   sync.Mutex
	cosigned atomic.Int64          // the last size that reached the quorum
	alarm    atomic.Pointer[error] // a contradiction, which stops the store
	stop     func()                // nil unless following
}

func readWitnesses(config Config) (*witnesses, error) {
	if config.Witnesses == "" {
		return nil, nil
	}
	if within(resolve(config.Data), resolve(config.Witnesses)) {
		return nil, fault.New(fault.Invalid, "the list of witnesses is in the data directory, where an attacker can edit it; keep it with the keys")
	}
	text, err := os.ReadFile(config.Witnesses)
	if err != nil {
		return nil, fault.New(fault.Invalid, "the list of witnesses cannot be read (%v); name a file with a line `witness KEY URL` for each", err)
	}
	ws := new(witnesses)
	ws.list, ws.quorum, err = anchor.ParseWitnesses(string(text))
	return ws, err
}

// objection returns the contradiction that a witness has shown, if any.
func (ws *witnesses) objection() error {
	if ws != nil && ws.alarm.Load() != nil {
		return *ws.alarm.Load()
	}
	return nil
}

func (ws *witnesses) object(w *anchor.Witness, format string, args ...any) error {
	err := stuck(partWitness, wayWitness, "the witness %s %s", w.Name, fmt.Sprintf(format, args...))
	ws.alarm.Store(&err)
	return err
}

// cosign returns the checkpoint of a head within the view, with a quorum of fresh cosignatures. One contradiction outweighs a quorum.
func (v *View) cosign(head anchor.Head) ([]byte, error) {
	l, ws := v.ledger, v.ledger.witnesses
	checkpoint, err := l.sign(head)
	if err != nil || ws == nil {
		return checkpoint, err
	}
	lines, errs := v.ask(head, checkpoint)
	var reasons []string
	overtaken, next := false, "try again once they answer"
	for i, err := range errs {
		w := ws.list[i]
		switch ahead, isAhead := errors.AsType[anchor.AheadError](err); {
		case err == nil:
			checkpoint = append(checkpoint, lines[i]...)
			continue
		case errors.As(err, new(*fault.Error)): // the proof could not be made
			return nil, err
		case errors.Is(err, anchor.ErrFork):
			return nil, ws.object(w, "%v", err)
		case isAhead:
			// Only a head is ever signed, so a peer can have shown the witness no more than the head has now.
			now, _, err := l.readHead(v.ctx)
			if err != nil {
				return nil, explain(err)
			} else if now.Size < int64(ahead) {
				return nil, ws.object(w, "%v and the head has %d, so the head and the database were rolled back together", ahead, now.Size)
			}
			overtaken = true
		case errors.Is(err, anchor.ErrUnknownLog):
			next = fmt.Sprintf("have them add the log %s with the key %s", l.name, l.PublicKey())
		}
		reasons = append(reasons, w.Name+" "+err.Error())
	}
	signed := len(ws.list) - len(reasons)
	switch {
	case signed >= ws.quorum:
		ws.cosigned.Store(head.Size)
		return checkpoint, nil
	case overtaken:
		return nil, errAhead
	}
	return nil, fault.New(fault.Unavailable, "freshness unknown: %d of the %d witnesses needed have cosigned, since %s; %s",
		signed, ws.quorum, strings.Join(reasons, ", and "), next)
}

// ask submits a checkpoint to every witness at once.
func (v *View) ask(head anchor.Head, checkpoint []byte) (lines []string, errs []error) {
	list := v.ledger.witnesses.list
	lines, errs = make([]string, len(list)), make([]error, len(list))
	var snapshot sync.Mutex
	prove := func(old int64) (tlog.TreeProof, error) {
		snapshot.Lock()
		defer snapshot.Unlock()
		proof, err := tlog.ProveTree(head.Size, old, v.hashes())
		return proof, explain(err)
	}
	var wg sync.WaitGroup
	for i, w := range list {
		wg.Go(func() { lines[i], errs[i] = w.Cosign(v.ctx, checkpoint, head.Size, prove) })
	}
	wg.Wait()
	return lines, errs
}

// witness has the current head cosigned. It writes nothing.
func (l *Ledger) witness(ctx context.Context) error {
	l.witnesses.asking.Lock()
	defer l.witnesses.asking.Unlock()
	for range witnessRounds {
		v, head, err := l.begin(ctx, l.db.Read)
		if err != nil {
			return explain(err)
		}
		_, err = v.cosign(head)
		if v.db.Close(); !errors.Is(err, ErrAhead) {
			return err
		}
	}
	return fault.New(fault.Unavailable, "freshness unknown: other servers kept reaching the witnesses first; try again")
}

// followWitnesses requires a quorum now, and then keeps the witnesses up to date until Close.
func (l *Ledger) followWitnesses(ctx context.Context) error {
	if l.witnesses == nil {
		return nil
	}
	if err := l.witness(ctx); err != nil {
		return err
	}
	closing, done := make(chan struct{}), make(chan struct{})
	l.witnesses.stop = sync.OnceFunc(func() {
		close(closing)
		<-done
	})
	go func() {
		defer close(done)
		failing := false
		for open := true; open; {
			select {
			case _, open = <-closing:
			case <-time.After(witnessEvery):
			}
			if l.seen.Load().size <= l.witnesses.cosigned.Load() {
				continue
			}
			err := l.witness(context.WithoutCancel(ctx))
			if err != nil && !failing {
				slog.Warn("the latest entries are not witnessed", "log", l.name, "error", err)
			}
			failing = err != nil
		}
	}()
	return nil
}

// close sends the last checkpoint, which for a single command is the only one that covers its writes.
func (ws *witnesses) close() {
	if ws != nil && ws.stop != nil {
		ws.stop()
	}
}

// checkWitnesses reports a contradiction. An audit always runs, so silent witnesses are only a warning.
func (a *audit) checkWitnesses() error {
	l := a.ledger
	if l.witnesses == nil || l.witnesses.objection() != nil { // reading the head reported that
		return nil
	}
	if err := l.witness(a.ctx); errors.Is(err, fault.Unavailable) {
		slog.Warn("the audit cannot rule out a restore of head and database together", "log", l.name, "error", err)
	}
	return l.witnesses.objection()
}
