package embed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/memvouch/memvouch/internal/fault"
)

var errDigest = errors.New("its SHA-256 digest is not the pinned one")

// Pull downloads the "embedder" or the "reranker" from Hugging Face, or from HF_ENDPOINT, and returns
// its folder. It resumes an interrupted pull, and replaces files that are damaged. progress may be nil.
func Pull(ctx context.Context, name string, progress func(file string, done, total int64)) (dir string, err error) {
	p := puller{
		hub:      strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		retrier:  retrier{attempts: 5, maxWait: time.Minute, sleep: sleep},
		stall:    2 * time.Minute,
		progress: progress,
	}
	switch name {
	case "embedder", defaultEmbedder.name():
		return p.pull(ctx, defaultEmbedder)
	case "reranker", defaultReranker.name():
		return p.pull(ctx, defaultReranker)
	}
	return "", fault.New(fault.Invalid, "there is no model called %q; pull embedder or reranker", name)
}

type puller struct {
	retrier
	hub      string
	stall    time.Duration // how long the hub may stay silent
	progress func(file string, done, total int64)
}

func (p puller) pull(ctx context.Context, r release) (string, error) {
	dir, err := r.dir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", fault.New(fault.Failed, "cannot make a folder for the model: %w; set MEMVOUCH_MODELS to one that you can write", err)
	}
	for _, file := range r.files {
		path := filepath.Join(dir, file.name)
		if file.isAt(path) {
			continue
		}
		source := fmt.Sprintf("%s/%s/resolve/%s/%s", p.hub, r.repository, r.revision, file.name)
		if err := p.do(ctx, func() error { return p.fetch(ctx, source, path, file) }); err != nil {
			return "", fault.New(fault.Unavailable, "cannot pull %s of %s: %w; pull again to resume, or set HF_ENDPOINT to a mirror", file.name, r.repository, err)
		}
	}
	return dir, nil
}

// fetch completes the partial file beside path, and renames it once its digest is right.
// Nothing is ever truncated, so pulls that run at once write the same bytes to the same places.
func (p puller) fetch(ctx context.Context, source, path string, file pinned) error {
	partial := path + ".partial"
	out, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	have, err := out.Seek(0, io.SeekEnd)
	if err == nil && have < file.size {
		err = p.download(ctx, source, out, have, file)
	}
	if err := cmp.Or(err, out.Sync(), out.Close()); err != nil {
		return err
	}
	if file.isAt(partial) {
		err = os.Rename(partial, path)
	} else {
		_ = os.Remove(partial)
		if err = errDigest; have > 0 { // The fault may lie in the part that was kept.
			err = transient{error: err}
		}
	}
	if err != nil && file.isAt(path) { // Another pull finished first.
		return nil
	}
	return err
}

func (p puller) download(ctx context.Context, source string, out io.WriterAt, have int64, file pinned) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(p.stall, func() { cancel(fmt.Errorf("nothing arrived for %s", p.stall)) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return errors.New("HF_ENDPOINT is not a URL")
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return transportFailure(err)
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusPartialContent:
	case http.StatusOK:
		have = 0
	default:
		return statusFailure(response, "")
	}

	buffer := make([]byte, 256<<10)
	for have < file.size {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), file.size-have)])
		watchdog.Reset(p.stall)
		if _, err := out.WriteAt(buffer[:n], have); err != nil {
			return err
		}
		if have += int64(n); p.progress != nil && n > 0 {
			p.progress(file.name, have, file.size)
		}
		if readErr != nil && have < file.size {
			return transportFailure(readErr)
		}
	}
	return nil
}

func (f pinned) isAt(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(file, f.size+1))
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.sha256
}
