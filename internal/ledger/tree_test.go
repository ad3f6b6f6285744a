package ledger

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/transparency-dev/merkle/compact"
	"github.com/transparency-dev/merkle/proof"
	"github.com/transparency-dev/merkle/rfc6962"
	"golang.org/x/mod/sumdb/note"
)

func TestTreeAgreesWithAnotherImplementation(t *testing.T) {
	l, hasher := newStore(t), rfc6962.DefaultHasher
	verifier, err := note.NewVerifier(l.PublicKey())
	must(t, err)
	reference := (&compact.RangeFactory{Hash: hasher.HashChildren}).NewEmptyRange(0)
	var leaves, roots [][]byte
	for _, size := range []int{0, 1, 2, 15, 16, 17, 32, 47, 48, 255, 256, 257, 700} {
		must(t, l.Commit(t.Context(), func(tx *Tx) error {
			for len(leaves) < size {
				e, err := tx.Append(draft(len(leaves), "text"))
				must(t, err)
				leaves = append(leaves, hasher.HashLeaf(e.Raw))
				must(t, reference.Append(hasher.HashLeaf(e.Raw), nil))
				root, err := reference.GetRootHash(nil)
				must(t, err)
				roots = append(roots, root)
			}
			return nil
		}))
		must(t, l.View(t.Context(), func(v *View) error {
			root := hasher.EmptyRoot()
			if size > 0 {
				root = roots[size-1]
			}
			signed, err := v.Checkpoint()
			must(t, err)
			checkpoint, err := note.Open(signed, note.VerifierList(verifier))
			must(t, err)
			if want := fmt.Sprintf("%s\n%d\n%s\n", l.Name(), size, base64.StdEncoding.EncodeToString(root)); checkpoint.Text != want {
				t.Fatalf("signed %q, want %q", checkpoint.Text, want)
			}
			for pos, leaf := range leaves {
				hashes, err := v.Prove(int64(pos))
				must(t, err)
				var path [][]byte
				for _, h := range hashes {
					path = append(path, h[:])
				}
				must(t, proof.VerifyInclusion(hasher, uint64(pos), uint64(size), leaf, path, root))
				if earlier, err := v.hashes().rootAt(int64(pos + 1)); err != nil || !slices.Equal(earlier[:], roots[pos]) {
					t.Fatalf("at size %d, the root of size %d is wrong: %v", size, pos+1, err)
				}
			}
			return nil
		}))
	}
	wantSound(t, l)
}
