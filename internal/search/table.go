package search

import (
	"math"
	"runtime"
	"sync"
	"sync/atomic"
)

// table holds vectors of one size in rows, padded with zeros for the kernels. A memory's rows are adjacent.
type table struct {
	dims   int
	values []int8
	scales []float32
	owners []uint32 // by row: the slot, or 0 once dropped
	unused int
}

func (t *table) stride() int { return (t.dims + kernelStep - 1) / kernelStep * kernelStep }

func (x *Index) table(dims int) *table {
	for _, t := range x.tables {
		if t.dims == dims {
			return t
		}
	}
	return nil
}

// SetVectors replaces a memory's vectors, one for each chunk of its text. Those of another size than the first are ignored,
// and so is an id that the index does not hold.
func (x *Index) SetVectors(id uint32, vectors []Vector) {
	at, ok := x.position(id)
	if !ok {
		return
	}
	x.dropVectors(x.order[at])
	x.putVectors(x.order[at], vectors)
	x.reclaim()
}

func (x *Index) putVectors(slot uint32, vectors []Vector) {
	if len(vectors) == 0 || len(vectors[0].Values) == 0 || len(vectors[0].Values) > MaxDims {
		return
	}
	t := x.table(len(vectors[0].Values))
	if t == nil {
		t = &table{dims: len(vectors[0].Values)}
		x.tables = append(x.tables, t)
	}
	x.slots[slot].dims, x.slots[slot].row = uint32(t.dims), uint32(len(t.owners))
	for _, v := range vectors {
		if len(v.Values) != t.dims {
			continue
		}
		start := len(t.values)
		t.values = append(t.values, make([]int8, t.stride())...)
		row := t.values[start:][:len(v.Values)]
		for i, c := range v.Values {
			row[i] = max(c, -math.MaxInt8) // the kernels negate values
		}
		if !validScale(v.Scale) {
			v.Scale = 0
		}
		t.scales, t.owners = append(t.scales, v.Scale), append(t.owners, slot)
	}
}

// rows returns the table and the range of rows that hold a slot's vectors.
func (x *Index) rows(slot uint32) (t *table, from, to int) {
	if t = x.table(int(x.slots[slot].dims)); t == nil {
		return nil, 0, 0
	}
	from = int(x.slots[slot].row)
	for to = from; to < len(t.owners) && t.owners[to] == slot; {
		to++
	}
	return t, from, to
}

func (x *Index) vectorsAt(slot uint32) []Vector {
	var vectors []Vector
	for t, row, end := x.rows(slot); row < end; row++ {
		vectors = append(vectors, Vector{t.scales[row], t.values[row*t.stride():][:t.dims]})
	}
	return vectors
}

func (x *Index) dropVectors(slot uint32) {
	for t, row, end := x.rows(slot); row < end; row++ {
		t.owners[row] = 0
		t.unused++
	}
	x.slots[slot].dims = 0
}

const (
	scanBlock      = 512     // rows in one call of the kernel, which cannot be preempted
	bytesPerWorker = 4 << 20 // less is not worth waking a core for
)

// scan sets best[slot] to the cosine of each memory's closest vector, and runs meanwhile beside the scan.
func (t *table) scan(query Vector, best []float32, meanwhile func()) {
	padded := make([]int8, t.stride())
	copy(padded, query.Values)
	var taken atomic.Int64
	work := func() {
		var dots [scanBlock]int32
		for {
			from := int(taken.Add(scanBlock)) - scanBlock
			if from >= len(t.owners) {
				return
			}
			for from, to := t.boundary(from), t.boundary(from+scanBlock); from < to; from += scanBlock {
				t.scanRows(padded, query.Scale, from, dots[:min(scanBlock, to-from)], best)
			}
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(t.values)/bytesPerWorker) - 1 {
		workers.Go(work)
	}
	meanwhile()
	work()
	workers.Wait()
}

// boundary moves a row forward to the start of a memory, so that no two workers write the same slot.
func (t *table) boundary(row int) int {
	for row > 0 && row < len(t.owners) && t.owners[row] != 0 && t.owners[row] == t.owners[row-1] {
		row++
	}
	return min(row, len(t.owners))
}

func (t *table) scanRows(query []int8, scale float32, from int, dots []int32, best []float32) {
	dotRows(query, t.values[from*len(query):][:len(dots)*len(query)], dots)
	owners, scales := t.owners[from:][:len(dots)], t.scales[from:][:len(dots)]
	for i, d := range dots {
		if slot, cosine := owners[i], float32(d)*scales[i]*scale; slot != 0 && cosine > best[slot] {
			best[slot] = cosine
		}
	}
}
