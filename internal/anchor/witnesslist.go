package anchor

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
)

// The first byte of a verifier key. A witness's plain Ed25519 key is taken as its cosigning key.
const (
	plainKey     = 1
	cosigningKey = 4
)

// ParseWitnesses reads lines of the forms "witness KEY URL" and "quorum N". The quorum is by default a majority.
func ParseWitnesses(text string) (list []*Witness, quorum int, _ error) {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), "\n")
	for n, line := range lines {
		var err error
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case words[0] == "witness" && len(words) == 3:
			var w *Witness
			w, err = newWitness(words[1], words[2], list)
			list = append(list, w)
		case words[0] == "quorum" && len(words) == 2 && quorum == 0:
			if quorum, err = strconv.Atoi(words[1]); err != nil || quorum < 1 {
				err = errors.New("the quorum is not a number from 1 up")
			}
		default:
			err = errors.New("it is neither a witness nor the one quorum")
		}
		if err != nil {
			return nil, 0, fault.New(fault.Invalid, "line %d of the list of witnesses: %w; write `witness KEY URL` for each, and `quorum N` once", n+1, err)
		}
	}
	if quorum == 0 {
		quorum = len(list)/2 + 1
	}
	if quorum > len(list) {
		return nil, 0, fault.New(fault.Invalid, "the list has %d witnesses, and the quorum is %d; add a line `witness KEY URL` for each", len(list), quorum)
	}
	return list, quorum, nil
}

func newWitness(key, prefix string, others []*Witness) (*Witness, error) {
	name, rest, _ := strings.Cut(key, "+")
	id, encoded, _ := strings.Cut(rest, "+")
	raw, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(raw) != 1+ed25519.PublicKeySize || raw[0] != plainKey && raw[0] != cosigningKey ||
		id != fmt.Sprintf("%08x", keyID(name, raw[0], raw[1:])) {
		return nil, errors.New("the key is not an Ed25519 verifier key, NAME+ID+BASE64")
	}
	w := &Witness{Name: name, key: raw[1:], url: strings.TrimSuffix(prefix, "/") + "/add-checkpoint"}
	for _, other := range others {
		if bytes.Equal(other.key, w.key) {
			return nil, errors.New("the key is listed twice")
		}
	}
	// A refusal is not signed, so anyone on the path could raise an alarm.
	u, err := url.Parse(prefix)
	if err != nil || u.Host == "" || u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()) {
		return nil, errors.New("the URL must be https, or http on loopback")
	}
	return w, nil
}

func keyID(name string, kind byte, public []byte) uint32 {
	sum := sha256.Sum256(append(append([]byte(name), '\n', kind), public...))
	return binary.BigEndian.Uint32(sum[:])
}
