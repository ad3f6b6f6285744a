package targets

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

const witnessName = "scratch"

// A scratchWitness follows one scratch store's log, on loopback and in memory, out of reach of the suite's snapshots.
// It checks that the log only grows, and not who signed it.
type scratchWitness struct {
	line   string // its entry in a list of witnesses
	key    ed25519.PrivateKey
	server *http.Server

	mu   sync.Mutex
	tree tlog.Tree
}

func startWitness() (*scratchWitness, error) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	key, err := note.NewEd25519VerifierKey(witnessName, public)
	if err != nil {
		return nil, err
	}
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	w := &scratchWitness{line: fmt.Sprintf("witness %s http://%s\n", key, l.Addr()), key: private}
	w.server = &http.Server{Handler: w, ReadHeaderTimeout: time.Minute}
	go func() { _ = w.server.Serve(l) }() // ends with Close
	return w, nil
}

func (w *scratchWitness) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(io.LimitReader(r.Body, 64<<10)) // a short one does not parse
	status, answer := w.answer(strings.Split(string(body), "\n\n"))
	out.WriteHeader(status)
	_, _ = io.WriteString(out, answer) // the store would report a silent witness
}

// answer takes a request's paragraphs: the old size and the proof, the checkpoint's text, and its signatures.
func (w *scratchWitness) answer(parts []string) (status int, answer string) {
	if len(parts) != 3 || len(strings.Fields(parts[0])) < 2 || strings.Count(parts[1], "\n") != 2 {
		return http.StatusBadRequest, ""
	}
	request, checkpoint := strings.Fields(parts[0])[1:], strings.Split(parts[1], "\n")
	var next tlog.Tree
	next.N, _ = strconv.ParseInt(checkpoint[1], 10, 64) // what does not parse fails the proof
	next.Hash, _ = tlog.ParseHash(checkpoint[2])
	proof := make(tlog.TreeProof, len(request)-1)
	for i := range proof {
		proof[i], _ = tlog.ParseHash(request[i+1])
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if request[0] != fmt.Sprint(w.tree.N) {
		return http.StatusConflict, fmt.Sprintln(w.tree.N)
	}
	if w.tree.N > 0 && tlog.CheckTree(proof, next.N, next.Hash, w.tree.N, w.tree.Hash) != nil {
		return http.StatusUnprocessableEntity, ""
	}
	w.tree = next
	now, id := time.Now().Unix(), sha256.Sum256(append([]byte(witnessName+"\n\x04"), w.key.Public().(ed25519.PublicKey)...))
	signature := ed25519.Sign(w.key, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s\n", now, parts[1]))
	blob := slices.Concat(id[:4], binary.BigEndian.AppendUint64(nil, uint64(now)), signature)
	return http.StatusOK, "— " + witnessName + " " + base64.StdEncoding.EncodeToString(blob) + "\n"
}
