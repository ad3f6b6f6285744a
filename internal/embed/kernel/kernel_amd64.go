//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

//go:noescape
func tile(dst, a, src *float32, start *[tileRows]float32, cols, rowStep, colStep int)

//go:noescape
func geluAVX2(panel *float32, rows int)

//go:noescape
func softmaxAVX2(half *float32, rows int, scale float32)

//go:noescape
func addNormAVX2(half, delta, gain, bias *float32, rows int, epsilon float32)

func gelu(panel []float32) {
	if !accelerated {
		geluGo(panel)
		return
	}
	geluAVX2(&panel[0], len(panel)/Lanes)
}

func softmax(panel []float32, scale float32) {
	if !accelerated {
		softmaxGo(panel, scale)
		return
	}
	softmaxAVX2(&panel[0], len(panel)/Lanes, scale)
	softmaxAVX2(&panel[Lanes/2], len(panel)/Lanes, scale)
}

func addNorm(x, delta, gain, bias []float32, epsilon float32) {
	if !accelerated {
		addNormGo(x, delta, gain, bias, epsilon)
		return
	}
	addNormAVX2(&x[0], &delta[0], &gain[0], &bias[0], len(gain), epsilon)
	addNormAVX2(&x[Lanes/2], &delta[Lanes/2], &gain[0], &bias[0], len(gain), epsilon)
}
