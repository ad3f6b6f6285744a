package memory

import (
	"container/list"
	"sync"

	"github.com/memvouch/memvouch/internal/entry"
)

// Rough bytes that the caches may hold.
const (
	spaceBudget   = 96 << 20
	sessionBudget = 16 << 20
)

// A cache keeps the most recently used values within a budget. Values larger than the whole budget
// are costly to load again, so the last few of those are kept beside it.
type cache[T any] struct {
	mu     sync.Mutex
	budget int
	weight int
	small  list.List
	large  list.List
	byID   map[entry.ID]*list.Element
}

const largeKept = 4

type cached[T any] struct {
	id     entry.ID
	value  T
	weight int
}

func newCache[T any](budget int) *cache[T] {
	return &cache[T]{budget: budget, byID: map[entry.ID]*list.Element{}}
}

func (c *cache[T]) get(id entry.ID) (value T, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if el := c.byID[id]; el != nil {
		return el.Value.(cached[T]).value, true
	}
	return value, false
}

// put stores a value as the most recently used.
func (c *cache[T]) put(id entry.ID, value T, weight int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(id)
	if item := (cached[T]{id, value, weight}); weight > c.budget/2 {
		c.byID[id] = c.large.PushFront(item)
	} else {
		c.byID[id] = c.small.PushFront(item)
		c.weight += weight
	}
	for c.weight > c.budget {
		c.remove(c.small.Back().Value.(cached[T]).id)
	}
	if c.large.Len() > largeKept {
		c.remove(c.large.Back().Value.(cached[T]).id)
	}
}

func (c *cache[T]) drop(id entry.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(id)
}

func (c *cache[T]) remove(id entry.ID) {
	el := c.byID[id]
	if el == nil {
		return
	}
	delete(c.byID, id)
	if weight := el.Value.(cached[T]).weight; weight > c.budget/2 {
		c.large.Remove(el)
	} else {
		c.small.Remove(el)
		c.weight -= weight
	}
}
