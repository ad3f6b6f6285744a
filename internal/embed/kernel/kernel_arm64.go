//go:build !purego

package kernel

const accelerated = true // Every arm64 processor has NEON.

//go:noescape
func tile(dst, a, src *float32, start *[tileRows]float32, cols, rowStep, colStep int)
