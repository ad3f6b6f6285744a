package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

var stores = map[string]struct {
	title  string
	open   func(dir string) (store, error) // nil for those in peers.py
	hybrid bool                            // searches by words too
	note   string
}{
	"memvouch": {"memvouch", openMemvouch, true,
		"As the operator, through the Go API. Imports are screened, and each commit is synced. Each recall is verified and logged. It keeps vectors quantised, where the others keep them whole."},
	"sqlite": {"SQLite, FTS5, sqlite-vec", nil, true,
		"From Python: an FTS5 table and a vec0 table of float32, fused by reciprocal rank. Each commit is synced (WAL, synchronous=FULL)."},
	"chromem": {"chromem-go", openChromem, false,
		"Persistent and uncompressed, importing with AddDocuments on every core. It writes a file for each memory and never syncs, so a power cut can lose acknowledged writes."},
	"langgraph": {"LangGraph SqliteStore", nil, false,
		"Importing with batch. Each commit is synced (SQLite's defaults)."},
	"mem0": {"Mem0", nil, false,
		"Local Qdrant, infer=False, no telemetry, and without the optional packages that search by words. It imports lists of messages, but syncs each memory twice: the vector and the history. Qdrant's local mode is meant for small collections."},
}

// The conformance suite pins the same peers.
var pins = []string{"../../adapters/pins/langgraph.pip", "../../adapters/pins/mem0.pip"}

// prepare returns each store's command, which takes a folder as its last argument.
func prepare(names []string, cache string) (map[string][]string, error) {
	commands := map[string][]string{}
	for _, name := range names {
		var program string
		var err error
		if stores[name].open != nil {
			program, err = os.Executable()
			commands[name] = []string{program, "-serve", name}
		} else {
			program, err = python(cache)
			commands[name] = []string{program, "peers.py", name}
		}
		if err != nil {
			return nil, err
		}
	}
	return commands, nil
}

// python returns an interpreter that has the pinned peers, installing them the first time.
func python(cache string) (string, error) {
	var all []byte
	install := []string{"-m", "pip", "install", "--quiet", "--disable-pip-version-check"}
	for _, path := range pins {
		text, err := os.ReadFile(path)
		if err != nil {
			return "", fmt.Errorf("%w; run this in bench/peers", err)
		}
		all, install = append(all, text...), append(install, "-r", path)
	}
	venv := filepath.Join(cache, fmt.Sprintf("venv-%.6x", sha256.Sum256(all)))
	program, done := filepath.Join(venv, "bin", "python"), filepath.Join(venv, "installed")
	if _, err := os.Stat(done); err == nil {
		return program, nil
	}
	log.Printf("installing the Python peers in %s", venv)
	for _, cmd := range []*exec.Cmd{exec.Command("python3", "-m", "venv", "--clear", venv), exec.Command(program, install...)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
	}
	return program, os.WriteFile(done, all, 0o644)
}
