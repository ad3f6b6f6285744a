package kernel

import "math"

// GELU applies the Gaussian error linear unit to a panel.
func GELU(panel []float32) { gelu(panel) }

// Softmax replaces each lane of a panel with the softmax of scale times that lane.
func Softmax(panel []float32, scale float32) { softmax(panel, scale) }

// AddNorm adds the panel delta to the panel x, and applies layer normalisation to each lane of x.
func AddNorm(x, delta, gain, bias []float32, epsilon float32) {
	rows := len(gain)
	addNorm(x[:rows*Lanes], delta[:rows*Lanes], gain, bias[:rows], epsilon)
}

// exp is e to the x for x <= 0, to float32 precision: a power of two times a Taylor series.
func exp(x float32) float32 {
	if x < -60 { // Smaller results would breed denormal numbers, which are slow.
		x = -60
	}
	n := int32(x*math.Log2E - 0.5)
	r := x - float32(n)*math.Ln2
	series := 1 + r*(1+r*(1./2+r*(1./6+r*(1./24+r*(1./120+r*(1./720))))))
	return series * math.Float32frombits(uint32(n+127)<<23)
}

// geluGo takes the normal distribution's tail from Abramowitz and Stegun, formula 26.2.17.
func geluGo(panel []float32) {
	for i, x := range panel {
		size := math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
		t := 1 / (1 + 0.2316419*size)
		tail := exp(-0.5*x*x) * t * (0.127414796 + t*(-0.142248368+t*(0.7107068705+t*(-0.7265760135+t*0.5307027145))))
		panel[i] = 0.5*(x+size) - size*tail
	}
}

func softmaxGo(panel []float32, scale float32) {
	top := [Lanes]float32(panel)
	var sum [Lanes]float32
	for i, x := range panel {
		top[i%Lanes] = max(top[i%Lanes], x)
	}
	for i, x := range panel {
		panel[i] = exp((x - top[i%Lanes]) * scale)
		sum[i%Lanes] += panel[i]
	}
	for i := range panel {
		panel[i] /= sum[i%Lanes]
	}
}

func addNormGo(x, delta, gain, bias []float32, epsilon float32) {
	var mean, scale [Lanes]float32
	rows := float32(len(gain))
	for i := range x {
		x[i] += delta[i]
		mean[i%Lanes] += x[i]
	}
	for lane := range mean {
		mean[lane] /= rows
	}
	for i := range x {
		x[i] -= mean[i%Lanes]
		scale[i%Lanes] += x[i] * x[i]
	}
	for lane, squares := range scale {
		scale[lane] = float32(1 / math.Sqrt(float64(squares/rows+epsilon)))
	}
	for i := range x {
		x[i] = x[i]*scale[i%Lanes]*gain[i/Lanes] + bias[i/Lanes]
	}
}
