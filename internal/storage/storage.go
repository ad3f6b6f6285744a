// Package storage is the narrow interface to the database, which is not trusted.
//
// Whoever controls a backend can make it return anything, so it only moves bytes and the ledger checks them.
// A cell of the wrong type is returned as an empty, non-nil slice, which no check accepts.
package storage

import (
	"context"
	"errors"
	"fmt"
)

var (
	// ErrDamaged marks a database whose own structure is missing, corrupt or altered. Other errors are outages.
	ErrDamaged = errors.New("the database is damaged")
	// ErrReplaced marks a database that another took the place of while it was open.
	ErrReplaced = fmt.Errorf("%w", ErrDamaged)
	// ErrAbsent marks a database that is not there at all, perhaps because the wrong one was named.
	ErrAbsent = fmt.Errorf("%w", ErrDamaged)
	// ErrInDoubt marks a commit that failed but may still take effect.
	ErrInDoubt = errors.New("the database did not confirm the commit")
)

// Row is one entry as stored. Body is nil if there is none.
type Row struct {
	Pos                       int64
	Stream, Header, Tag, Body []byte
}

// Table names a table of numbered pages.
type Table int

// The tables of pages.
const (
	Tree Table = iota
	Directory
)

// Page is one row of a Table.
type Page struct {
	ID   int64
	Data []byte
}

// Change is all that one commit writes.
type Change struct {
	Entries   []Row
	Drops     []int64 // positions whose bodies are removed, after Entries are added
	Rewrites  []Row   // a new Tag and Body for rows that exist
	Tree      []Page  // added or replaced
	Directory []Page  // added or replaced
	Seal      []byte
}

// DB is a backend. It is safe for concurrent use.
type DB interface {
	// Read begins a snapshot, which holds every commit that returned before the call.
	Read(ctx context.Context) (Snapshot, error)
	// Audit is Read with nothing cached.
	Audit(ctx context.Context) (Snapshot, error)
	// Write begins a snapshot of the latest state and excludes other writers until it is closed.
	Write(ctx context.Context) (Writer, error)
	// Scrub clears what dropped bodies left in the backend's files, if anything. The caller holds the head's lock.
	// If wait is false it acts only if it knows of an unfinished scrub, and gives up at once when a reader is in the way.
	Scrub(ctx context.Context, wait bool) error
	// Replace makes the content that of from, atomically and durably, whatever state the tables are in.
	// Parts reads from. The caller holds the head's lock.
	Replace(ctx context.Context, from Snapshot) error
	// Compact gives back the disk space that dropped bodies took. The caller holds the head's lock.
	Compact(ctx context.Context) error
	// Bytes returns the disk space in use.
	Bytes(ctx context.Context) (int64, error)
	Close() error
}

// Snapshot is one consistent state, for one goroutine at a time.
// Methods that return a slice return the first part of the answer in ascending order, and whether to ask for more.
type Snapshot interface {
	// Seal returns the seal, nil if there is none, and the greatest position in use, -1 if there is none.
	Seal() (seal []byte, last int64, err error)
	// Entries returns the rows from first to last inclusive.
	Entries(first, last int64, bodies bool) (rows []Row, more bool, err error)
	// Stream returns the rows that the index lists for a stream, from first on.
	Stream(stream []byte, first int64) (rows []Row, more bool, err error)
	// Index reports all that the index lists, by stream and then position. fn must not use the snapshot.
	Index(fn func(stream []byte, pos int64)) error
	// Pages returns the pages from first to last inclusive.
	Pages(table Table, first, last int64) (pages []Page, more bool, err error)
	// Close ends the snapshot. It may be called again.
	Close()
}

// Writer is a snapshot that can be followed by one change.
type Writer interface {
	Snapshot
	// Commit applies the change atomically and durably. After an error other than ErrInDoubt nothing was written.
	// Only Close may follow.
	Commit(*Change) error
}
