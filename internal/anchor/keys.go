package anchor

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"sync"
	"sync/atomic"

	"golang.org/x/mod/sumdb/note"

	"github.com/memvouch/memvouch/internal/entry"
)

// Purpose selects one of the keys derived from a secret.
type Purpose int

// Tag and Seal are for MACs, Body and Cache for encryption.
const (
	Tag Purpose = iota
	Seal
	Body
	Cache
)

var labels = [...]string{Tag: "memvouch tag", Seal: "memvouch seal", Body: "memvouch body", Cache: "memvouch cache"}

const (
	idSize = 2
	// MACSize is the length of a key id and a truncated HMAC.
	MACSize = idSize + 16
)

// Keys are one store's keys. What they make starts with the id of the secret used, so that secrets can rotate.
// They are safe for concurrent use.
type Keys struct {
	Encrypted bool // whether the store encrypts bodies

	naming  *macKey
	signing []byte
	retired uint16
	ring    atomic.Pointer[ring]

	reloading sync.Mutex
	read      func() (keyFile, error)
}

// ring is the part of the keys that a rotation changes.
type ring struct {
	current  uint16
	rotating bool
	derived  map[uint16]*[len(labels)]derivedKey
}

type derivedKey struct {
	mac  *macKey
	aead cipher.AEAD
}

func (f keyFile) derive() (*Keys, error) {
	k := &Keys{Encrypted: f.Encrypt, naming: newMACKey(f.Naming), signing: f.Signing, retired: f.Retired}
	r := &ring{current: f.Current, rotating: f.rotating(), derived: map[uint16]*[len(labels)]derivedKey{}}
	k.ring.Store(r)
	for id, secret := range f.Secrets {
		set := new([len(labels)]derivedKey)
		r.derived[id] = set
		for p, label := range labels {
			key, err := hkdf.Expand(sha256.New, secret, label, secretSize)
			if err != nil {
				return nil, err
			}
			if Purpose(p) < Body {
				set[p].mac = newMACKey(key)
			} else if set[p].aead, err = newAEAD(key); err != nil {
				return nil, err
			}
		}
	}
	return k, nil
}

func newAEAD(key []byte) (cipher.AEAD, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// Opaque names data under the key that never rotates.
func (k *Keys) Opaque(purpose string, data []byte) entry.Hash { return k.naming.sum(purpose, data) }

// MAC authenticates data within a scope.
func (k *Keys) MAC(p Purpose, scope string, data []byte) []byte {
	r := k.ring.Load()
	sum := r.derived[r.current][p].mac.sum(scope, data)
	return append(binary.BigEndian.AppendUint16(make([]byte, 0, MACSize), r.current), sum[:MACSize-idSize]...)
}

// CheckMAC reports whether MAC returned mac, under any of the store's secrets.
func (k *Keys) CheckMAC(p Purpose, scope string, data, mac []byte) bool {
	key, ok := k.named(p, mac)
	if !ok {
		return false
	}
	sum := key.mac.sum(scope, data)
	return hmac.Equal(mac[idSize:], sum[:MACSize-idSize])
}

// Encrypt binds the ciphertext to context.
func (k *Keys) Encrypt(p Purpose, plaintext, context []byte) []byte {
	r := k.ring.Load()
	aead := r.derived[r.current][p].aead
	out := binary.BigEndian.AppendUint16(make([]byte, 0, idSize+len(plaintext)+aead.Overhead()), r.current)
	return aead.Seal(out, nil, plaintext, context)
}

// Decrypt undoes Encrypt.
func (k *Keys) Decrypt(p Purpose, ciphertext, context []byte) (plaintext []byte, ok bool) {
	key, ok := k.named(p, ciphertext)
	if !ok {
		return nil, false
	}
	plaintext, err := key.aead.Open(nil, nil, ciphertext[idSize:], context)
	return plaintext, err == nil
}

// named returns the key whose id starts b.
func (k *Keys) named(p Purpose, b []byte) (derivedKey, bool) {
	if len(b) >= idSize {
		if set := k.ring.Load().derived[binary.BigEndian.Uint16(b)]; set != nil {
			return set[p], true
		}
	}
	return derivedKey{}, false
}

// Signer returns the Ed25519 key that signs checkpoints of the named log, and its verifier key.
func (k *Keys) Signer(name string) (note.Signer, string, error) {
	private, public, err := note.GenerateKey(bytes.NewReader(k.signing), name)
	if err != nil {
		return nil, "", err
	}
	signer, err := note.NewSigner(private)
	return signer, public, err
}

// macKey pools keyed states, since keying costs as much as hashing a short message.
type macKey struct{ pool sync.Pool }

type macState struct {
	hash.Hash
	scratch []byte
}

func newMACKey(key []byte) *macKey {
	return &macKey{sync.Pool{New: func() any { return &macState{Hash: hmac.New(sha256.New, key)} }}}
}

// sum is the HMAC of the scope's length, the scope and the data.
func (m *macKey) sum(scope string, data []byte) entry.Hash {
	s := m.pool.Get().(*macState)
	defer m.pool.Put(s)
	s.Reset()
	s.scratch = append(append(binary.AppendUvarint(s.scratch[:0], uint64(len(scope))), scope...), data...)
	_, _ = s.Write(s.scratch) // never fails
	s.scratch = s.Sum(s.scratch[:0])
	return entry.Hash(s.scratch)
}
