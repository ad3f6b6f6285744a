package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func random(seed, n int, spread float64) []float32 {
	rng := rand.New(rand.NewPCG(uint64(seed), uint64(n)))
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(rng.NormFloat64() * spread)
	}
	return values
}

// agree runs a kernel and its fallback on copies of input, and compares both with the definition.
func agree(t *testing.T, input []float32, kernel, fallback func([]float32), want func(row, lane int) float64) {
	t.Helper()
	const guard = 7
	for name, run := range map[string]func([]float32){"kernel": kernel, "fallback": fallback} {
		got := append(slices.Clone(input), guard)
		run(got[:len(input)])
		if got[len(input)] != guard {
			t.Fatalf("%s wrote past the panel", name)
		}
		for i, x := range got[:len(input)] {
			if w := want(i/Lanes, i%Lanes); !(math.Abs(float64(x)-w) <= 4e-6*(1+math.Abs(w))) {
				t.Fatalf("%s: value %d of %d is %g, want %g", name, i, len(input), x, w)
			}
		}
	}
}

func TestMulKernel(t *testing.T) {
	for _, rows := range []int{1, 5, 6, 7, 32, 48} {
		for _, cols := range []int{1, 3, 32, 385} {
			data, src := random(1, rows*cols+1, 0.05)[1:], random(2, cols*Lanes, 1)
			for _, a := range []Matrix{{data, rows, cols, cols, 1}, {data, rows, cols, 1, rows}} {
				for _, bias := range [][]float32{nil, random(3, rows, 1)} {
					agree(t, random(4, rows*Lanes, 1),
						func(dst []float32) { Mul(dst, a, src, bias) },
						func(dst []float32) { mulGo(dst, a, src, bias) },
						func(r, lane int) (sum float64) {
							if bias != nil {
								sum = float64(bias[r])
							}
							for c := range cols {
								sum += float64(data[r*a.RowStep+c*a.ColStep]) * float64(src[c*Lanes+lane])
							}
							return sum
						})
				}
			}
		}
	}
}

func TestGELUKernel(t *testing.T) {
	input := random(1, 200*Lanes, 3)
	copy(input, []float32{0, 1e-30, -1e-30, 200, -200, 1e9, -1e9})
	agree(t, input, GELU, geluGo, func(r, lane int) float64 {
		x := float64(input[r*Lanes+lane])
		return x / 2 * (1 + math.Erf(x/math.Sqrt2))
	})
}

func TestSoftmaxKernel(t *testing.T) {
	for _, rows := range []int{1, 2, 67} {
		for _, spread := range []float64{4, 1000} {
			input := random(1, rows*Lanes, spread)
			agree(t, input,
				func(p []float32) { Softmax(p, 0.25) },
				func(p []float32) { softmaxGo(p, 0.25) },
				func(r, lane int) float64 {
					var sum float64
					for other := range rows {
						sum += math.Exp(0.25 * (float64(input[other*Lanes+lane]) - float64(input[r*Lanes+lane])))
					}
					return 1 / sum
				})
		}
	}
}

func TestAddNormKernel(t *testing.T) {
	const rows, epsilon = 37, 0.01
	input, delta := random(1, rows*Lanes, 2), random(2, rows*Lanes, 1)
	gain, bias := random(3, rows, 1), random(4, rows, 1)
	agree(t, input,
		func(p []float32) { AddNorm(p, delta, gain, bias, epsilon) },
		func(p []float32) { addNormGo(p, delta, gain, bias, epsilon) },
		func(r, lane int) float64 {
			at := func(r int) float64 { return float64(input[r*Lanes+lane] + delta[r*Lanes+lane]) }
			var mean, square float64
			for i := range rows {
				mean += at(i) / rows
				square += at(i) * at(i) / rows
			}
			return (at(r)-mean)/math.Sqrt(square-mean*mean+epsilon)*float64(gain[r]) + float64(bias[r])
		})
}

func BenchmarkMul(b *testing.B) {
	const rows, cols = 1536, 384
	a := Matrix{random(1, rows*cols, 1), rows, cols, cols, 1}
	src, dst := random(2, cols*Lanes, 1), make([]float32, rows*Lanes)
	for name, mul := range map[string]func([]float32, Matrix, []float32, []float32){"kernel": Mul, "fallback": mulGo} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				mul(dst, a, src, nil)
			}
			b.ReportMetric(2*rows*cols*Lanes*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}
