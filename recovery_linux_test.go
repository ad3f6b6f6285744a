package memvouch_test

import (
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

func TestWaysOutOnPostgreSQL(t *testing.T) {
	data, heads := pgtest.Start(t), pgtest.Start(t)
	for name, test := range waysOut {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, memvouch.Config{DB: data.URL(), Head: heads.URL()})
			_, schema, _ := strings.Cut(s.config.DB, "schema=")
			s.edit = func(sql string) { must(data.Try(strings.ReplaceAll(sql, "@", schema))) }
			test(t, s)
		})
	}
}
