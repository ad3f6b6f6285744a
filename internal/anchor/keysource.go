package anchor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/memvouch/memvouch/internal/fault"
)

const (
	commandPrefix = "exec:"
	commandWait   = time.Minute
)

// WithKeys returns the directory with its keys read from source, which is a file or "exec:" and a shell command.
// Such keys are never written. An empty source means the directory's own.
func (d *Dir) WithKeys(source string) *Dir { return &Dir{path: d.path, source: source} }

// KeyPlace names where the keys come from. A command is not quoted, since it may hold a credential.
func (d *Dir) KeyPlace() string {
	switch {
	case d.source == "":
		return d.path
	case strings.HasPrefix(d.source, commandPrefix):
		return "the key command"
	}
	return d.source
}

func (d *Dir) keyBytes() ([]byte, error) {
	if d.source == "" {
		return os.ReadFile(d.file("keys"))
	}
	var data []byte
	var err error
	if command, ok := strings.CutPrefix(d.source, commandPrefix); ok {
		data, err = runKeyCommand(command)
	} else if data, err = os.ReadFile(d.source); errors.Is(err, fs.ErrNotExist) {
		err = fault.New(fault.Unavailable, "there is no key file %s; mount it, or for a new store make one with `memvouch key generate`", d.source)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

func runKeyCommand(command string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), commandWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "cmd", "/C", command)
	}
	cmd.Stderr, cmd.WaitDelay = os.Stderr, time.Second
	data, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return nil, fault.New(fault.Unavailable, "the key command failed (%v); run it by hand to see why", err)
	}
	return data, nil
}

// givenKeys is CreateKeys for keys that somebody else keeps.
func (d *Dir) givenKeys(encrypt bool) (*Keys, error) {
	keys, err := d.Keys()
	if err == nil && encrypt && !keys.Encrypted {
		return nil, fault.New(fault.Invalid, "the keys from %s are for a store without encryption; make them with `memvouch key generate --encrypt`", d.KeyPlace())
	}
	return keys, err
}

func newKeyFile() keyFile {
	return keyFile{Format: Format, Naming: newSecret(), Signing: newSecret(), Current: 1, Secrets: map[uint16][]byte{1: newSecret()}}
}

// GenerateKeys returns a new key file, for a secret manager to keep.
func GenerateKeys(encrypt bool) ([]byte, error) {
	f := newKeyFile()
	f.Encrypt = encrypt
	return json.Marshal(f)
}
