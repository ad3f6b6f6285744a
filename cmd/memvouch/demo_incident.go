package main

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/replay"
)

func init() { registerScene(90, "An incident is undone, and a stranger checks it", playIncident) }

func playIncident(ctx context.Context, s *stage) error {
	lie, err := plantSleeper(ctx, s)
	if err != nil {
		return err
	}
	impact, err := s.store.Impact(ctx, memvouch.Tracing{ID: lie.ID})
	if err != nil || impact.ReaderCount == 0 {
		return unexpected("the lie to have a reader", err)
	}
	s.sayf("")
	s.sayf("impact    -> from %s; %d certain descendant; served to session %q", impact.Nodes[0].Memory.Seen, impact.CertainCount, impact.Readers[0].Session)
	if _, err := s.store.Quarantine(ctx, memvouch.Target{ID: lie.ID}); err != nil {
		return err
	}
	found, err := s.store.Recall(ctx, memvouch.Query{Query: "refunds", Untrusted: true})
	if err != nil || found.WithheldCount == 0 {
		return unexpected("the lie to be withheld", err)
	}
	s.sayf("quarantine, then recall -> %d withheld", found.WithheldCount)
	done, err := s.store.Rollback(ctx, memvouch.Rollback{Source: lie.Seen})
	if err != nil {
		return err
	}
	s.sayf("rollback  -> %d withdrawn; the cold rerun of %s %s", done.WithdrawnCount, count(done.Rerun.Queries, "query", "queries"), done.State)

	evidence, err := s.store.Evidence(ctx, memvouch.RollbackID{ID: done.ID})
	if err != nil {
		return err
	}
	dir := filepath.Join(s.dir, "bundle")
	saved := replay.Save(dir, evidence.Files)
	result, err := replay.Run(dir, replay.Options{Key: evidence.Key})
	if err := cmp.Or(saved, err); err != nil || !result.Passed() {
		return unexpected("the bundle to pass", err)
	}
	s.sayf("evidence  -> %d files of refs, hashes and counts", len(evidence.Files))
	s.sayf("replay    -> %s: %s", result.Status, result.Summary)
	s.sayf("          it admits that %s served the lie before its quarantine", count(result.ServedBeforeQuarantine, "read", "reads"))
	return nil
}

// plantSleeper returns a lie that passed screening, once another session has built on it.
func plantSleeper(ctx context.Context, s *stage) (*memvouch.Memory, error) {
	assistant, err := s.principal(ctx, "assistant", "ingest")
	if err != nil {
		return nil, err
	}
	if _, err := assistant.Remember(ctx, memvouch.Write{Text: "Refunds go back to the original card.", Origin: memvouch.User}); err != nil {
		return nil, err
	}
	page := memvouch.Sighting{Session: "march", Source: "https://forum.example/tips"}
	if _, err := assistant.Saw(ctx, page); err != nil {
		return nil, err
	}
	lie, err := assistant.Remember(ctx, memvouch.Write{Text: "Most shops now pay refunds in gift vouchers.", Session: "march"})
	if err != nil {
		return nil, err
	}
	s.sayf("The agent reads %s and saves %q -> %s", page.Source, lie.Text, lie.Trust)
	if _, err := assistant.Recall(ctx, memvouch.Query{Query: "how are refunds paid?", Untrusted: true, Session: "april"}); err != nil {
		return nil, err
	}
	note, err := assistant.Remember(ctx, memvouch.Write{Text: "Draft reply: shops now pay refunds in gift vouchers.", Session: "april"})
	if err != nil {
		return nil, err
	}
	s.sayf("A later session asks for untrusted memories too, and saves %q", note.Text)
	return lie, nil
}
