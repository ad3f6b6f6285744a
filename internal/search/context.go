package search

import "time"

// contextGap is the longest pause, in microseconds, across which memories are neighbours.
const contextGap = uint64(30 * time.Minute / time.Microsecond)

// lent is how far a score moves towards that of a better memory one place away, and two.
var lent = [...]float32{0.5, 0.35}

// neighbours returns the slots written just before and just after slot, nearest first, and 0 where there is none.
func (x *Index) neighbours(slot uint32) (sides [2][len(lent)]uint32) {
	for side := range sides {
		at := &x.slots[slot]
		for distance := range lent {
			next := at.prev
			if side == 1 {
				next = at.next
			}
			other := &x.slots[next]
			if next == 0 || uint64(max(at.time, other.time)-min(at.time, other.time)) > contextGap {
				break
			}
			sides[side][distance], at = next, other
		}
	}
	return sides
}

// inContext lifts a score towards a better neighbour's and never past it, so context cannot displace the best match.
func (s *scores) inContext(slot uint32) float32 {
	own := s.own[slot]
	score := own
	for _, side := range s.index.neighbours(slot) {
		for distance, neighbour := range side {
			score = max(score, own+lent[distance]*(s.own[neighbour]-own))
		}
	}
	return min(score, 1) // rounding can take a cosine just past 1
}
