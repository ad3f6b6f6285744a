package ledger

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/memvouch/memvouch/internal/anchor"
	"github.com/memvouch/memvouch/internal/fault"
)

var errUncommitted = fault.New(fault.Conflict, "this view holds entries that the head does not vouch for yet; try again in a new view")

// PublicKey returns the key that verifies checkpoints, in the form that note.NewVerifier takes.
func (l *Ledger) PublicKey() string {
	_, public, _ := l.keys.Signer(l.name) // Init chose a valid name, and the seed's length is checked
	return public
}

// Checkpoint returns the view's size and root as a C2SP signed note.
// If the store has witnesses, it bears a quorum of their cosignatures. ErrAhead then means that they have passed this view.
// Only what the head has reached is signed, since two signed histories would prove a fork.
func (v *View) Checkpoint() ([]byte, error) {
	if len(v.pending.rows) > 0 || v.beyondHead {
		return nil, errUncommitted
	}
	return v.cosign(v.state.head)
}

// Head returns the log's name, and the size and root of its committed entries, as a checkpoint spells them.
func (v *View) Head() (name string, size int64, root string) {
	return v.state.head.Name, v.state.head.Size, base64.StdEncoding.EncodeToString(v.state.head.Root[:])
}

func (l *Ledger) sign(head anchor.Head) ([]byte, error) {
	signer, _, err := l.keys.Signer(head.Name)
	if err != nil {
		return nil, err
	}
	text := fmt.Sprintf("%s\n%d\n%s\n", head.Name, head.Size, base64.StdEncoding.EncodeToString(head.Root[:]))
	return note.Sign(&note.Note{Text: text}, signer)
}

// Prove returns the proof that the entry at pos is in the view's checkpoint.
func (v *View) Prove(pos int64) (tlog.RecordProof, error) {
	if len(v.pending.rows) > 0 {
		return nil, errUncommitted
	}
	if err := v.checkPos(pos); err != nil {
		return nil, err
	}
	return tlog.ProveRecord(v.state.size, pos, v.hashes())
}

// SignedView is View with the view's checkpoint. It starts again if the witnesses have already passed the view.
func (l *Ledger) SignedView(ctx context.Context, fn func(v *View, checkpoint []byte) error) (err error) {
	for range witnessRounds {
		overtaken := false
		err = l.View(ctx, func(v *View) error {
			checkpoint, err := v.Checkpoint()
			if overtaken = errors.Is(err, ErrAhead); err != nil {
				return err
			}
			return fn(v, checkpoint)
		})
		if !overtaken {
			break
		}
	}
	return err
}
