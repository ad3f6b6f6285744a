//go:build unix

package bert

import (
	"os"
	"syscall"
)

// mapFile maps a file, so that a short-lived process touches only the weights that it uses.
func mapFile(file *os.File, size int) (data []byte, release func(), err error) {
	data, err = syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_SHARED)
	return data, func() { _ = syscall.Munmap(data) }, err
}
