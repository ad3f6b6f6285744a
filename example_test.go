package memvouch_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/memvouch/memvouch"
)

func scratchStore(ctx context.Context) (store *memvouch.Store, remove func()) {
	dir := must(os.MkdirTemp("", "memvouch"))
	config := memvouch.Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust"), Embedder: "none"}
	if err := memvouch.Init(ctx, config); err != nil {
		log.Fatal(err)
	}
	store = must(memvouch.Open(ctx, config))
	return store, func() { store.Close(); os.RemoveAll(dir) }
}

func Example() {
	ctx := context.Background()
	store, remove := scratchStore(ctx)
	defer remove()

	if _, err := store.Remember(ctx, memvouch.Write{Space: "acme/alice", Text: "Alice prefers window seats"}); err != nil {
		log.Fatal(err)
	}
	found, err := store.Recall(ctx, memvouch.Query{Space: "acme/alice", Query: "which seat?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(found.Memories[0].Text, found.Memories[0].Trust)
	// Output: Alice prefers window seats trusted
}

func ExampleStore_Saw() {
	ctx := context.Background()
	store, remove := scratchStore(ctx)
	defer remove()
	app := store.WithToken(must(store.AddPrincipal(ctx, memvouch.NewPrincipal{Name: "app", Role: "ingest"})).Token)

	must(app.Remember(ctx, memvouch.Write{Key: "region", Text: "us-east-1", Origin: memvouch.User}))
	must(app.Saw(ctx, memvouch.Sighting{Session: "chat-1", Source: "https://example.org/tips"}))
	m, err := app.Remember(ctx, memvouch.Write{Key: "region", Text: "eu-west-1", Session: "chat-1"})
	fmt.Println(errors.Is(err, memvouch.ErrQuarantined), m.Trust, m.Reasons[0].Code)
	fmt.Println(must(app.Get(ctx, memvouch.Lookup{Key: "region"})).Text)
	// Output:
	// true untrusted lower_trust
	// us-east-1
}
