// Command peers measures memvouch beside other stores, on the same data in the same run.
// It needs Linux and Python 3.10 or later. Run it on a quiet machine:
//
//	go -C bench/peers run . [flags]
//
// It rewrites peers.md, peers.svg and peers.json after each store and size.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	sizes  = flag.String("sizes", "10000,100000,1000000", "numbers of memories")
	only   = flag.String("stores", "memvouch,sqlite,chromem,langgraph,mem0", "the stores to run, in this order")
	limit  = flag.Duration("limit", 10*time.Minute, "time for one store at one size")
	total  = flag.Duration("total", 24*time.Hour, "time for the whole run, apart from installing and cleaning up")
	sample = flag.Duration("sample", 2*time.Second, "time for repeating each small operation")
	out    = flag.String("out", "", "folder for the results (default memvouch/bench/results in the user's cache directory)")
	serve  = flag.String("serve", "", "be the process of this Go store, whose folder is the argument")
)

func main() {
	flag.Parse()
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *serve != "" {
		return serveStore(*serve, flag.Arg(0))
	}
	r, err := plan()
	if err != nil {
		return err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	cache = filepath.Join(cache, "memvouch", "bench")
	if *out == "" {
		*out = filepath.Join(cache, "results")
	}
	if err := r.save(); err != nil {
		return err
	}
	commands, err := prepare(r.Stores, cache)
	if err != nil {
		return err
	}
	// Removing a million files is slow and disturbs the disk, so it waits for the end.
	scratch, err := os.MkdirTemp("", "memvouch-peers")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, *total)
	defer cancel()
	data, last := newCorpus(), map[string]*result{}
	var failures error
	for _, res := range r.Results {
		if ctx.Err() != nil {
			break
		}
		if res.Missing = predict(last[res.Store], res.Size, *limit); res.Missing == "" {
			syscall.Sync() // one store's unwritten pages must not slow the next one's commits
			start := time.Now()
			t := &turn{res, data, commands[res.Store], filepath.Join(scratch, fmt.Sprint(res.Store, res.Size))}
			failures = errors.Join(failures, t.run(ctx))
			res.Seconds = time.Since(start).Seconds()
		}
		last[res.Store] = res
		log.Printf("%s at %s: %.0f s %s", res.Store, commas(res.Size), res.Seconds, res.Missing)
		if err := r.save(); err != nil {
			return err
		}
	}
	fmt.Print(r.table())
	log.Printf("the results are in %s; removing %s", *out, scratch)
	return failures
}

// plan lists the turns that the flags ask for, smallest size first.
func plan() (*report, error) {
	r := &report{Setting: setting()}
	for field := range strings.SplitSeq(*sizes, ",") {
		n, err := strconv.Atoi(field)
		if err != nil || n < top {
			return nil, fmt.Errorf("%q is not a size; give numbers of at least %d, such as -sizes 2000,10000", field, top)
		}
		r.Sizes = append(r.Sizes, n)
	}
	slices.Sort(r.Sizes)
	r.Sizes = slices.Compact(r.Sizes)
	for name := range strings.SplitSeq(*only, ",") {
		if _, ok := stores[name]; !ok {
			return nil, fmt.Errorf("there is no store %q; choose from %s", name, flag.Lookup("stores").DefValue)
		}
		if !slices.Contains(r.Stores, name) {
			r.Stores = append(r.Stores, name)
		}
	}
	for _, n := range r.Sizes {
		for _, name := range r.Stores {
			r.Results = append(r.Results, &result{Store: name, Size: n, Figures: map[string]float64{}, Missing: notRun})
		}
	}
	return r, nil
}

func (r *report) save() error {
	raw, err := json.MarshalIndent(r, "", "  ")
	return errors.Join(err, os.MkdirAll(*out, 0o755),
		os.WriteFile(filepath.Join(*out, "peers.json"), raw, 0o644),
		os.WriteFile(filepath.Join(*out, "peers.md"), []byte(r.table()), 0o644),
		os.WriteFile(filepath.Join(*out, "peers.svg"), []byte(r.chart()), 0o644))
}
