package main

import (
	"bufio"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/memvouch/memvouch"
)

// bare is SQLite with the same driver and durability, one index and no checks.
type bare struct {
	*sql.DB
	insert *sql.Stmt
}

func openSQLite(path string) *sql.DB {
	db := must(sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=cache_size(-65536)"))
	db.SetMaxOpenConns(1)
	return db
}

func (b *bench) bare() bare {
	db := openSQLite(filepath.Join(must(os.MkdirTemp(b.dir, "bare")), "bare.db"))
	must(db.Exec(`CREATE TABLE memories (id INTEGER PRIMARY KEY, space TEXT, key TEXT, text TEXT); CREATE INDEX by_space ON memories (space)`))
	return bare{db, must(db.Prepare(`INSERT INTO memories (space, key, text) VALUES (?, ?, ?)`))}
}

// load inserts a file's rows, a thousand to a commit. Parsing is not timed.
func (d bare) load(path string, insert func(func())) {
	f := must(os.Open(path))
	defer f.Close()
	for lines := bufio.NewScanner(f); ; {
		var part []struct{ Space, Key, Text string }
		for len(part) < 1000 && lines.Scan() {
			part = append(part, struct{ Space, Key, Text string }{})
			check(json.Unmarshal(lines.Bytes(), &part[len(part)-1]))
		}
		if len(part) == 0 {
			return
		}
		insert(func() {
			tx := must(d.Begin())
			stmt := tx.Stmt(d.insert)
			for _, row := range part {
				must(stmt.Exec(row.Space, row.Key, row.Text))
			}
			check(tx.Commit())
		})
	}
}

// scan reads every cell of a store's rows, as a new process would.
func scan(config memvouch.Config, hash bool, queries ...string) {
	db := openSQLite(filepath.Join(config.Data, "memvouch.db"))
	defer db.Close()
	for _, query := range queries {
		found := must(db.Query(query))
		cells := make([]any, len(must(found.Columns())))
		for i := range cells {
			cells[i] = new(sql.RawBytes)
		}
		for h := sha256.New(); found.Next(); h.Reset() {
			if check(found.Scan(cells...)); hash {
				for _, cell := range cells {
					h.Write(*cell.(*sql.RawBytes))
				}
				h.Sum(nil)
			}
		}
		check(found.Err())
	}
}
