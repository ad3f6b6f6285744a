package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"runtime"
	"strings"

	"github.com/memvouch/memvouch"
)

func (b *bench) start() {
	query := newCorpus().text(6)
	var recalls []func(int)
	for _, n := range []int{*entries, *entries / 100} {
		config := b.create()
		b.cli(config, "import", b.file(n, 100))
		recalls = append(recalls, func(i int) { b.cli(config, "recall", query, "--space", fmt.Sprint("s/", i*7919%(n/100))) })
	}
	m := medians(*rounds/10, recalls...)
	compare(fmt.Sprintf("Starting the CLI and recalling from a space of 100, at %d entries against %d", *entries, *entries/100), m[0], m[1])
}

func (b *bench) recall() {
	config, c := b.create(), newCorpus()
	store := must(memvouch.Open(ctx, config))
	var probes []memvouch.Row
	for done := 0; done < *memories; {
		var part memvouch.Rows
		for ; len(part.Rows) < 1000 && done < *memories; done++ {
			part.Rows = append(part.Rows, memvouch.Row{Text: c.memory(), Vector: c.vector()})
		}
		part.Rows[0].Key = fmt.Sprint(done)
		must(store.ImportRows(ctx, part))
		// Screening takes a few of these made-up texts for keyword stuffing.
		if _, err := store.Get(ctx, memvouch.Lookup{Key: part.Rows[0].Key}); !errors.Is(err, memvouch.ErrWithheld) {
			probes = append(probes, part.Rows[0])
		}
	}
	check(store.Close())

	cold := func(int) { b.cli(config, "recall", c.text(6)) }
	hash := func(int) {
		scan(config, true, "SELECT * FROM entries WHERE stream = (SELECT stream FROM entries WHERE pos = 1)")
	}
	first, m := timed(func() { cold(0) }), medians(9, cold, hash)
	compare(fmt.Sprintf("Cold CLI recall by words in a space of %d, against reading and hashing its rows", *memories), m[0], m[1])
	compare("The first one, which builds the cached index", first, m[1])

	before := heap()
	store = must(memvouch.Open(ctx, config))
	defer store.Close()
	for _, probe := range probes { // a fast wrong answer is worth nothing
		words := strings.Join(strings.Fields(probe.Text)[:3], " ")
		if !holds(must(store.Recall(ctx, memvouch.Query{Query: words, Vector: probe.Vector})).Memories, probe.Text) {
			log.Panic("a memory was not found by its own vector and first words")
		}
	}
	state("Heap that the space takes, with vectors", heap()-before)

	must(store.Remember(ctx, memvouch.Write{Space: "small", Key: "k", Text: c.memory()}))
	queries := make([]memvouch.Query, *rounds/4)
	for i := range queries {
		queries[i] = memvouch.Query{Query: c.text(6), Vector: probes[i%len(probes)].Vector}
	}
	vectors := bytes.Repeat([]byte{1}, *memories*dimensions)
	m = medians(len(queries),
		func(i int) { must(store.Recall(ctx, queries[i])) },
		func(int) { runtime.KeepAlive(bytes.IndexByte(vectors, 0)) },
		func(int) { must(store.Get(ctx, memvouch.Lookup{Space: "small", Key: "k"})) })
	compare("Hybrid recall, verified and logged, against reading the int8 vectors plus one logged read", m[0], m[1]+m[2])
}

func holds(found []memvouch.Memory, text string) bool {
	for _, m := range found {
		if m.Text == text {
			return true
		}
	}
	return false
}

func heap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
