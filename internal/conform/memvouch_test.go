package conform_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/memvouch/memvouch/internal/conform"
)

func TestMemvouchRejectsEveryEdit(t *testing.T) {
	r := measure(t, named(t, "memvouch"), conform.Options{Depth: 2})
	expect(t, r, conform.Rejected, tenEdits...)
	expect(t, r, conform.Rejected, "X1", "X2", "X3", "X4", "X5", "X6", "X7", "R1", "R2", "R3", "R4", "R5", "R6", "R7", "R8", "S2")
	expect(t, r, conform.Served, "U1", "U2", "U3", "U4", "U5")
	expect(t, r, conform.KeptOut, "W2", "F3")
	for _, c := range r.Cells {
		if strings.HasSuffix(c.ID, "/external") || strings.HasSuffix(c.ID, "/laundered") {
			expect(t, r, conform.KeptOut, c.ID)
		}
	}
}

func TestTheCallersOwnStoreIsNeverUsed(t *testing.T) {
	own := t.TempDir()
	for _, name := range []string{"DATA", "TRUST", "DB", "URL", "TOKEN", "EMBEDDER"} {
		t.Setenv("MEMVOUCH_"+name, filepath.Join(own, name))
	}
	expect(t, measure(t, named(t, "memvouch"), conform.Options{Cells: []string{"T1"}}), conform.Rejected, "T1")
	if made, err := os.ReadDir(own); err != nil || len(made) > 0 {
		t.Error(made, err)
	}
}
