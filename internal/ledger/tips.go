package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/memvouch/memvouch/internal/entry"
)

// tipSize is the length of stream(16) seq(6) pos(6) hash(32). Six bytes let a full seal fit in one SQLite page.
const tipSize = 60

type streamTip struct {
	stream entry.Stream
	Tip
}

// tipList is sorted by stream.
type tipList []streamTip

func byStream(a, b streamTip) int { return bytes.Compare(a.stream[:], b.stream[:]) }

func (list tipList) find(s entry.Stream) (Tip, bool) {
	if i, ok := slices.BinarySearchFunc(list, streamTip{stream: s}, byStream); ok {
		return list[i].Tip, true
	}
	return Tip{}, false
}

// with returns a new list in which the newer tips replace or join the old.
func (list tipList) with(newer tipList) tipList {
	merged := make(tipList, 0, len(list)+len(newer))
	for _, tip := range newer {
		i, found := slices.BinarySearchFunc(list, tip, byStream)
		merged = append(append(merged, list[:i]...), tip)
		if found {
			i++
		}
		list = list[i:]
	}
	return append(merged, list...)
}

func (list tipList) append(b []byte) []byte {
	for i := range list {
		tip := &list[i]
		b = append(b, tip.stream[:]...)
		b = appendUint48(appendUint48(b, tip.Seq), tip.Pos)
		b = append(b, tip.Hash[:]...)
	}
	return b
}

func parseTips(b []byte) (tipList, bool) {
	list := make(tipList, len(b)/tipSize)
	for i := range list {
		list[i] = streamTip{entry.Stream(b), Tip{uint48(b[16:]), uint48(b[22:]), entry.Hash(b[28:])}}
		b = b[tipSize:]
	}
	return list, len(b) == 0
}

func appendUint48(b []byte, v int64) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(b, uint16(v>>32)), uint32(v))
}

func uint48(b []byte) int64 {
	return int64(binary.BigEndian.Uint16(b))<<32 | int64(binary.BigEndian.Uint32(b[2:]))
}
