package conform_test

import (
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/ledger"
)

// signing adds the checkpoint operation to memvouch, whose public API has none.
func signing(t *testing.T) conform.Target {
	var config ledger.Config
	return withTwist(named(t, "memvouch"), func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (reply conform.Reply, err error) {
		if req.Op == conform.OpOpen {
			config = ledger.Config{Data: req.Data, Trust: req.Trust}
		}
		if req.Op != conform.OpCheckpoint {
			return sound(req)
		}
		log, err := ledger.Open(t.Context(), config)
		if err != nil {
			return reply, err
		}
		defer log.Close()
		err = log.View(t.Context(), func(v *ledger.View) error {
			signed, err := v.Checkpoint()
			reply.Checkpoint, reply.Key = string(signed), log.PublicKey()
			return err
		})
		return reply, err
	})
}

func TestAThirdPartyChecksStorageAgainstACheckpoint(t *testing.T) {
	opts := conform.Options{Cells: []string{"V1"}}
	expect(t, measure(t, signing(t), opts), conform.Rejected, "V1")

	wrongLeaves := answering(conform.Reply{Leaves: [][]byte{[]byte("leaf")}}, nil, conform.OpLeaves)
	expect(t, measure(t, withTwist(signing(t), wrongLeaves), opts), conform.NoVerdict, "V1")

	// Leaves that were copied before the edit say nothing about the records.
	var copied *conform.Reply
	stale := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		reply, err := sound(req)
		if req.Op != conform.OpLeaves {
			return reply, err
		}
		if copied == nil {
			copied = &reply
		}
		return *copied, err
	}
	expect(t, measure(t, withTwist(signing(t), stale), opts), conform.Accepted, "V1")
}
