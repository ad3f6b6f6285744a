// Command pullmodels pulls both models into MEMVOUCH_MODELS, for the tests that need them.
package main

import (
	"context"
	"log"

	"github.com/memvouch/memvouch/internal/embed"
)

func main() {
	log.SetFlags(0)
	for _, name := range []string{"embedder", "reranker"} {
		dir, err := embed.Pull(context.Background(), name, nil)
		if err != nil {
			log.Fatal(err)
		}
		log.Printf("the %s is in %s", name, dir)
	}
}
