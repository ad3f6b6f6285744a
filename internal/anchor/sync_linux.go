package anchor

import (
	"os"
	"syscall"
)

// syncData leaves out the file's times, which would cost a journal commit.
func syncData(f *os.File) error { return syscall.Fdatasync(int(f.Fd())) }
