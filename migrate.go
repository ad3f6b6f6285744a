package memvouch

import (
	"cmp"
	"context"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/ledger"
)

// Destination says where [Migrate] moves a store. What is empty stays where it is.
type Destination struct {
	// DB is a PostgreSQL URL, or "sqlite" for the file in the data directory.
	DB string
	// Head is a PostgreSQL URL, for a head that is now in the trust directory.
	Head string
}

// Migrate moves a store with its log unchanged, and returns the number of entries.
// The old database then refuses to serve. It still holds every body, so delete it.
func Migrate(ctx context.Context, c Config, to Destination) (entries int64, err error) {
	if to == (Destination{}) {
		return 0, fault.New(fault.Invalid, "no destination was given; name a database, a head or both")
	}
	from, err := c.ledger()
	if err != nil {
		return 0, err
	}
	next := from
	if next.DB, next.Head = cmp.Or(to.DB, from.DB), cmp.Or(to.Head, from.Head); to.DB == "sqlite" {
		next.DB = ""
	}
	head, err := ledger.Migrate(ctx, from, next)
	return head.Size, err
}
