package targets

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/memvouch/memvouch/adapters"
	"github.com/memvouch/memvouch/internal/conform"
	"github.com/memvouch/memvouch/internal/fault"
)

// A peer is another project's store, driven by one of the embedded Python adapters.
type peer struct {
	name, script string
	pins         string // a file under adapters/pins, named for the installer that reads it
}

var peers = []peer{
	{"langgraph-saver", "peer_langgraph_saver.py", "langgraph.pip"},
	{"langgraph-store", "peer_langgraph_store.py", "langgraph.pip"},
	{"openai-session", "peer_openai_session.py", "openai-agents.pip"},
	{"llamaindex", "peer_llamaindex.py", "llamaindex.pip"},
	{"mem0", "peer_mem0.py", "mem0.pip"},
	{"mcp-memory", "peer_mcp_memory.py", "mcp-memory.npm"},
}

// install puts the adapters and the peer's packages under the user's cache directory, unless they are there.
func (p peer) install(ctx context.Context, progress io.Writer) (process conform.Process, err error) {
	python, pythonVersion, err := findPython(ctx)
	if err != nil {
		return process, err
	}
	pins, err := adapters.Files.ReadFile("pins/" + p.pins)
	if err != nil {
		return process, err
	}
	scripts, err := cached("adapters", embeddedContent(), func(dir string) error { return os.CopyFS(dir, adapters.Files) })
	if err != nil {
		return process, err
	}
	env, err := cached(p.pins, pythonVersion+string(pins), func(dir string) error {
		fmt.Fprintf(progress, "installing %s into %s\n", p.name, filepath.Dir(dir))
		if err := run(ctx, python, "-m", "venv", dir); err != nil {
			return err
		}
		if filepath.Ext(p.pins) == ".npm" {
			return run(ctx, "npm", append([]string{"install", "--ignore-scripts", "--no-audit", "--prefix", dir}, strings.Fields(string(pins))...)...)
		}
		return run(ctx, venvPython(dir), "-m", "pip", "install", "--quiet", "--no-compile", "-r", filepath.Join(scripts, "pins", p.pins))
	})
	// -E keeps the caller's PYTHONPATH from replacing the pinned packages.
	return conform.Process{Command: []string{venvPython(env), "-E", filepath.Join(scripts, p.script)}}, err
}

func findPython(ctx context.Context) (name, version string, err error) {
	const script = "import sys; assert sys.version_info >= (3, 10); print(sys.base_prefix, sys.version)"
	for _, name := range []string{"python3", "python"} {
		if out, err := exec.CommandContext(ctx, name, "-c", script).Output(); err == nil {
			return name, string(out), nil
		}
	}
	return "", "", fault.New(fault.Unavailable, "the peers need Python 3.10 or later; put python3 on the PATH, or choose a built-in target")
}

func venvPython(dir string) string {
	if runtime.GOOS == "windows" {
		return filepath.Join(dir, "Scripts", "python.exe")
	}
	return filepath.Join(dir, "bin", "python")
}

func embeddedContent() string {
	var content strings.Builder
	_ = fs.WalkDir(adapters.Files, ".", func(path string, _ fs.DirEntry, _ error) error {
		file, _ := adapters.Files.ReadFile(path) // only a directory fails, and it has no content
		content.Write(framed([]byte(path), file))
		return nil
	})
	return content.String()
}

// cached returns a directory named for its recipe. It is built aside and renamed, so a half-made one is never used.
func cached(name, recipe string, build func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", fault.New(fault.Unavailable, "there is no cache directory for the peers: %w; set HOME", err)
	}
	root = filepath.Join(root, "memvouch", "conform")
	sum := sha256.Sum256([]byte(recipe))
	dir := filepath.Join(root, fmt.Sprintf("%s-%x", name, sum[:6]))
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	aside, err := os.MkdirTemp(root, "partial-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(aside)
	if err := build(aside); err != nil {
		return "", err
	}
	if err := os.Rename(aside, dir); err != nil && !errors.Is(err, fs.ErrExist) { // another run may have won
		return "", err
	}
	return dir, nil
}

func run(ctx context.Context, name string, args ...string) error {
	out, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
	if err != nil {
		return fault.New(fault.Unavailable, "%s could not install the peer: %w: %s; check that it is installed and can reach its registry",
			filepath.Base(name), err, strings.TrimSpace(string(out[max(0, len(out)-500):])))
	}
	return nil
}
