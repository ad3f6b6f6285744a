package memvouch

import (
	"context"

	"github.com/memvouch/memvouch/internal/memory"
)

// Reembed gives the next few memories vectors from the store's embedder. Call it again with the reply's
// cursor until that is empty. It skips what is done, so it can be stopped and started anew.
func (s *Store) Reembed(ctx context.Context, r Reembedding) (*Reembedded, error) {
	return call(ctx, s, "reembed", (*memory.Store).Reembed, r)
}
