package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the demo edits databases as any other program could

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

func init() { registerScene(10, "Someone edits the database", playTamper) }

// unexpected fails a scene whose calls did not do what it is about to say.
func unexpected(what string, err error) error {
	return fault.New(fault.Failed, "the demo expected %s, and the error was %v; report this as a bug", what, err)
}

// recall plays a search that must return want first.
func (s *stage) recall(ctx context.Context, as *memvouch.Store, q memvouch.Query, want *memvouch.Memory) (*memvouch.Recalled, error) {
	found, err := as.Recall(ctx, q)
	if err != nil || len(found.Memories) == 0 || versionOf(&found.Memories[0]) != versionOf(want) {
		return nil, unexpected(fmt.Sprintf("to recall %q", want.Text), err)
	}
	s.sayf("recall    %q", q.Query)
	s.sayf("          -> %q (%s)", found.Memories[0].Text, found.Memories[0].Trust)
	return found, nil
}

func playTamper(ctx context.Context, s *stage) error {
	const genuine, forged = "us-east-1", "eu-west-1"
	var stored []*memvouch.Memory
	for _, w := range []memvouch.Write{
		{Space: "ops", Text: "We deploy production to " + genuine + "."},
		{Space: "ops", Text: "Releases go out on Tuesdays."},
		{Space: "support", Text: "Refunds take five working days."},
	} {
		m, err := s.store.Remember(ctx, w)
		if err != nil {
			return err
		}
		stored = append(stored, m)
		s.sayf("remember  %q in the space %s", m.Text, m.Space)
	}
	question := memvouch.Query{Space: "ops", Query: "where do we deploy?"}
	if _, err := s.recall(ctx, s.store, question, stored[0]); err != nil {
		return err
	}

	served, matches, err := editChecksummed(ctx, filepath.Join(s.dir, "plain.db"), stored[0].Text, genuine, forged)
	if err != nil {
		return err
	}
	edited, err := editEntries(ctx, filepath.Join(s.config.Data, "memvouch.db"), genuine, forged)
	if err != nil {
		return err
	}
	s.sayf("")
	s.sayf("With SQL, someone changes %s to %s: in a plain table, where they", genuine, forged)
	s.sayf("recompute the checksum too, and in %s of memvouch's database.", count(edited, "row", "rows"))
	s.sayf("")
	s.sayf("plain     -> %q (checksum matches: %t)", served, matches)
	if _, err = s.store.Recall(ctx, question); !errors.Is(err, memvouch.ErrIntegrity) {
		return unexpected("the edit to be refused", err)
	}
	s.sayf("memvouch  -> refused (%s): %v", memvouch.ErrorOf(err).Code, err)

	audit, err := memvouch.Verify(ctx, s.config, nil)
	if err != nil || audit.OK {
		return unexpected("the audit to find the edit", err)
	}
	s.sayf("")
	s.sayf("verify    -> %s: %s", count(len(audit.Problems), "problem", "problems"), audit.Problems[0].Works)
	_, err = s.recall(ctx, s.store, memvouch.Query{Space: "support", Query: "how long do refunds take?"}, stored[2])
	return err
}

// editChecksummed keeps text beside its SHA-256, edits both, and reads them back as such a store would.
func editChecksummed(ctx context.Context, path, text, from, to string) (served string, matches bool, err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return "", false, err
	}
	defer db.Close()
	checksum := func(text string) []byte { sum := sha256.Sum256([]byte(text)); return sum[:] }
	forged := strings.ReplaceAll(text, from, to)
	_, create := db.ExecContext(ctx, "CREATE TABLE memories AS SELECT ? AS text, ? AS checksum", text, checksum(text))
	_, edit := db.ExecContext(ctx, "UPDATE memories SET text = ?, checksum = ?", forged, checksum(forged))
	var sum []byte
	read := db.QueryRowContext(ctx, "SELECT text, checksum FROM memories").Scan(&served, &sum)
	return served, bytes.Equal(sum, checksum(served)), errors.Join(create, edit, read)
}

// editEntries replaces text in a store's database behind its back, and returns how many rows it changed.
func editEntries(ctx context.Context, path, from, to string) (int64, error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return 0, err
	}
	defer db.Close()
	result, err := db.ExecContext(ctx, "UPDATE entries SET body = unhex(replace(hex(body), hex(?1), hex(?2))) WHERE instr(hex(body), hex(?1))", from, to)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}
