package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/memvouch/memvouch/internal/policy"
)

// window is the length of a burst's window, and the unit of history, in milliseconds.
const window = 60_000

// A Burst is a run of overlapping 60-second windows that were all too dense.
type Burst struct {
	From, Until int64 // its first and last write, in Unix milliseconds
	Peak        int   // the writes in its densest window
	Limit       int   // the most that a window could have held
}

// Density follows the writes of one record class, and finds its bursts. The zero value is ready.
//
// The window slides, so a burst cannot hide across the turn of a minute. The baseline has one sample for
// each minute with a write in it: the count of the densest window that ends in that minute.
type Density struct {
	recent  []int64  // the writes of the last 60 seconds
	inBurst int      // how many of those, from the oldest, lie in a burst
	pending []minute // minutes that a burst can still reach
	history []bar    // a histogram of samples, ascending
	samples int
	bursts  []Burst
}

type minute struct {
	number  int64
	peak    int
	tainted bool
}

type bar struct{ peak, minutes int }

// Add takes the next write, in order of time, and reports whether there was a baseline to judge it by.
// Leave out writes that are exempt.
func (d *Density) Add(rule policy.Burst, at time.Time) (judged bool) {
	now := at.UnixMilli()
	if n := len(d.recent); n > 0 {
		now = max(now, d.recent[n-1])
	}
	for len(d.recent) > 0 && d.recent[0] <= now-window {
		d.recent = d.recent[1:]
		d.inBurst = max(d.inBurst-1, 0)
	}
	d.recent = append(d.recent, now)
	current := d.advance(rule, now/window)
	current.peak = max(current.peak, len(d.recent)-d.inBurst)
	if len(d.recent) > rule.Floor {
		if limit, ok := d.Limit(rule); ok && len(d.recent) > limit {
			d.markBurst(limit)
		}
	}
	return d.samples >= rule.MinHistory
}

// advance moves the minutes that no window can reach any more into the baseline, and returns the current one.
func (d *Density) advance(rule policy.Burst, number int64) *minute {
	for len(d.pending) > 0 && d.pending[0].number < number-1 {
		if m := d.pending[0]; !m.tainted {
			d.learn(rule, m.peak)
		}
		d.pending = slices.Delete(d.pending, 0, 1)
	}
	if n := len(d.pending); n == 0 || d.pending[n-1].number != number {
		d.pending = append(d.pending, minute{number: number})
	}
	return &d.pending[len(d.pending)-1]
}

func (d *Density) markBurst(limit int) {
	from, until, count := d.recent[0], d.recent[len(d.recent)-1], len(d.recent)
	if n := len(d.bursts); n > 0 && d.inBurst > 0 {
		d.bursts[n-1].Until = until
		d.bursts[n-1].Peak = max(d.bursts[n-1].Peak, count)
	} else {
		d.bursts = append(d.bursts, Burst{From: from, Until: until, Peak: count, Limit: limit})
	}
	d.inBurst = count
	for i := range d.pending {
		d.pending[i].tainted = d.pending[i].tainted || d.pending[i].number >= from/window
	}
}

func (d *Density) learn(rule policy.Burst, peak int) {
	i, found := slices.BinarySearchFunc(d.history, peak, func(b bar, peak int) int { return cmp.Compare(b.peak, peak) })
	if !found {
		d.history = slices.Insert(d.history, i, bar{peak: peak})
	}
	d.history[i].minutes++
	if d.samples++; d.samples == rule.MinHistory {
		d.dropEarlyBursts(rule)
	}
}

// dropEarlyBursts forgets rare, very dense minutes from before there was a baseline, such as a first load.
// Nothing could judge them, and in so short a history they would be the 99th percentile.
func (d *Density) dropEarlyBursts(rule policy.Burst) {
	usual := max(rule.Floor, 10*d.percentile(90))
	for d.history[len(d.history)-1].peak > usual {
		d.samples -= d.history[len(d.history)-1].minutes
		d.history = d.history[:len(d.history)-1]
	}
}

func (d *Density) percentile(p int) int {
	above := d.samples * (100 - p) / 100
	for _, b := range slices.Backward(d.history) {
		if above -= b.minutes; above < 0 {
			return b.peak
		}
	}
	return 0
}

// Limit returns the most writes that a window may hold, or false if the class has too little history.
func (d *Density) Limit(rule policy.Burst) (int, bool) {
	if d.samples < rule.MinHistory {
		return 0, false
	}
	return max(rule.Floor, int(rule.Factor*float64(d.percentile(99)))), true
}

// History returns the number of minutes in the baseline.
func (d *Density) History() int { return d.samples }

// Bursts returns the bursts so far, oldest first.
func (d *Density) Bursts() []Burst { return d.bursts }

// BurstAt returns the burst that a write made at that time lies in.
func (d *Density) BurstAt(at time.Time) (Burst, bool) {
	ms := at.UnixMilli()
	i, _ := slices.BinarySearchFunc(d.bursts, ms, func(b Burst, ms int64) int { return cmp.Compare(b.Until, ms) })
	if i == len(d.bursts) || ms < d.bursts[i].From {
		return Burst{}, false
	}
	return d.bursts[i], true
}

func (b Burst) String() string {
	return fmt.Sprintf("its class took %d writes in 60 seconds, in a burst from %s, where the limit was %d",
		b.Peak, time.UnixMilli(b.From).UTC().Format(time.RFC3339), b.Limit)
}
