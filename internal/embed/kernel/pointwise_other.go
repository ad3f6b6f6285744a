//go:build purego || !amd64

package kernel

func gelu(panel []float32) { geluGo(panel) }

func softmax(panel []float32, scale float32) { softmaxGo(panel, scale) }

func addNorm(x, delta, gain, bias []float32, epsilon float32) {
	addNormGo(x, delta, gain, bias, epsilon)
}
