//go:build purego || !(amd64 || arm64)

package kernel

const accelerated = false

func tile(_, _, _ *float32, _ *[tileRows]float32, _, _, _ int) {
	panic("kernel: no assembly in this build")
}
