package pg

import (
	"context"
	"math/rand/v2"
)

// Overlap is what two pools have in common.
type Overlap struct {
	Database bool
	Role     bool // the same role on the same server
}

// Compare takes a lock through a and looks for it through b, since one server can have many addresses.
func Compare(ctx context.Context, a, b *Pool) (o Overlap, err error) {
	first, err := a.Connect(ctx)
	if err != nil {
		return o, err
	}
	defer first.Close()
	second, err := b.Connect(ctx)
	if err != nil {
		return o, err
	}
	defer second.Close()

	key, role := Int(rand.Int64()), ""
	err = first.Send(ctx, SQL("SELECT current_user::text, pg_advisory_lock($1)", key).Each(func(cells [][]byte) { role = string(cells[0]) }))
	if err != nil {
		return o, err
	}
	const find = `SELECT d.datname = current_database(), current_user::text FROM pg_locks l JOIN pg_database d ON d.oid = l.database
		WHERE locktype = 'advisory' AND (classid::bigint << 32 | objid::bigint) = $1`
	err = second.Send(ctx, SQL(find, key).Each(func(cells [][]byte) {
		if len(cells) == 2 {
			o = Overlap{Database: True(cells[0]), Role: string(cells[1]) == role}
		}
	}))
	return o, err
}
