package anchor

import (
	"encoding/binary"
	"encoding/json"
	"math"

	"github.com/memvouch/memvouch/internal/fault"
)

// A rotation changes the key file twice. The first step adds a secret and makes it current. The second retires
// the older ones, which then open backups and old rows but no longer vouch for a live database.

// NextKeys returns the key file after the next step.
func (d *Dir) NextKeys() ([]byte, error) {
	f, err := d.readKeyFile()
	switch {
	case err != nil:
		return nil, err
	case f.rotating():
		f.Retired = f.Current - 1
	case f.Current == math.MaxUint16:
		return nil, fault.New(fault.TooLarge, "the store has used every key id; export it, and import it into a new store")
	default:
		f.Current++
		f.Secrets[f.Current] = newSecret()
	}
	data, err := json.MarshalIndent(f, "", "  ")
	return append(data, '\n'), err
}

// StepKeys takes the next step in the directory's own key file. The caller holds the lock.
func (d *Dir) StepKeys() error {
	data, err := d.NextKeys()
	if err != nil {
		return err
	}
	return install(d.file("keys"), data)
}

func (f keyFile) rotating() bool { return f.Retired+1 < f.Current }

// Reload reads the secrets again. What is retired stays as it was, since open snapshots may be older than the change.
func (k *Keys) Reload() error {
	if k.read == nil {
		return nil
	}
	k.reloading.Lock()
	defer k.reloading.Unlock()
	f, err := k.read()
	if err != nil {
		return err
	}
	fresh, err := f.derive()
	if err == nil && f.Current >= k.Current() {
		k.ring.Store(fresh.ring.Load())
	}
	return err
}

// Current returns the id of the secret used for writing.
func (k *Keys) Current() uint16 { return k.ring.Load().current }

// Rotating reports whether a rotation has taken its first step and not its second.
func (k *Keys) Rotating() bool { return k.ring.Load().rotating }

// Retired reports whether a secret was retired when the keys were first read.
func (k *Keys) Retired(id uint16) bool { return id <= k.retired }

// KeyID returns the id of the secret that made a MAC or a ciphertext, and zero if b is too short for one.
func KeyID(b []byte) uint16 {
	if len(b) < idSize {
		return 0
	}
	return binary.BigEndian.Uint16(b)
}

// NoKeys vouch for nothing. They stand in for keys that are lost.
func NoKeys() *Keys {
	k := new(Keys)
	k.ring.Store(new(ring))
	return k
}
