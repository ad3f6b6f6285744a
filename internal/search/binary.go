package search

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/memvouch/memvouch/internal/fault"
)

// magic starts an encoded index. Change it with the layout, and whenever a text's terms change.
//
// Numbers are little-endian, and an array is its length in four bytes and then its items:
//
//	magic, slots (id, time), lengths, order, terms, steps, termEnd, stepsEnd, last, tables (dims, owners, scales, values)
const magic = "memvouch index 1\n"

// AppendBinary encodes the index without changing it. No term or vector of a removed memory is written.
func (x *Index) AppendBinary(out []byte) ([]byte, error) {
	if unused, _ := x.waste(); unused > 0 {
		x = x.compacted()
	}
	le := binary.LittleEndian
	words := x.words.merged()
	out = append(slices.Grow(out, x.Bytes()), magic...)
	out = le.AppendUint32(out, uint32(len(x.slots)))
	for _, info := range x.slots {
		out = le.AppendUint64(le.AppendUint32(out, info.id), uint64(info.time))
	}
	out = appendUint32s(appendUint32s(out, x.lengths), x.order)
	for _, data := range [][]byte{words.terms, words.steps} {
		if uint64(len(data)) > math.MaxUint32 {
			return nil, fault.New(fault.TooLarge, "the search index is too large to cache; split the space")
		}
		out = append(le.AppendUint32(out, uint32(len(data))), data...)
	}
	out = appendUint32s(appendUint32s(appendUint32s(out, words.termEnd), words.stepsEnd), words.last)
	out = le.AppendUint32(out, uint32(len(x.tables)))
	for _, t := range x.tables {
		out = appendUint32s(le.AppendUint32(out, uint32(t.dims)), t.owners)
		for _, scale := range t.scales {
			out = le.AppendUint32(out, math.Float32bits(scale))
		}
		out = append(out, recast[byte](t.values)...)
	}
	return out, nil
}

func appendUint32s(out []byte, values []uint32) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(len(values)))
	for _, v := range values {
		out = binary.LittleEndian.AppendUint32(out, v)
	}
	return out
}

// Load decodes an index into memory of its own. It checks the structure only: authenticating data is the caller's job.
func Load(data []byte) (*Index, error) {
	r, x := &reader{data: data}, New()
	if string(r.take(len(magic), 1)) != magic || !x.loadSlots(r) || !x.words.packed.load(r) || !x.loadTables(r) ||
		r.short || len(r.data) > 0 {
		return nil, fault.New(fault.Invalid, "the cached search index is malformed or from another version; rebuild it from the log")
	}
	return x, nil
}

func (x *Index) loadSlots(r *reader) bool {
	const size = 12
	raw := r.take(int(r.uint32()), size)
	x.slots = make([]slotInfo, len(raw)/size, len(raw)/size*17/16)
	for i := range x.slots {
		x.slots[i].id = binary.LittleEndian.Uint32(raw[i*size:])
		x.slots[i].time = int64(binary.LittleEndian.Uint64(raw[i*size+4:]))
	}
	x.lengths, x.order = r.uint32s(), r.uint32s()
	if len(x.lengths) != len(x.slots) || len(x.order) != max(len(x.slots)-1, 0) || len(x.lengths) > 0 && x.lengths[0] != vacant {
		return false
	}
	for at, slot := range x.order {
		if uint64(slot) >= uint64(len(x.slots)) || x.lengths[slot] == vacant || at > 0 && x.slots[x.order[at-1]].id >= x.slots[slot].id {
			return false
		}
		x.total += uint64(x.lengths[slot])
		x.link(at)
	}
	return true
}

func (p *packed) load(r *reader) bool {
	p.terms = slices.Clone(r.take(int(r.uint32()), 1))
	p.steps = slices.Clone(r.take(int(r.uint32()), 1))
	p.termEnd, p.stepsEnd, p.last = r.uint32s(), r.uint32s(), r.uint32s()
	divides := func(ends []uint32, data []byte) bool {
		return len(ends) == len(p.last) && slices.IsSorted(ends) && (len(ends) == 0 || int(ends[len(ends)-1]) == len(data))
	}
	return divides(p.termEnd, p.terms) && divides(p.stepsEnd, p.steps)
}

func (x *Index) loadTables(r *reader) bool {
	for range r.uint32() {
		t := &table{dims: int(r.uint32())}
		if t.dims <= 0 || t.dims > MaxDims || x.table(t.dims) != nil {
			return false
		}
		t.owners = r.uint32s()
		t.scales = make([]float32, len(t.owners))
		for row, slot := range t.owners {
			t.scales[row] = math.Float32frombits(r.uint32())
			if slot == 0 || uint64(slot) >= uint64(len(x.slots)) || !validScale(t.scales[row]) {
				return false
			}
			if info := &x.slots[slot]; info.dims == 0 {
				info.dims, info.row = uint32(t.dims), uint32(row)
			} else if row == 0 || t.owners[row-1] != slot {
				return false
			}
		}
		t.values = recast[int8](slices.Clone(r.take(len(t.owners), t.stride())))
		x.tables = append(x.tables, t)
	}
	return true
}

// reader gives zeros once its data has run short.
type reader struct {
	data  []byte
	short bool
}

func (r *reader) take(count, size int) []byte {
	if count < 0 || count > len(r.data)/size {
		r.data, r.short = nil, true
		return nil
	}
	taken := r.data[:count*size]
	r.data = r.data[count*size:]
	return taken
}

func (r *reader) uint32() uint32 {
	if raw := r.take(4, 1); raw != nil {
		return binary.LittleEndian.Uint32(raw)
	}
	return 0
}

func (r *reader) uint32s() []uint32 {
	raw := r.take(int(r.uint32()), 4)
	values := make([]uint32, len(raw)/4)
	for i := range values {
		values[i] = binary.LittleEndian.Uint32(raw[4*i:])
	}
	return values
}
