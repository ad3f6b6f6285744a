package gate

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/policy"
)

type writeClock struct {
	Density
	now time.Time
}

var burstRule = policy.Burst{Factor: 10, Floor: 20, MinHistory: 30}

// write makes n writes, each after a pause, and counts those that lie in a burst once all are made.
func (c *writeClock) write(n int, pause time.Duration) (inBurst int) {
	if c.now.IsZero() {
		c.now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	times := make([]time.Time, n)
	for i := range times {
		c.now = c.now.Add(pause)
		times[i] = c.now
		c.Add(burstRule, c.now)
	}
	for _, at := range times {
		if _, ok := c.BurstAt(at); ok {
			inBurst++
		}
	}
	return inBurst
}

func TestABurstIsTheWholeWindow(t *testing.T) {
	var c writeClock
	c.write(40, 5*time.Minute)
	c.now = c.now.Add(170 * time.Second) // the next writes straddle the turn of a minute
	if got := c.write(20, time.Second); got != 0 {
		t.Errorf("%d writes at the floor are a burst", got)
	}
	c.now = c.now.Add(time.Hour)
	if got := c.write(201, 100*time.Millisecond); got != 201 {
		t.Errorf("%d of 201 writes lie in the burst", got)
	}
	if got := c.write(3, 5*time.Minute); got != 0 || len(c.Bursts()) != 1 {
		t.Errorf("%d later writes lie in a burst, of %v", got, c.Bursts())
	}
}

func TestABurstNeverFeedsTheBaseline(t *testing.T) {
	var c writeClock
	c.write(40, 5*time.Minute)
	for round := range 50 {
		c.now = c.now.Add(10*time.Minute + 7*time.Second)
		if got := c.write(21, time.Second); got != 21 {
			t.Fatalf("round %d: %d of 21 writes lie in a burst", round, got)
		}
		c.write(1, 45*time.Second) // its window holds the burst's tail
	}
}

func TestAShortHistoryHasNoBaselineAndAFirstLoadDoesNotSetIt(t *testing.T) {
	var c writeClock
	if got := c.write(5000, 20*time.Millisecond); got != 0 {
		t.Errorf("%d writes were judged without a baseline", got)
	}
	if _, ok := c.Limit(burstRule); ok {
		t.Error("two minutes are a baseline")
	}
	c.write(40, 5*time.Minute)
	if limit, ok := c.Limit(burstRule); !ok || limit != 20 {
		t.Errorf("the limit is %d, %v", limit, ok)
	}
}

func TestABusyClassIsNotABurst(t *testing.T) {
	var c writeClock
	random := rand.New(rand.NewPCG(1, 2))
	for range 50_000 {
		c.write(1, time.Duration(random.ExpFloat64()*float64(time.Second)))
	}
	if limit, _ := c.Limit(burstRule); len(c.Bursts()) != 0 || limit < 600 || limit > 1000 {
		t.Errorf("limit %d, bursts %v", limit, c.Bursts())
	}
}
