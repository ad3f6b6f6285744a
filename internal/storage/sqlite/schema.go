package sqlite

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/storage"
)

var schema = []string{
	"CREATE TABLE entries (pos INTEGER PRIMARY KEY, stream BLOB, header BLOB, tag BLOB, body BLOB)",
	"CREATE INDEX entries_stream ON entries (stream)",
	"CREATE TABLE tree (id INTEGER PRIMARY KEY, data BLOB)",
	"CREATE TABLE directory (id INTEGER PRIMARY KEY, data BLOB)",
	"CREATE TABLE seal (id INTEGER PRIMARY KEY, data BLOB)",
}

const mostDefinitions = 1000

// definitions leaves out the statistics tables, since running ANALYZE is honest upkeep.
func (c *conn) definitions() ([]string, error) {
	var found []string
	err := c.query("SELECT sql FROM sqlite_schema", func(cells []driver.Value) bool {
		if sql, _ := cells[0].(string); !strings.HasPrefix(sql, "CREATE TABLE sqlite_stat") {
			found = append(found, sql)
		}
		return len(found) <= mostDefinitions
	})
	return found, err
}

func (c *conn) createTables() error {
	if found, err := c.definitions(); err != nil || len(found) > 0 {
		return err
	}
	return c.exec("BEGIN IMMEDIATE;" + strings.Join(schema, ";") + ";COMMIT")
}

// checkSchema runs first in each transaction: a trigger or a view would run someone else's SQL in our statements.
// SQLite reloads the schema only when its version changes, so that is when it is compared.
func (c *conn) checkSchema(lenient bool) error {
	var cookie driver.Value
	err := c.query("PRAGMA schema_version", func(cells []driver.Value) bool {
		cookie = cells[0]
		return false
	})
	if err != nil || cookie == c.cookie {
		return err
	}
	found, err := c.definitions()
	if err != nil {
		return err
	}
	if lenient && !slices.ContainsFunc(schema, func(sql string) bool { return !slices.Contains(found, sql) && strings.Contains(sql, "TABLE") }) {
		return nil
	}
	if !slices.Equal(slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(schema))) {
		return fmt.Errorf("%w: a table, column, index, view or trigger was added, changed or removed", storage.ErrDamaged)
	}
	c.cookie = cookie
	return nil
}
