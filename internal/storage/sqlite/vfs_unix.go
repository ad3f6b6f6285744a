//go:build !windows

package sqlite

const locklessVFS = "unix-none"
