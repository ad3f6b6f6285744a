package memory

import (
	"bytes"
	"iter"
	"slices"
	"sort"
)

// keyOrder sorts a space's keyed memories. It is made when a list first asks, and catches up on each later one.
type keyOrder struct {
	sorted []int32
	seen   int // memories
}

// fewNewKeys is how many are cheaper to insert one by one than to sort again.
const fewNewKeys = 256

func (sp *space) keyOf(m int32) []byte {
	l := sp.followers.labels.byVersion[sp.memories[m].first-1]
	return l.data[:l.keyLen]
}

func (sp *space) sortedByKey() []int32 {
	order := &sp.followers.labels.order
	compare := func(a, b int32) int { return bytes.Compare(sp.keyOf(a), sp.keyOf(b)) }
	few := len(sp.memories)-order.seen <= fewNewKeys
	for m := int32(order.seen + 1); int(m) < len(sp.memories); m++ {
		if len(sp.keyOf(m)) == 0 {
			continue
		}
		at := len(order.sorted)
		if few {
			at, _ = slices.BinarySearchFunc(order.sorted, m, compare)
		}
		order.sorted = slices.Insert(order.sorted, at, m)
	}
	if !few {
		slices.SortFunc(order.sorted, compare)
	}
	order.seen = len(sp.memories) - 1
	return order.sorted
}

// byKey is byAge in the order of keys. Its cost does not grow with the keys that it leaves out.
func (l *lister) byKey(sp *space, from int) iter.Seq[int] {
	keys := sp.sortedByKey()
	// narrow keeps the keys from the first that passes test, or else those before it.
	narrow := func(later bool, test func(key []byte) bool) {
		if i := sort.Search(len(keys), func(i int) bool { return test(sp.keyOf(keys[i])) }); later {
			keys = keys[i:]
		} else {
			keys = keys[:i]
		}
	}
	startAt := func(start []byte, included bool) {
		narrow(!l.Newest, func(key []byte) bool {
			c := bytes.Compare(key, start)
			return c > 0 || c == 0 && included != l.Newest
		})
	}
	prefix := []byte(l.KeyPrefix)
	narrow(true, func(key []byte) bool { return bytes.Compare(key, prefix) >= 0 })
	narrow(false, func(key []byte) bool { return !bytes.HasPrefix(key, prefix) })
	if l.AfterKey != "" {
		startAt([]byte(l.AfterKey), false)
	}
	// If the cursor's memory has been erased its key is gone, and starting over skips nothing.
	if from > 0 && from < len(sp.memories) && len(sp.keyOf(int32(from))) > 0 {
		startAt(sp.keyOf(int32(from)), true)
	}
	all := slices.All(keys)
	if l.Newest {
		all = slices.Backward(keys)
	}
	return func(yield func(int) bool) {
		all(func(_ int, m int32) bool { return yield(int(m)) })
	}
}
