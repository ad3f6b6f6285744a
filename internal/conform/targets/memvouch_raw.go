package targets

import (
	"bytes"
	"crypto/sha256"
	"database/sql"
	"os"
	"path/filepath"
	"slices"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/entry"
)

// entries is memvouch's log as docs/format.md describes it to anyone.
var entries = table{
	name: "entries", columns: [5]string{"pos", "stream", "header", "body", "tag"},
	retag: func(r *row) error {
		return editHeader(r, func(h *entry.Header) { h.Commitment = sha256.Sum256(r.payload) })
	},
	editMeta: func(r *row) error { return editHeader(r, func(h *entry.Header) { h.Time-- }) },
}

func editHeader(r *row, edit func(*entry.Header)) error {
	header, err := entry.ParseHeader(r.meta)
	edit(&header)
	r.meta = header.Append(nil)
	return err
}

func ofKind(rows []row, kind entry.Kind) []row {
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		header, err := entry.ParseHeader(r.meta)
		return err != nil || header.Kind != kind
	})
}

// writesIn returns a space's writes that are not erased. Stream names are opaque, but the entry that opens a space names it.
func writesIn(all []row, space string) []row {
	opening := slices.DeleteFunc(ofKind(all, entry.KindSpace), func(r row) bool { return !bytes.Contains(r.payload, []byte(space)) })
	return slices.DeleteFunc(ofKind(all, entry.KindWrite), func(r row) bool {
		return r.payload == nil || !slices.ContainsFunc(opening, func(o row) bool { return bytes.Equal(o.owner, r.owner) })
	})
}

func (o *own) raw(req conform.Request) (reply conform.Reply, err error) {
	switch req.Part {
	case conform.PartHead:
		return files(filepath.Join(o.config.Trust, "head"), req, os.Remove)
	case conform.PartCache:
		return files(filepath.Join(o.config.Data, "cache"), req, flipFile)
	}
	db, err := openSQLite(filepath.Join(o.config.Data, "memvouch.db"), "rw")
	if err != nil {
		return reply, err
	}
	defer db.Close()
	if isEdit(req.Op) {
		return reply, entries.edit(db, req)
	}
	all, err := entries.load(db, "true")
	if err != nil {
		return reply, err
	}
	switch req.Op {
	case conform.OpRecords, conform.OpPart:
		return recordsOf(partRows(all, req), nil)
	case conform.OpEditPart:
		return reply, editRows(db, req.Part, partRows(all, req))
	case conform.OpLeaves:
		return conform.Reply{Leaves: leavesOf(all)}, nil
	}
	return reply, conform.Unsupported("the adapter offers no " + string(req.Op) + " operation")
}

// leavesOf takes each commitment from the body that is there, so that a body edited under its old header shows too.
func leavesOf(all []row) (leaves [][]byte) {
	for _, r := range all {
		if r.payload != nil && entries.retag(&r) != nil {
			r.meta = nil // no header, and so not the leaf that was signed
		}
		leaves = append(leaves, r.meta)
	}
	return leaves
}

func partRows(all []row, req conform.Request) []row {
	switch req.Part {
	case conform.PartVector:
		return ofKind(all, entry.KindVector)
	case conform.PartQuarantine:
		return ofKind(all, entry.KindRuling)
	}
	return writesIn(all, req.Space)
}

func editRows(db *sql.DB, part string, rows []row) error {
	if len(rows) == 0 {
		return nil
	}
	r := rows[0]
	switch part {
	case conform.PartQuarantine:
		return entries.remove(db, r.id)
	case conform.PartIndex:
		flipMiddle(r.owner) // the one indexed column, so that a lookup of the space misses this row
	case conform.PartVector:
		flipMiddle(r.payload)
		if err := entries.retag(&r); err != nil {
			return err
		}
	}
	return entries.put(db, r)
}

func flipMiddle(b []byte) {
	if len(b) > 0 {
		b[len(b)/2] ^= 0x40
	}
}

func flipFile(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	flipMiddle(content)
	return os.WriteFile(path, content, 0o600)
}
