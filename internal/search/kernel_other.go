//go:build purego || !(amd64 || arm64)

package search

func hasKernel() bool { return false }

func dotRowsKernel(_, _ *int8, _ *int32, _, _ int) { panic("search: no kernel for this processor") }
