package memvouch

import (
	"strings"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/client"
	"github.com/memvouch/memvouch/internal/memory"
	"github.com/memvouch/memvouch/internal/route"
)

// Connect returns the store that a server holds, as the holder of a token sees it. It sends nothing until the first call.
//
// Calls have the outcomes that they have locally, and wait as long as their context allows. A change whose reply
// is lost fails with [ErrOutcomeUnknown], after a few more tries if it has an idempotency key.
func Connect(url, token string) (*Store, error) {
	c, err := client.New(url)
	if err != nil {
		return nil, err
	}
	return &Store{remote: c, caller: api.Caller{Token: strings.TrimSpace(token)}}, nil
}

func init() {
	route.Attach = func(store any, watch route.Watcher) (*memory.Store, any) {
		watched := *store.(*Store)
		watched.watch = watch
		return watched.local, &watched
	}
}
