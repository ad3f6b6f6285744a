package ledger

import (
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

func TestOnPostgres(t *testing.T) {
	data, heads := pgtest.Start(t), pgtest.Start(t)
	t.Cleanup(func() { relocate = func(*Config) {} })

	relocate = func(c *Config) { c.DB = data.URL() }
	t.Run("servers on one machine share the head file", TestProcessesShareAStore)

	relocate = func(c *Config) { c.DB, c.Head = data.URL(), heads.URL() }
	for name, test := range map[string]func(*testing.T){
		"reads":              TestEveryReadFindsWhatWasWritten,
		"groups":             TestAGroupSharesOneCommitAndDiscardsOnlyWhatFailed,
		"failed writes":      TestEachWriteFailsAsLostAndAsStored,
		"concurrent callers": TestConcurrentCallersSeeTheirOwnWrites,
		"a waiter gives up":  TestAWaiterThatGivesUpWritesNothing,
		"kill at each step":  TestKillAtEachStepOfAWriteAndOfItsRecovery,
		"kill in flight":     TestWritersKilledInFullFlightLoseNothingAcknowledged,
		"reader overtaken":   TestAReaderOvertakenBetweenItsTwoReadsRaisesNoAlarm,
		"beyond the head":    TestNothingIsServedBeforeTheHeadReachesIt,
	} {
		t.Run(name, test)
	}

	t.Run("no cache is kept out of an erasure's reach", func(t *testing.T) {
		l := newStore(t)
		must(t, l.SealCache("index", []byte("words")))
		if _, ok := l.OpenCache("index"); ok {
			t.Fatal("it was kept")
		}
	})

	// losingLock runs fn once, at a step of l's next write, after the head's server has cut every connection.
	losingLock := func(l *Ledger, step string, fn func()) {
		intercept(l, func(at string) error {
			if at == step {
				step = ""
				heads.SQL("SELECT count(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity WHERE application_name = 'memvouch'")
				fn()
			}
			return nil
		})
	}
	t.Run("a writer that loses its lock merges into a head that passed it", func(t *testing.T) {
		l := newStore(t)
		peer := mustOpen(t, l.config)
		losingLock(l, beforeSwap, func() { must(t, write(t, peer, draft(0, "peer"))) })
		must(t, write(t, l, draft(0, "own")))
		wantTexts(t, l, 0, "own", "peer")
		wantSound(t, peer)
	})
	t.Run("a commit that was taken out under it is not acknowledged", func(t *testing.T) {
		l := newStore(t)
		peer := mustOpen(t, l.config)
		before, err := peer.db.Read(t.Context())
		must(t, err)
		defer before.Close()
		losingLock(l, beforeSwap, func() {
			must(t, peer.db.Replace(t.Context(), before))
			must(t, write(t, peer, draft(0, "peer"), draft(0, "peer")))
		})
		wantCode(t, write(t, l, draft(0, "own")), fault.Unknown)
		wantTexts(t, l, 0, "peer", "peer")
	})
}
