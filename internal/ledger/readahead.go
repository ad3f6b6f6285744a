package ledger

import (
	"cmp"
	"slices"

	"github.com/memvouch/memvouch/internal/storage"
)

// Over a network a round trip costs more than many rows, so two walks fetch more than they need yet.
// A row fetched early is checked when it is used, like any other, and one that is never used can spoil nothing.

const (
	nearby    = 32  // a step this short suggests that the next will be too
	backAhead = 128 // headers fetched at once
)

func (v *View) remote() bool { return v.ledger.config.DB != "" }

// backReader reads a stream's entries from the newest to the oldest.
type backReader struct {
	*View
	bodies   bool
	previous int64
	window   []storage.Row
}

func (r *backReader) next(pos int64) (*Entry, error) {
	near := pos < r.previous && r.previous-pos <= nearby
	r.previous = pos
	if near && r.remote() && !r.bodies && pos < r.state.size && (len(r.window) == 0 || pos < r.window[0].Pos) {
		var err error
		if r.window, _, err = r.db.Entries(pos-backAhead+1, pos, false); err != nil {
			return nil, explain(err)
		}
	}
	i, found := slices.BinarySearchFunc(r.window, pos, func(row storage.Row, pos int64) int { return cmp.Compare(row.Pos, pos) })
	if !found || r.ctx.Err() != nil {
		return r.read(pos, r.bodies)
	}
	e := new(Entry)
	return e, r.open(e, &r.window[i], false)
}

// storedPage returns a page of the directory, unchecked, or nil. A peer that changed one page has often changed its siblings.
func (v *View) storedPage(id int64) ([]byte, error) {
	if data, ok := v.siblings[id]; ok {
		return data, nil
	}
	first, last := id, id
	if v.remote() && id != rootPage && v.ledger.pages.has(id) {
		first, last = id&^(fanOut-1), id|(fanOut-1)
	}
	pages, _, err := v.db.Pages(storage.Directory, first, last)
	if v.siblings == nil || len(v.siblings) >= cachedPages {
		v.siblings = map[int64][]byte{}
	}
	for _, p := range pages {
		v.siblings[p.ID] = p.Data
	}
	return v.siblings[id], explain(err)
}

func (c *pageCache) has(id int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, ok := c.pages[id]
	return ok
}
