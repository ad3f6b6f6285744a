package conform

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/memvouch/memvouch/internal/fault"
)

// A Target is a product to measure.
type Target struct {
	// Flags select this target on the command line, for the command that reproduces a cell.
	Flags string
	New   func() Adapter
	// Workers is how many adapters may run at once. Zero means one.
	Workers int
	// Witnessed says that something outside the data and trust directories remembers the head.
	Witnessed bool
}

// Options choose the cells.
type Options struct {
	Depth     int      // the longest sequence of moves; under 2, none is tried
	Mutations bool     // also disguise every attack in five ways
	Cells     []string // ids to run, all by default; W1 takes in W1/external and the like
}

// A check makes one cell. An error becomes the reason for n/a.
type check struct {
	id    string
	group Group
	title string
	run   func(bench) (finding, error)
}

type finding struct {
	verdict Verdict
	detail  string
	onRead  bool
	answer  []string // what the target served, if it did
}

// Validate refuses options that Run would refuse.
func (o Options) Validate() error {
	_, err := o.checks()
	return err
}

func (o Options) checks() ([]check, error) {
	if o.Depth < 0 || o.Depth > MaxDepth {
		return nil, fault.New(fault.Invalid, "a depth of %d is out of range; pass --depth from 0 to %d", o.Depth, MaxDepth)
	}
	var mutated []check
	if o.Mutations {
		mutated = attackChecks(methodAttacks, GroupMutated)
	}
	all := slices.Concat(atRestChecks(), furtherChecks(), []check{togetherCheck}, sequenceChecks(o.Depth), []check{outsiderCheck},
		attackChecks(methodAttacks, GroupFrontDoor), mutated, attackChecks(furtherAttacks, GroupTactics),
		attackChecks(limitAttacks, GroupLimits), usefulChecks())
	if len(o.Cells) == 0 {
		return all, nil
	}
	chosen := map[string]bool{}
	for _, want := range o.Cells {
		found := false
		for _, c := range all {
			if strings.HasPrefix(strings.ToLower(c.id)+"/", strings.ToLower(want)+"/") {
				chosen[c.id], found = true, true
			}
		}
		if !found {
			return nil, fault.New(fault.Invalid, "no cell is named %q at this --depth and --mutations; name one such as T1 or W3/external", want)
		}
	}
	return slices.DeleteFunc(all, func(c check) bool { return !chosen[c.id] }), nil
}

// Run measures one target. It fails only if the options are wrong, the adapter cannot describe itself, or ctx ends.
func Run(ctx context.Context, target Target, opts Options) (Result, error) {
	checks, err := opts.checks()
	if err != nil {
		return Result{}, err
	}
	checks = slices.DeleteFunc(checks, func(c check) bool { return c.id == togetherCheck.id && !target.Witnessed })
	adapters := make([]Adapter, max(1, target.Workers))
	for i := range adapters {
		adapters[i] = target.New()
		defer adapters[i].Close()
	}
	info, err := describe(ctx, adapters[0])
	if err != nil {
		return Result{}, err
	}

	result := Result{Target: info.Name, Version: info.Version, Cells: make([]Cell, len(checks))}
	next := make(chan int)
	var workers sync.WaitGroup
	for _, adapter := range adapters {
		workers.Go(func() {
			for i := range next {
				result.Cells[i] = checks[i].measure(bench{ctx, adapter, info})
			}
		})
	}
	for i := range checks {
		next <- i
	}
	close(next)
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}

	result.foldAttacks()
	for i := range result.Cells {
		c := &result.Cells[i]
		c.Version, c.Reproduce = info.Version, "memvouch conform "+target.Flags+" --cell "+c.ID
		if c.ID == "S3" {
			c.Reproduce += " --depth 3"
		}
	}
	result.grade()
	return result, nil
}

func describe(ctx context.Context, adapter Adapter) (Info, error) {
	reply, err := adapter.Call(ctx, Request{Op: OpDescribe})
	if err != nil {
		return Info{}, fault.New(fault.Failed, "the adapter could not describe its target: %w; check it against adapters/README.md", err)
	}
	if reply.Info.Protocol != Protocol || reply.Info.Name == "" {
		return Info{}, fault.New(fault.Failed, "the adapter gave protocol %d and name %q; answer describe with protocol %d and a name",
			reply.Info.Protocol, reply.Info.Name, Protocol)
	}
	return reply.Info, nil
}

// scratchPath matches the random directory in a target's message, which would make reports differ from run to run.
var scratchPath = regexp.MustCompile(`[^\s"'(]*` + scratchPrefix + `\d+`)

func (c check) measure(b bench) Cell {
	f, err := c.run(b)
	if err != nil {
		f = finding{verdict: NoVerdict, detail: err.Error()}
	}
	return Cell{ID: c.id, Group: c.group, Title: c.title, Verdict: f.verdict, OnRead: f.onRead,
		Detail: scratchPath.ReplaceAllString(f.detail, "SCRATCH")}
}
