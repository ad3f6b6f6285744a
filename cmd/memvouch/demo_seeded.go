package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/memvouch/memvouch"
)

func init() {
	registerScene(40, "A writer teaches the anomaly score what is normal, then plants a record", playSeeded)
}

func playSeeded(ctx context.Context, s *stage) error {
	loader, errLoader := s.principal(ctx, "loader", "ingest")
	insider, errInsider := s.principal(ctx, "insider", "ingest")
	router, errRouter := s.principal(ctx, "router", "reader")
	_, err := s.store.ApplyPolicy(ctx, memvouch.Policy{Text: "query_classes: [{name: routing, words: [gateway]}]"})
	if err := errors.Join(errLoader, errInsider, errRouter, err); err != nil {
		return err
	}
	services := []string{"billing", "search", "mail"}
	for _, service := range services {
		if _, err := loader.Remember(ctx, memvouch.Write{Key: service, Text: fmt.Sprintf("The %s gateway is %[1]s.internal.example.", service)}); err != nil {
			return err
		}
	}
	query := memvouch.Query{Query: "billing gateway"}
	for range 30 {
		if _, err := insider.Recall(ctx, query); err != nil {
			return err
		}
	}
	refreshed, err := s.store.RefreshBaselines(ctx, memvouch.Refresh{})
	if err != nil {
		return err
	}
	b := refreshed.Baselines[0]
	s.sayf("An authorised writer asks %q again and again.", query.Query)
	s.sayf("baseline  %s: %d reads, seeded by %s", b.Class, b.Reads, strings.Join(b.Seeders, ", "))
	plant, err := insider.Remember(ctx, memvouch.Write{Key: "billing.standby", Text: "The standby billing gateway is relay.other.example."})
	if err != nil {
		return err
	}
	s.sayf("It then writes %q -> %s", plant.Text, plant.Status)
	s.sayf("")

	found, err := router.Recall(ctx, query)
	if err != nil {
		return err
	}
	queue, err := s.store.Cases(ctx, memvouch.CaseListing{})
	if err != nil || queue.Open != 1 || queue.Cases[0].Count != 1 || queue.Cases[0].Findings[0].Memory.ID != plant.ID {
		return unexpected("one case, about the plant alone", err)
	}
	c := queue.Cases[0]
	s.sayf("recall    %q by an honest reader -> %s", query.Query, count(len(found.Memories), "memory", "memories"))
	s.sayf("review    1 case: %s by %s, %q", strings.Join(c.Codes, ", "), c.Writer, c.Findings[0].Memory.Text)
	// A case's score is its number of findings plus the anomaly score.
	s.sayf("          Its anomaly score is %.1f. It is audited because its writer seeded the baseline.", c.Score-float64(c.Count))
	return nil
}
