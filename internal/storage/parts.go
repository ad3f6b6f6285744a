package storage

import (
	"context"
	"math"
)

// Parts calls fn with changes that together make an empty database a copy of from. Each has the seal.
func Parts(ctx context.Context, from Snapshot, fn func(*Change) error) error {
	seal, _, err := from.Seal()
	if err != nil {
		return err
	}
	send := func(part *Change) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		part.Seal = seal
		return fn(part)
	}
	for first, more := int64(math.MinInt64), true; more; {
		part := new(Change)
		if part.Entries, more, err = from.Entries(first, math.MaxInt64, true); err != nil {
			return err
		}
		if more {
			first = part.Entries[len(part.Entries)-1].Pos + 1
		}
		if err := send(part); err != nil {
			return err
		}
	}
	for _, table := range []Table{Tree, Directory} {
		for first, more := int64(math.MinInt64), true; more; {
			var pages []Page
			if pages, more, err = from.Pages(table, first, math.MaxInt64); err != nil {
				return err
			}
			if more {
				first = pages[len(pages)-1].ID + 1
			}
			part := &Change{Tree: pages}
			if table == Directory {
				part = &Change{Directory: pages}
			}
			if err := send(part); err != nil {
				return err
			}
		}
	}
	return nil
}
