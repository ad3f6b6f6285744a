//go:build !linux && !darwin

package doctor

func volume(string) (free uint64, remote, known bool) { return 0, false, false }

func sameDevice(_, _ string) bool { return false }
