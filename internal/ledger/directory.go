package ledger

import (
	"crypto/sha256"
	"math/bits"
	"sync"

	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/storage"
)

// The directory is a hash trie over the SHA-256 of each stream, four bits a level. The root is page 1, and the
// children of page n are 16n to 16n+15. A page is a bucket of tips until it overflows, and then a branch of hashes.
const (
	rootPage    = 1
	fanOut      = 16
	maxDepth    = 15 // page numbers fit in 63 bits, and a bucket this deep just grows
	bucketTips  = 32
	recentTips  = 48 // kept in the seal, so that most commits write no page
	cachedPages = 8192

	bucketPage = 0
	branchPage = 1
)

type page struct {
	tips     tipList
	children []entry.Hash // nil in a bucket; zero where a branch has no child
}

func (p *page) encode() []byte {
	if p.children != nil {
		return appendHashes([]byte{branchPage}, p.children...)
	}
	return p.tips.append(append(make([]byte, 0, 1+tipSize*len(p.tips)), bucketPage))
}

// parsePage accepts only the page that has the given hash, which this package therefore wrote.
func parsePage(data []byte, hash entry.Hash) (*page, bool) {
	if len(data) == 0 || sha256.Sum256(data) != hash {
		return nil, false
	}
	if data[0] == branchPage {
		return &page{children: parseHashes(data[1:])}, true
	}
	tips, ok := parseTips(data[1:])
	return &page{tips: tips}, ok
}

func depthOf(id int64) int { return (bits.Len64(uint64(id)) - 1) / 4 }

// childFor returns which child of page id leads to s.
func childFor(s entry.Stream, id int64) int64 {
	path, depth := sha256.Sum256(s[:]), depthOf(id)
	return int64(path[depth/2] >> (4 - depth%2*4) & 0xf)
}

// pageCache holds verified pages. One is used only while its parent still names its hash, so it is never stale.
type pageCache struct {
	mu    sync.Mutex
	pages map[int64]cachedPage
}

type cachedPage struct {
	hash entry.Hash
	*page
}

func (c *pageCache) get(id int64, hash entry.Hash) *page {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.pages[id]; cached.hash == hash {
		return cached.page
	}
	return nil
}

func (c *pageCache) put(id int64, hash entry.Hash, p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pages == nil || len(c.pages) >= cachedPages {
		c.pages = map[int64]cachedPage{}
	}
	c.pages[id] = cachedPage{hash, p}
}

func (v *View) page(id int64, hash entry.Hash) (*page, error) {
	if hash == (entry.Hash{}) {
		return new(page), nil
	}
	if p := v.ledger.pages.get(id, hash); p != nil {
		return p, nil
	}
	stored, err := v.storedPage(id)
	if err != nil {
		return nil, err
	}
	if p, ok := parsePage(stored, hash); ok {
		v.ledger.pages.put(id, hash, p)
		return p, nil
	}
	return nil, damaged(partDirectory, "page %d of the directory is missing or altered", id)
}

// Tip returns the last entry of a stream. The zero Tip is proof that the stream is empty.
func (v *View) Tip(s entry.Stream) (Tip, error) {
	if tip, ok := v.pending.tips[s]; ok {
		return tip, nil
	}
	if tip, ok := v.state.recent.find(s); ok {
		return tip, nil
	}
	for id, hash := int64(rootPage), v.state.directory; ; {
		p, err := v.page(id, hash)
		if err != nil {
			return Tip{}, err
		}
		if p.children == nil {
			tip, _ := p.tips.find(s)
			return tip, nil
		}
		child := childFor(s, id)
		id, hash = id*fanOut+child, p.children[child]
	}
}

// fold puts tips under a page, adds the pages that change to change, and returns the page's new hash.
func (v *View) fold(change *storage.Change, id int64, hash entry.Hash, tips tipList) (entry.Hash, error) {
	old, err := v.page(id, hash)
	if err != nil {
		return hash, err
	}
	p := &page{tips: old.tips.with(tips)}
	if old.children != nil || len(p.tips) > bucketTips && depthOf(id) < maxDepth {
		var groups [fanOut]tipList
		for _, tip := range p.tips {
			child := childFor(tip.stream, id)
			groups[child] = append(groups[child], tip)
		}
		p = &page{children: make([]entry.Hash, fanOut)}
		copy(p.children, old.children)
		for child, group := range groups {
			if len(group) == 0 {
				continue
			}
			if p.children[child], err = v.fold(change, id*fanOut+int64(child), p.children[child], group); err != nil {
				return hash, err
			}
		}
	}
	data := p.encode()
	hash = sha256.Sum256(data)
	change.Directory = append(change.Directory, storage.Page{ID: id, Data: data})
	v.ledger.pages.put(id, hash, p)
	return hash, nil
}
