package inspect

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"time"

	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/records"
)

// checksum marks a record whose content does not have its stored hash, unless a declared migration explains that.
func (r *Report) checksum(content records.Field, stored []byte, class string, written time.Time) mark {
	if len(stored) == 0 || content.Key == "" {
		return 0
	}
	r.have.hashes++
	// Stores write "sha256:..." and, from PostgreSQL, "\x...".
	stored = stored[bytes.LastIndexAny(stored, ":x")+1:]
	text := content.Bytes()
	if sum := sha256.Sum256(text); spells(stored, sum[:]) {
		return 0
	}
	// Saving a table can put a space after each separator, and change the line ends inside cells.
	if content.Kind == records.Cell {
		if sum := sha256.Sum256(bytes.ReplaceAll(bytes.TrimPrefix(text, []byte(" ")), []byte("\r\n"), []byte("\n"))); spells(stored, sum[:]) {
			return 0
		}
	}
	for _, m := range r.options.Policy.Rehashes {
		if m.Covers(class, written) && (m.Algorithm == "" || spells(stored, digest(m.Algorithm, text))) {
			r.Rehashed++
			return 0
		}
	}
	r.have.corrupt++
	return corrupt
}

func spells(stored, sum []byte) bool {
	var buffer [2 * sha512.Size]byte
	want := hex.AppendEncode(buffer[:0], sum)
	return bytes.Equal(stored, want) || bytes.EqualFold(stored, want)
}

func digest(algorithm policy.Algorithm, text []byte) []byte {
	switch algorithm {
	case "md5":
		sum := md5.Sum(text)
		return sum[:]
	case "sha1":
		sum := sha1.Sum(text)
		return sum[:]
	case "sha512":
		sum := sha512.Sum512(text)
		return sum[:]
	}
	sum := sha3.Sum256(text)
	return sum[:]
}
