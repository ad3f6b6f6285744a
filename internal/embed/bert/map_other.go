//go:build !unix

package bert

import (
	"io"
	"os"
)

func mapFile(file *os.File, size int) (data []byte, release func(), err error) {
	data = make([]byte, size)
	_, err = io.ReadFull(file, data)
	return data, func() {}, err
}
