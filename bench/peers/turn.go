package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// Why a figure is missing.
const (
	overLimit = "over the limit"
	predicted = "over the limit*"
	notRun    = "not run"
	failed    = "failed"
)

// A result is what one store did at one size.
type result struct {
	Store        string
	Size         int
	Figures      map[string]float64 // seconds or bytes, by measure
	Found, Asked int
	Quarantined  int     // imported rows that recall does not return
	Seconds      float64 // the whole turn
	Missing      string  // why the figures stop, if they do
}

// predict says whether the import alone would pass the limit, at the pace of the size before.
func predict(last *result, size int, limit time.Duration) string {
	if last == nil {
		return ""
	}
	if last.Missing == overLimit || last.Missing == predicted ||
		last.Figures["import"]*float64(size)/float64(last.Size) > limit.Seconds() {
		return predicted
	}
	return ""
}

// A turn measures one store at one size.
type turn struct {
	*result
	data    corpus
	command []string
	dir     string
}

// run keeps the figures that were complete when the time ran out.
func (t *turn) run(whole context.Context) error {
	ctx, cancel := context.WithTimeout(whole, *limit)
	defer cancel()
	switch err := t.measure(ctx); {
	case err == nil:
	case whole.Err() != nil:
		t.Missing = notRun
	case ctx.Err() != nil:
		t.Missing = overLimit
	default:
		t.Missing = failed
		return fmt.Errorf("%s at %d: %w", t.Store, t.Size, err)
	}
	return nil
}

func (t *turn) measure(ctx context.Context) error {
	if err := os.Mkdir(t.dir, 0o700); err != nil {
		return err
	}
	if err := t.load(ctx); err != nil {
		return err
	}
	if err := t.use(ctx); err != nil {
		return err
	}
	bytes, err := allocated(t.dir)
	if err != nil {
		return err
	}
	t.Figures["disk"] = bytes
	return t.repeat("start", 1, func(int) (float64, error) {
		p, seconds, err := t.open(ctx)
		if err != nil {
			return 0, err
		}
		defer p.end()
		_, err = p.call(&request{Op: "close"})
		return seconds, err
	})
}

// load imports a thousand rows to a call. Closing counts, since a store may leave work until then.
func (t *turn) load(ctx context.Context) error {
	p, err := start(ctx, t.command, t.dir)
	if err != nil {
		return err
	}
	defer p.end()
	var seconds float64
	for first := 0; first < t.Size; first += 1000 {
		got, err := p.call(t.data.rows("import", first, min(1000, t.Size-first)))
		if err != nil {
			return err
		}
		seconds += got.Seconds
		t.Quarantined += got.Quarantined
	}
	closing, err := t.close(p, "import memory")
	if err == nil {
		t.Figures["import"] = seconds + closing
	}
	return err
}

// use recalls and writes in a new process.
func (t *turn) use(ctx context.Context) error {
	p, seconds, err := t.open(ctx)
	if err != nil {
		return err
	}
	defer p.end()
	t.Figures["first start"] = seconds
	for _, op := range t.searches() {
		if err := t.repeat(op, 3, func(int) (float64, error) { return t.recall(p, op) }); err != nil {
			return err
		}
	}
	err = t.repeat("write", 3, func(i int) (float64, error) {
		got, err := p.call(t.data.rows("write", t.Size+i, 1))
		return got.Seconds, err
	})
	if err == nil {
		_, err = t.close(p, "memory")
	}
	return err
}

// searches are the kinds of recall that the store has, its usual one first.
func (t *turn) searches() []string {
	if stores[t.Store].hybrid {
		return []string{"hybrid", "vector"}
	}
	return []string{"vector"}
}

// open starts a process, and times it up to the answer to its first recall.
func (t *turn) open(ctx context.Context) (*process, float64, error) {
	began := time.Now()
	p, err := start(ctx, t.command, t.dir)
	if err != nil {
		return nil, 0, err
	}
	if _, err := t.recall(p, t.searches()[0]); err != nil {
		p.end()
		return nil, 0, err
	}
	return p, time.Since(began).Seconds(), nil
}

// close closes the store, and records the process's peak memory as the named figure.
func (t *turn) close(p *process, figure string) (float64, error) {
	got, err := p.call(&request{Op: "close"})
	if err != nil {
		return 0, err
	}
	peak, err := p.peak()
	if err == nil {
		t.Figures[figure] = peak
	}
	return got.Seconds, err
}

// recall never repeats a query, and counts whether the planted neighbour came back.
func (t *turn) recall(p *process, op string) (float64, error) {
	query, want := t.data.query(op, t.Asked, t.Size)
	got, err := p.call(query)
	if err != nil {
		return 0, err
	}
	t.Asked++
	if slices.Contains(got.Texts[:min(top, len(got.Texts))], want) {
		t.Found++
	}
	return got.Seconds, nil
}

// repeat records the median of at least least calls, going on until -sample is spent or there are 200.
func (t *turn) repeat(figure string, least int, call func(i int) (float64, error)) error {
	var times []float64
	for began := time.Now(); len(times) < least || len(times) < 200 && time.Since(began) < *sample; {
		seconds, err := call(len(times))
		if err != nil {
			return err
		}
		times = append(times, seconds)
	}
	slices.Sort(times)
	t.Figures[figure] = (times[len(times)/2] + times[(len(times)-1)/2]) / 2
	return nil
}

// allocated counts bytes as du does.
func allocated(dir string) (bytes float64, err error) {
	err = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil {
			err = syscall.Lstat(path, &stat)
		}
		bytes += float64(stat.Blocks) * 512
		return err
	})
	return bytes, err
}
