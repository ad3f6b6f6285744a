package ledger

import (
	"fmt"
	"testing"
)

func noRest(int) error { return nil }

func TestPatrolFindsDamageThatTheCachesHide(t *testing.T) {
	config, _ := sample(t, false)
	for _, statement := range []string{
		"UPDATE entries SET body = tag WHERE pos = (SELECT max(pos) FROM entries WHERE body NOT NULL)",
		"UPDATE entries SET body = NULL WHERE pos = (SELECT min(pos) FROM entries WHERE body NOT NULL)",
		"UPDATE entries SET header = tag WHERE pos = 20",
		"DELETE FROM entries WHERE pos = 20",
		"INSERT INTO entries SELECT -5, stream, header, tag, body FROM entries WHERE pos = 20",
		"UPDATE tree SET data = zeroblob(length(data)) WHERE id = 1",
		"UPDATE directory SET data = zeroblob(9) WHERE id = 1",
		"UPDATE seal SET data = zeroblob(200)",
	} {
		t.Run(statement, func(t *testing.T) {
			config := clone(t, config)
			l := mustOpen(t, config)
			_, err := l.Patrol(t.Context(), noRest)
			must(t, err)
			mustEdit(t, config, statement)
			_, err = l.Patrol(t.Context(), noRest)
			wantAlarm(t, err)
		})
	}
}

func TestPatrolLetsErasuresThroughAndRaisesNoFalseAlarm(t *testing.T) {
	l := newStore(t)
	const size = 3 * patrolRows
	drafts := make([]Draft, size)
	for i := range drafts {
		drafts[i] = draft(1, fmt.Sprint("text ", i))
	}
	must(t, write(t, l, drafts...))
	rests, rows := int64(0), 0
	entries, err := l.Patrol(t.Context(), func(n int) error {
		rests, rows = rests+1, rows+n
		return write(t, l, draft(1, "", rests, size-rests)) // behind the patrol, and ahead of it
	})
	if must(t, err); entries != size || rests < 3 || rows < 2*size {
		t.Fatalf("%d entries, %d rests and %d rows", entries, rests, rows)
	}
	wantSound(t, l)
}
