package search

// kernelStep is the number of values that the kernels take at a time. Rows are padded to a multiple of it.
const kernelStep = 64

// dotRows sets out[i] to the product of query and row i. No value may be -128.
func dotRows(query, rows []int8, out []int32) {
	if !hasKernel() || len(out) == 0 {
		dotRowsGo(query, rows, out)
		return
	}
	_ = rows[len(out)*len(query)-1]
	dotRowsKernel(&query[0], &rows[0], &out[0], len(query), len(out))
}

func dotRowsGo(query, rows []int8, out []int32) {
	for i := range out {
		out[i] = dot(query, rows[i*len(query):])
	}
}

func dot(a, b []int8) int32 {
	var sum int32
	b = b[:len(a)]
	for i, c := range a {
		sum += int32(c) * int32(b[i])
	}
	return sum
}
