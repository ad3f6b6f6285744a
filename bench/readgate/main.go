// Readgate plays a baseline-poisoning incident on a real store, and times the read gate.
//
//	go run ./bench/readgate                  # 4.2 million records
//	go run ./bench/readgate -records 100000
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
)

func main() {
	var size sizes
	flag.IntVar(&size.records, "records", 4_200_000, "honest records in the store")
	flag.IntVar(&size.spaces, "spaces", 1, "spaces that hold them")
	flag.IntVar(&size.writers, "writers", 6, "authorised writers that attack")
	flag.IntVar(&size.seeding, "seeding", 9000, "queries with which they seed the baseline")
	flag.IntVar(&size.plants, "plants", 31, "records that they then plant")
	flag.IntVar(&size.traffic, "traffic", 5000, "honest queries before the baseline, and again after the plants")
	flag.IntVar(&size.readLog, "read-log", 100_000, "reads after which a read and an opening are timed again; 0 skips that")
	parent := flag.String("dir", "", "where to make the scratch stores (default: the temporary directory)")
	flag.Parse()
	if err := run(size, *parent); err != nil {
		log.Fatal(err)
	}
}

func run(size sizes, parent string) error {
	if size.spaces < 1 || size.writers < 1 || size.plants < 1 || size.traffic < 1 || size.records < 2*size.plants*perService {
		return fmt.Errorf("the sizes do not fit; give at least one of each, and %d records for each plant", 2*perService)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp(parent, "readgate")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	r, err := play(ctx, dir, size, log.Printf)
	if err != nil {
		return err
	}
	fmt.Printf("%d records in %d spaces, %d writers, %d seeding queries, %d plants\n", size.records, size.spaces, size.writers, size.seeding, size.plants)
	fmt.Printf("%d honest records were served after the baseline\n", r.honestServed)
	fmt.Printf("disjointness:    %d plants, %d honest records, in %d cases\n", r.structure.plants, r.structure.honest, r.cases)
	fmt.Printf("score above %d:   %d plants, %d honest records\n", threshold, r.score.plants, r.score.honest)
	fmt.Printf("whole recall:    median %v, p99 %v\n", percentile(r.recalls, 50), percentile(r.recalls, 99))
	fmt.Printf("read gate in it: median %v, p99 %v, most %v\n", percentile(r.gate, 50), percentile(r.gate, 99), percentile(r.gate, 100))
	if size.readLog == 0 {
		return nil
	}
	read, open, err := growReadLog(ctx, dir, size.readLog)
	if err == nil {
		fmt.Printf("after %d reads, as a multiple of after %d: a read %.2f, opening and a first read %.2f\n", size.readLog, shortLog, read, open)
	}
	return err
}
