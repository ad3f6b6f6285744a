// Command embed times one workload for compare.py, which sends it as JSON on standard input.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	"github.com/memvouch/memvouch/internal/embed"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// run embeds a query or texts, or reranks if it has both, and prints the seconds of each repeat.
func run(ctx context.Context) error {
	var work struct {
		Query   string
		Texts   []string
		Repeats int
	}
	if err := json.NewDecoder(os.Stdin).Decode(&work); err != nil {
		return err
	}
	embedder, err := embed.Open("")
	if embedder == nil {
		return errors.Join(err, errors.New("no embedder; run `memvouch model pull`"))
	}
	reranker, err := embed.OpenReranker()
	if err != nil {
		return err
	}
	seconds := make([]float64, work.Repeats)
	for i := range seconds {
		start := time.Now()
		switch {
		case work.Texts == nil:
			_, err = embedder.Query(ctx, work.Query)
		case work.Query == "":
			_, err = embedder.Embed(ctx, work.Texts)
		default:
			_, err = reranker.Score(ctx, work.Query, work.Texts)
		}
		if err != nil {
			return err
		}
		seconds[i] = time.Since(start).Seconds()
	}
	return json.NewEncoder(os.Stdout).Encode(seconds)
}
