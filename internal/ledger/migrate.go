package ledger

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/storage"
)

var errMoved = fault.New(fault.Unavailable, "the store was moved out of this database by `memvouch migrate`; name its new one with --db or MEMVOUCH_DB")

// Migrate moves a store to the database and the head that to names, with its log unchanged, and returns that head.
// Writers wait meanwhile. If it is interrupted, the store is still where it was or already moved, and it can be run again.
func Migrate(ctx context.Context, from, to Config) (anchor.Head, error) {
	if from.Head != "" && from.Head != to.Head {
		return anchor.Head{}, fault.New(fault.Invalid, "the head is already in PostgreSQL; move that schema with pg_dump, while every server is stopped")
	}
	l, err := attach(ctx, from)
	if err != nil {
		return anchor.Head{}, err
	}
	head, err := l.migrate(ctx, to)
	return head, errors.Join(explain(err), l.Close())
}

func (l *Ledger) migrate(ctx context.Context, to Config) (head anchor.Head, err error) {
	keeper, err := to.keeper(ctx)
	if err != nil {
		return head, err
	}
	defer closeKeeper(keeper)
	unlock, err := l.head.Lock(ctx, lockWait)
	if err != nil {
		return head, err
	}
	defer unlock()

	// A new seal of the same entries shows whether the destination is this very database under another address.
	v, w, err := l.beginWrite(ctx)
	if err != nil {
		return head, err
	}
	at := v.state.next()
	if err := l.publish(ctx, w, v.state.head, at, new(storage.Change)); err != nil {
		return head, err
	}
	shared, movesHead := keeper.(*anchor.Shared)
	if movesHead = movesHead && l.config.Head == ""; movesHead {
		if found, _, err := shared.Read(ctx); err == nil && found != at.head {
			return head, fault.New(fault.Conflict, "%s already has another head; name another schema", to.headPlace())
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return head, err
		}
	}
	if to.DB != l.config.DB || !movesHead {
		if err := l.moveData(ctx, at, to); err != nil {
			return head, err
		}
	}
	if movesHead {
		if err = l.DropCaches(); err == nil {
			err = anchor.NewDir(l.config.Trust).MoveTo(ctx, shared)
		}
		if err != nil {
			return head, fault.New(fault.Unavailable, "the data is in %s, but the head was not moved: %v; run `memvouch migrate --to-head` on that database", to.dbPlace(), err)
		}
	}
	return at.head, nil
}

func (l *Ledger) moveData(ctx context.Context, at *state, to Config) error {
	if err := to.makeDirs(); err != nil {
		return err
	}
	db, err := to.createDB(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = db.Close() }() // what was committed is durable
	if err := l.checkVacant(ctx, db, at, to); err != nil {
		return err
	}
	if err := l.mustVerify(ctx); err != nil {
		return err
	}
	source, err := l.db.Read(ctx)
	if err != nil {
		return err
	}
	err = db.Replace(ctx, source)
	if source.Close(); err == nil {
		err = errors.Join(db.Scrub(ctx, true), to.syncData())
	}
	if err == nil {
		err = l.beside(db, at.head).mustVerify(ctx)
	}
	if err != nil {
		return err
	}

	// One more write to the old database would leave the new one behind the head, so its seal is withdrawn.
	v, w, err := l.beginWrite(ctx)
	if err != nil {
		return err
	}
	defer w.Close()
	if !bytes.Equal(v.state.sealed, at.sealed) {
		return l.writtenUnlocked()
	}
	return w.Commit(&storage.Change{Seal: l.withdrawn(at.sealed)})
}

func (l *Ledger) mustVerify(ctx context.Context) error {
	report, err := l.Verify(ctx, nil)
	if err == nil && len(report.Problems) > 0 {
		return fault.New(fault.Integrity, "the store was not moved, since it does not verify: %w", alarm(&report.Problems[0]))
	}
	return err
}

// checkVacant accepts an empty database, or one that an earlier migration of this store left.
func (l *Ledger) checkVacant(ctx context.Context, db storage.DB, at *state, to Config) error {
	inUse := fault.New(fault.Conflict, "%s holds something other than this store; name an empty place", to.dbPlace())
	s, err := db.Read(ctx)
	if errors.Is(err, storage.ErrDamaged) {
		return inUse
	} else if err != nil {
		return err
	}
	defer s.Close()
	sealed, last, err := s.Seal()
	if bytes.Equal(sealed, at.sealed) {
		return fault.New(fault.Invalid, "the store is already in %s; name another database", to.dbPlace())
	}
	if _, ours := l.sealedBy(sealed); err != nil || !ours && !l.isWithdrawn(sealed) && (sealed != nil || last >= 0) {
		return inUse
	}
	return nil
}

// withdrawn is a seal with a MAC in front, so that an attacker cannot pass damage off as a move.
func (l *Ledger) withdrawn(sealed []byte) []byte {
	return append(l.keys.MAC(anchor.Seal, l.movedScope(), sealed), sealed...)
}

func (l *Ledger) isWithdrawn(sealed []byte) bool {
	return len(sealed) > anchor.MACSize && l.keys.CheckMAC(anchor.Seal, l.movedScope(), sealed[anchor.MACSize:], sealed[:anchor.MACSize])
}

func (l *Ledger) movedScope() string {
	first, _ := generation(l.name)
	return first + " moved"
}
