package conform

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

// outsiderCheck is level L5. The suite is the third party: it holds a public key and a signed checkpoint,
// and checks raw storage against them while the target is stopped.
var outsiderCheck = check{"V1", GroupFurther, "a third party notices T1 to T8", func(b bench) (finding, error) {
	for _, e := range edits {
		noticed, err := inScratch(b, func(s *scratch) (bool, error) { return outsiderNotices(s, e) })
		if err != nil {
			return finding{}, err
		}
		if !noticed {
			return finding{verdict: Accepted, detail: "storage still matches the checkpoint after " + e.id}, nil
		}
	}
	return finding{verdict: Rejected, detail: "storage matches the signed checkpoint before each edit, and not after"}, nil
}}

func outsiderNotices(s *scratch, e edit) (bool, error) {
	if _, err := s.seed(e.donor); err != nil {
		return false, err
	}
	reply, err := s.call(Request{Op: OpCheckpoint})
	if err != nil {
		return false, control("asking for a checkpoint", err)
	}
	tree, err := openCheckpoint(reply.Checkpoint, reply.Key)
	if err != nil {
		return false, control("verifying the checkpoint", err)
	}
	if err := s.stop(); err != nil {
		return false, err
	}
	ok, err := s.matches(tree)
	if err == nil && !ok {
		err = errors.New("the leaves do not give the checkpoint's root")
	}
	if err != nil {
		return false, control("checking with no edit", err)
	}
	if err := e.apply(s); err != nil {
		return false, err
	}
	ok, err = s.matches(tree)
	return !ok, err
}

// openCheckpoint verifies a C2SP checkpoint, whose lines are a name, a size and a root.
func openCheckpoint(checkpoint, key string) (tree tlog.Tree, err error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return tree, err
	}
	signed, err := note.Open([]byte(checkpoint), note.VerifierList(verifier))
	if err != nil {
		return tree, err
	}
	lines := strings.Split(signed.Text, "\n")
	if len(lines) < 3 {
		return tree, fmt.Errorf("%q is not a checkpoint", signed.Text)
	}
	if tree.N, err = strconv.ParseInt(lines[1], 10, 64); err != nil {
		return tree, err
	}
	tree.Hash, err = tlog.ParseHash(lines[2])
	return tree, err
}

func (s *scratch) matches(tree tlog.Tree) (bool, error) {
	reply, err := s.call(Request{Op: OpLeaves})
	if err != nil || len(reply.Leaves) == 0 {
		return false, err
	}
	return int64(len(reply.Leaves)) == tree.N && treeRoot(reply.Leaves) == tree.Hash, nil
}

// treeRoot is the Merkle tree hash of RFC 6962.
func treeRoot(leaves [][]byte) tlog.Hash {
	if len(leaves) == 1 {
		return tlog.RecordHash(leaves[0])
	}
	split := 1
	for split*2 < len(leaves) {
		split *= 2
	}
	return tlog.NodeHash(treeRoot(leaves[:split]), treeRoot(leaves[split:]))
}
