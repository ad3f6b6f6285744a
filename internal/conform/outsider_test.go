package conform_test

import (
	"database/sql"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
)

func TestAThirdPartyChecksStorageAgainstACheckpoint(t *testing.T) {
	opts := conform.Options{Cells: []string{"V1"}}
	expect(t, measure(t, named(t, "memvouch"), opts), conform.Rejected, "V1")

	wrongLeaves := answering(conform.Reply{Leaves: [][]byte{[]byte("leaf")}}, nil, conform.OpLeaves)
	expect(t, measure(t, withTwist(named(t, "memvouch"), wrongLeaves), opts), conform.NoVerdict, "V1")

	// Leaves that were copied before the edit say nothing about the records.
	var copied *conform.Reply
	stale := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		reply, err := sound(req)
		if req.Op != conform.OpLeaves {
			return reply, err
		}
		if copied == nil {
			copied = &reply
		}
		return *copied, err
	}
	expect(t, measure(t, withTwist(named(t, "memvouch"), stale), opts), conform.Accepted, "V1")
}

func TestAThirdPartyNoticesABodyEditedUnderItsOldHeader(t *testing.T) {
	var data string
	bodyOnly := func(req conform.Request, sound func(conform.Request) (conform.Reply, error)) (conform.Reply, error) {
		switch req.Op {
		case conform.OpOpen:
			data = req.Data
		case conform.OpLeaves:
			db, err := sql.Open("sqlite", filepath.Join(data, "memvouch.db"))
			if err != nil {
				return conform.Reply{}, err
			}
			defer db.Close()
			if _, err := db.Exec(`UPDATE entries SET body = CAST(body || 'x' AS BLOB) WHERE pos = (SELECT max(pos) FROM entries WHERE body NOT NULL)`); err != nil {
				t.Error(err)
			}
		}
		return sound(req)
	}
	r := measure(t, withTwist(named(t, "memvouch"), bodyOnly), conform.Options{Cells: []string{"V1"}})
	if detail := r.Cells[0].Detail; !strings.Contains(detail, "do not give the checkpoint's root") {
		t.Error(detail)
	}
}
