package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/hook"
	"github.com/memvouch/memvouch/internal/install"
)

func (r *Report) hosts(ctx context.Context, t Target, store *memvouch.Store) {
	before, seen := len(r.Checks), map[string]bool{}
	for _, name := range install.Hosts {
		for _, project := range []string{"", t.Project} {
			if h, err := install.Locate(name, project); err == nil && !seen[h.Servers] {
				seen[h.Servers] = true
				r.host(ctx, t, store, h)
			}
		}
	}
	if len(r.Checks) == before {
		r.passf("hosts", "none is set up; `memvouch install HOST` adds one")
	}
}

func (r *Report) host(ctx context.Context, t Target, store *memvouch.Store, h *install.Host) {
	again := "run `memvouch install " + h.Name + "`"
	if h.Project != "" {
		again = "run `memvouch install " + h.Name + " --project .`"
	}
	s, err := h.Status()
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), ", and nothing")
		r.add(h.Name, Warning, cause, "mend the file, then "+again)
		return
	}
	_, lost := exec.LookPath(s.Server.Command)
	url, data := s.Server.Flag("--url"), s.Server.Flag("--data")
	switch {
	case s.Server.Command == "" && s.HookCommand == "":
	case s.Server.Command == "":
		r.add(h.Name, Problem, h.Servers+" does not list the server, though the hooks are there", again)
	case lost != nil:
		r.add(h.Name, Problem, fmt.Sprintf("%s names %s, which cannot be run", h.Servers, s.Server.Command), again)
	case len(s.MissingEvents) > 0:
		r.add(h.Name, Problem, fmt.Sprintf("%s has no hook for %s", h.Hooks, strings.Join(s.MissingEvents, ", ")), again)
	case s.HooksOff:
		r.add(h.Name, Problem, "every hook is switched off, so nothing records what the agent reads", "remove disableAllHooks from "+h.Hooks)
	case url != t.URL || data != "" && !samePath(data, t.Config.Data):
		r.add(h.Name, Warning, "it uses another store, "+url+data, "check that one with --url, or --data and --trust; or "+again)
	default:
		if err := principalsWork(ctx, h, s.Server, store); err != nil {
			r.failed(h.Name, err)
		} else if h.Hooks == "" {
			r.passf(h.Name, "the server is in %s; this host has no hooks", h.Servers)
		} else {
			r.passf(h.Name, "the server is in %s, and the hooks are in %s", h.Servers, h.Hooks)
		}
	}
}

// principalsWork finds a revoked or expired principal, for which the host would show little or nothing.
func principalsWork(ctx context.Context, h *install.Host, server install.Server, store *memvouch.Store) error {
	if store == nil {
		return nil
	}
	names := map[string]string{"agent": server.Flag("--as"), "ingest": hook.Principal}
	for _, role := range []string{"agent", "ingest"} {
		if role == "ingest" && h.Hooks == "" {
			continue
		}
		caller := store.As(names[role])
		if server.Flag("--token-file") != "" {
			token, err := os.ReadFile(h.TokenFile(role))
			if err != nil {
				return fmt.Errorf("%w; run `memvouch install %s`", err, h.Name)
			}
			caller = store.WithToken(strings.TrimSpace(string(token)))
		} else if names[role] == "" {
			continue
		}
		if _, err := caller.WhoAmI(ctx); err != nil {
			return err
		}
	}
	return nil
}

func samePath(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second) || filepath.Clean(a) == filepath.Clean(b)
}
