//go:build !purego

package search

// NEON is part of every arm64.
func hasKernel() bool { return true }

//go:noescape
func dotRowsKernel(query, rows *int8, out *int32, stride, count int)
