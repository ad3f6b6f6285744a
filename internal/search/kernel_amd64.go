//go:build !purego

package search

import "golang.org/x/sys/cpu"

func hasKernel() bool { return cpu.X86.HasAVX2 }

//go:noescape
func dotRowsKernel(query, rows *int8, out *int32, stride, count int)
