package ledger

import (
	"crypto/sha256"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/storage"
)

// The tree is stored in blocks, each written once: 16 leaf hashes, then the root of every subtree that the block
// completes, smallest first. Keeping the leaf hashes means that a damaged entry spoils no proof but its own.
const (
	blockLevel = 4
	blockSize  = 1 << blockLevel
)

// edge is the part of the tree that an append needs.
type edge struct {
	size   int64
	peaks  []entry.Hash // roots of the largest complete subtrees over whole blocks, left to right
	leaves []entry.Hash // of the unfinished block
}

func nodeHash(left, right entry.Hash) entry.Hash {
	return entry.Hash(tlog.NodeHash(tlog.Hash(left), tlog.Hash(right)))
}

// subtree returns the RFC 6962 root over one or more leaf hashes.
func subtree(leaves []entry.Hash) entry.Hash {
	if len(leaves) == 1 {
		return leaves[0]
	}
	half := 1 << (bits.Len(uint(len(leaves)-1)) - 1)
	return nodeHash(subtree(leaves[:half]), subtree(leaves[half:]))
}

// add appends a leaf, and returns the block that it completes, if any.
func (e *edge) add(leaf entry.Hash) (block storage.Page, complete bool) {
	e.leaves = append(e.leaves, leaf)
	if e.size++; len(e.leaves) < blockSize {
		return block, false
	}
	merges := bits.TrailingZeros64(uint64(e.size / blockSize))
	peak := subtree(e.leaves)
	data := appendHashes(make([]byte, 0, (blockSize+1+merges)*hashSize), e.leaves...)
	data = appendHashes(data, peak)
	for range merges {
		last := len(e.peaks) - 1
		peak, e.peaks = nodeHash(e.peaks[last], peak), e.peaks[:last]
		data = appendHashes(data, peak)
	}
	e.peaks, e.leaves = append(e.peaks, peak), e.leaves[:0]
	return storage.Page{ID: e.size/blockSize - 1, Data: data}, true
}

func (e *edge) root() entry.Hash {
	parts := slices.Clip(e.peaks)
	if len(e.leaves) > 0 {
		parts = append(parts, subtree(e.leaves))
	}
	if len(parts) == 0 {
		return sha256.Sum256(nil)
	}
	root := parts[len(parts)-1]
	for _, left := range slices.Backward(parts[:len(parts)-1]) {
		root = nodeHash(left, root)
	}
	return root
}

// tree reads stored hashes, and returns only those that it has checked all the way up to the sealed edge.
// It remembers the last path, so reading in order costs little.
type tree struct {
	*edge
	db    storage.Snapshot
	known [64]struct {
		parent   int64
		children []entry.Hash
	}
}

// hash returns the root of the nth subtree of 2^level leaves, which must be complete.
func (t *tree) hash(level int, n int64) (entry.Hash, error) {
	if level < blockLevel {
		first := n << level
		leaves, err := t.blockLeaves(first / blockSize)
		if err != nil {
			return entry.Hash{}, err
		}
		return subtree(leaves[first%blockSize:][:1<<level]), nil
	}
	if count := t.size >> level; n == count-1 && count%2 == 1 {
		return t.peaks[bits.OnesCount64(uint64(count))-1], nil
	}
	pair, err := t.children(level, level+1, n/2, func() ([]entry.Hash, error) {
		left, err := t.stored((n&^1+1)<<(level-blockLevel)-1, blockSize+level-blockLevel, 1)
		if err != nil {
			return nil, err
		}
		right, err := t.stored((n|1+1)<<(level-blockLevel)-1, blockSize+level-blockLevel, 1)
		return append(left, right...), err
	})
	if err != nil {
		return entry.Hash{}, err
	}
	return pair[n%2], nil
}

func (t *tree) blockLeaves(block int64) ([]entry.Hash, error) {
	if block == t.size/blockSize {
		return t.leaves, nil
	}
	return t.children(0, blockLevel, block, func() ([]entry.Hash, error) { return t.stored(block, 0, blockSize) })
}

// children returns the hashes at level that lie under a parent, once they are seen to make it.
func (t *tree) children(level, parentLevel int, parent int64, read func() ([]entry.Hash, error)) ([]entry.Hash, error) {
	known := &t.known[level]
	if known.children != nil && known.parent == parent {
		return known.children, nil
	}
	want, err := t.hash(parentLevel, parent)
	if err != nil {
		return nil, err
	}
	children, err := read()
	if err != nil {
		return nil, err
	}
	if subtree(children) != want {
		return nil, damaged(partTree, "the tree's hashes over entries %d to %d were altered", parent<<parentLevel, (parent+1)<<parentLevel-1)
	}
	known.parent, known.children = parent, children
	return children, nil
}

func (t *tree) stored(block int64, offset, count int) ([]entry.Hash, error) {
	pages, _, err := t.db.Pages(storage.Tree, block, block)
	if err != nil {
		return nil, explain(err)
	}
	if len(pages) != 1 || len(pages[0].Data) < (offset+count)*hashSize {
		return nil, damaged(partTree, "block %d of the tree is missing or cut short", block)
	}
	return parseHashes(pages[0].Data[offset*hashSize:][:count*hashSize]), nil
}

// ReadHashes implements tlog.HashReader.
func (t *tree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		h, err := t.hash(tlog.SplitStoredHashIndex(index))
		if err != nil {
			return nil, err
		}
		hashes[i] = tlog.Hash(h)
	}
	return hashes, nil
}

// rootAt returns the root that the tree had at an earlier size.
func (t *tree) rootAt(size int64) (entry.Hash, error) {
	if size == 0 {
		return new(edge).root(), nil
	}
	root, err := tlog.TreeHash(size, t)
	return entry.Hash(root), err
}
