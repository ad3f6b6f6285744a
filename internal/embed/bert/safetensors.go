package bert

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"unsafe"
)

// tensors reads a safetensors file: a length, a JSON index of that length, then the values.
type tensors struct {
	index map[string]struct {
		Type    string   `json:"dtype"`
		Shape   []int    `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	values  []byte
	release func()
	err     error // the first failure of get
}

func openTensors(path string) (*tensors, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	damaged := errors.New("the weights are not a whole safetensors file")
	if info.Size() < 8 || info.Size() > math.MaxInt {
		return nil, damaged
	}
	data, release, err := mapFile(file, int(info.Size()))
	if err != nil {
		return nil, err
	}
	t := &tensors{release: release}
	n, rest := binary.LittleEndian.Uint64(data), data[8:]
	if n > uint64(len(rest)) || json.Unmarshal(rest[:n], &t.index) != nil {
		release()
		return nil, damaged
	}
	t.values = rest[n:]
	return t, nil
}

func (t *tensors) has(name string) bool { return t.index[name].Type != "" }

// get returns a float32 tensor of the given shape, or nil after setting t.err.
func (t *tensors) get(name string, shape ...int) []float32 {
	fail := func(format string, args ...any) []float32 {
		t.err = cmp.Or(t.err, fmt.Errorf("tensor %s %s", name, fmt.Sprintf(format, args...)))
		return nil
	}
	entry, count := t.index[name], int64(1)
	for _, n := range shape {
		count *= int64(n)
	}
	from, to := entry.Offsets[0], entry.Offsets[1]
	switch {
	case !t.has(name):
		return fail("is missing")
	case entry.Type != "F32":
		return fail("is %q, not F32", entry.Type)
	case !slices.Equal(entry.Shape, shape):
		return fail("has shape %v, not %v", entry.Shape, shape)
	case from < 0 || to < from || to > int64(len(t.values)) || to-from != 4*count:
		return fail("is cut short")
	}
	raw := t.values[from:to]
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" { // Little-endian, and content with any alignment.
		return unsafe.Slice((*float32)(unsafe.Pointer(&raw[0])), count)
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
	}
	return values
}
