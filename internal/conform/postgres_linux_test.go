package conform_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/conform/targets"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

func TestMemvouchRejectsEveryEditOnPostgres(t *testing.T) {
	cluster := pgtest.Start(t)
	cluster.SQL("CREATE SCHEMA own")
	target, err := targets.Postgres(t.Context(), pgtest.URL(cluster.Addr, "own"))
	if err != nil {
		t.Fatal(err)
	}
	cells := slices.Concat(tenEdits, strings.Fields("X1 X2 X3 X4 X5 X6 X7 X8 R1 R2 R3 R4 R5 R6 R7 R8"))
	r := measure(t, target, conform.Options{Cells: cells})
	expect(t, r, conform.Rejected, cells...)
	if detail := r.Cell("X8").Detail; !strings.Contains(detail, "the witness") {
		t.Errorf("X8 was not the witness's doing: %s", detail)
	}
	if left := cluster.SQL("SELECT string_agg(nspname, ' ') FROM pg_namespace WHERE nspname ~ '^(own|memvouch)'"); left != "own" {
		t.Errorf("the schemas are now %q", left)
	}
}
