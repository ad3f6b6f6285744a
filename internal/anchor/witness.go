package anchor

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/mod/sumdb/tlog"
)

const (
	witnessWait = 10 * time.Second
	// A cosignature has no nonce, so a recorded answer can be played back for this long.
	cosignatureAge = 10 * time.Minute
	submitAttempts = 8
)

var (
	// ErrFork means that a witness has cosigned another history.
	ErrFork = errors.New("has cosigned another history of this log")
	// ErrUnknownLog means that a witness has not been given the log's name and key.
	ErrUnknownLog = errors.New("does not know this log")
)

// AheadError is the size of a larger checkpoint that a witness has already cosigned.
type AheadError int64

func (e AheadError) Error() string { return fmt.Sprintf("has cosigned %d entries", int64(e)) }

// Witness is a client of one c2sp.org/tlog-witness server. It is safe for concurrent use.
type Witness struct {
	Name string

	key  ed25519.PublicKey
	url  string
	size atomic.Int64 // what it last said it has
}

// Cosign submits a signed checkpoint of the given size, and returns the witness's signature line once it is verified.
// prove returns the proof that the checkpoint extends an older size. Any other error than this file's is an outage.
func (w *Witness) Cosign(ctx context.Context, checkpoint []byte, size int64, prove func(old int64) (tlog.TreeProof, error)) (string, error) {
	old := min(w.size.Load(), size)
	for range submitAttempts {
		request := fmt.Appendf(nil, "old %d\n", old)
		if 0 < old && old < size {
			proof, err := prove(old)
			if err != nil {
				return "", err
			}
			for _, hash := range proof {
				request = fmt.Appendf(request, "%s\n", hash)
			}
		}
		status, answer, err := w.post(ctx, append(append(request, '\n'), checkpoint...))
		if err != nil {
			return "", fmt.Errorf("gave no answer (%w)", err)
		}
		switch has, err := strconv.ParseUint(strings.TrimSuffix(answer, "\n"), 10, 63); {
		case status == http.StatusOK:
			w.size.Store(size)
			return w.cosignature(checkpoint, answer)
		case status == http.StatusNotFound, status == http.StatusForbidden:
			return "", ErrUnknownLog
		case status == http.StatusUnprocessableEntity:
			return "", ErrFork
		case status != http.StatusConflict || err != nil:
			return "", fmt.Errorf("answered with status %d", status)
		case int64(has) > size:
			return "", AheadError(has)
		case int64(has) == old && old == size:
			return "", ErrFork // how version 1.0.0 of the protocol reports the same size with another root
		default:
			old = int64(has)
		}
	}
	return "", errors.New("kept changing the size that it has")
}

func (w *Witness) post(ctx context.Context, body []byte) (status int, answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, witnessWait)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	request.Header["Idempotency-Key"] = nil // is not sent, and lets the transport repeat the request on a stale connection
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return 0, "", errors.Unwrap(err)
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	return response.StatusCode, string(text), errors.Join(err, response.Body.Close())
}

// cosignature finds the line in which the witness signs the checkpoint as c2sp.org/tlog-cosignature says: id(4) time(8) signature(64).
func (w *Witness) cosignature(checkpoint []byte, answer string) (string, error) {
	text, _, _ := bytes.Cut(checkpoint, []byte("\n\n"))
	prefix := "— " + w.Name + " "
	for line := range strings.Lines(answer) {
		encoded, named := strings.CutPrefix(line, prefix)
		b, err := base64.StdEncoding.DecodeString(encoded)
		if !named || err != nil || len(b) != 12+ed25519.SignatureSize || binary.BigEndian.Uint32(b) != keyID(w.Name, cosigningKey, w.key) {
			continue
		}
		seconds := binary.BigEndian.Uint64(b[4:])
		if !ed25519.Verify(w.key, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s\n", seconds, text), b[12:]) {
			break
		}
		if time.Since(time.Unix(int64(seconds), 0)).Abs() > cosignatureAge {
			return "", errors.New("gave a cosignature whose time is far from this machine's")
		}
		return prefix + base64.StdEncoding.EncodeToString(b) + "\n", nil
	}
	return "", errors.New("gave no valid cosignature")
}
