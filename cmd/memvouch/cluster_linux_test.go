package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/pg/pgtest"
)

// An installation is a shell whose commands all take the same flags, as every server of a company would.
type installation struct {
	*shell
	flags []string
}

func newInstallation(t *testing.T, flags ...string) installation {
	dir := t.TempDir()
	return installation{&shell{t, dir, filepath.Join(dir, "data"), filepath.Join(dir, "trust")}, flags}
}

func (in installation) with(flags ...string) installation {
	return installation{in.shell, slices.Concat(in.flags, flags)}
}

func (in installation) run(args ...string) outcome {
	return in.shell.run(slices.Concat(args, in.flags, []string{"--json"})...)
}

func (in installation) must(args ...string) string {
	in.t.Helper()
	return in.shell.must(slices.Concat(args, in.flags, []string{"--json"})...)
}

func (in installation) remember(text string) (id string) {
	in.t.Helper()
	return document[memvouch.Memory](in.t, in.must("remember", text)).ID
}

func (in installation) holds(want ...string) {
	in.t.Helper()
	in.must("verify")
	var got []string
	for line := range strings.Lines(in.must("export")) {
		got = append(got, document[memvouch.Memory](in.t, line).Text)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		in.t.Fatalf("the store holds %q, want %q", got, want)
	}
}

func (in installation) token(name, role string) string {
	return document[memvouch.Principal](in.t, in.must("principal", "add", name, "--role", role)).Token
}

func (in installation) serve(flags ...string) *serverProcess {
	server, err := startServer(in.data, in.trust, slices.Concat(in.flags, flags, []string{"--rate", "1000000"})...)
	noError(in.t, err)
	in.t.Cleanup(func() { kill(server) })
	return server
}

func kill(server *serverProcess) {
	_ = server.Process.Kill() // it may have been killed before
	_ = server.Wait()
}

func connectTo(t *testing.T, url, token string) *memvouch.Store {
	store, err := memvouch.Connect(url, token)
	noError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestOnPostgres(t *testing.T) {
	cluster := pgtest.Start(t)
	cluster.SQL("CREATE ROLE keeper LOGIN")
	cluster.SQL("CREATE DATABASE heads")
	headURL := func(role, schema string) string {
		return "postgres://" + role + "@" + cluster.Addr + "/heads?sslmode=disable&schema=" + schema
	}
	cluster.SQL("GRANT CREATE ON DATABASE heads TO keeper")

	t.Run("a head within the data's reach is refused", func(t *testing.T) {
		in := newInstallation(t, "--db", cluster.URL())
		alias := strings.Replace(cluster.URL(), "postgres@127.0.0.1", "keeper@localhost", 1)
		refusedClearly(t, in.run("init", "--head", alias), "own database", 2)
		refusedClearly(t, in.run("init", "--head", headURL("postgres", "h")), "one role", 2)
		refusedClearly(t, in.run("list"), "memvouch init", 7)
	})

	t.Run("no message shows a password", func(t *testing.T) {
		for url, code := range map[string]int{
			"postgres://u:hunter2@" + pgtest.FreeAddr(t) + "/d":                 7,
			"postgres://u:hunter2@127.0.0.1:port/d":                             2,
			"host=127.0.0.1 password=hunter2":                                   2,
			strings.Replace(cluster.URL(), "postgres@", "postgres:hunter2@", 1): 0,
		} {
			if out := newInstallation(t, "--db", url).run("init"); out.code != code || strings.Contains(out.stdout+out.stderr, "hunter2") {
				t.Errorf("%s: %+v", url, out)
			}
		}
	})

	t.Run("servers see one another's writes, quarantines and revocations", func(t *testing.T) {
		keys := filepath.Join(t.TempDir(), "keys.json")
		noError(t, os.WriteFile(keys, []byte(newInstallation(t).must("key", "generate", "--encrypt")), 0o600))
		place := []string{"--db", cluster.URL(), "--head", headURL("keeper", "shared")}
		first, second := newInstallation(t, place...).with("--keys", keys), newInstallation(t, place...).with("--keys", "exec:cat "+keys)
		refusedClearly(t, newInstallation(t, place...).run("init", "--keys", "exec:false"), "key command", 7)
		if made := document[struct{ Encrypted bool }](t, first.must("init")); !made.Encrypted {
			t.Error("init calls a store with encrypting keys unencrypted")
		}
		refusedClearly(t, second.run("init"), "already exists", 1, 2)
		boss, agent := first.token("boss", "operator"), first.token("agent", "agent")
		a, b := connectTo(t, first.serve().url, boss), connectTo(t, second.serve().url, agent)

		m, err := a.Remember(t.Context(), memvouch.Write{Text: "The depot closes at six."})
		noError(t, err)
		get := func(want error) {
			t.Helper()
			if _, err := b.Get(t.Context(), memvouch.Lookup{ID: m.ID}); !errors.Is(err, want) {
				t.Fatalf("got %v, want %v", err, want)
			}
		}
		get(nil)
		_, err = a.Quarantine(t.Context(), memvouch.Target{ID: m.ID})
		noError(t, err)
		get(memvouch.ErrWithheld)
		_, err = a.RevokePrincipal(t.Context(), memvouch.PrincipalName{Name: "agent"})
		noError(t, err)
		get(memvouch.ErrUnauthenticated)
		if _, err := os.Stat(first.trust); err == nil {
			t.Error("a trust directory was made, with nothing to keep in it")
		}
	})

	t.Run("one server hosts stores in several schemas", func(t *testing.T) {
		var flags, tokens []string
		for _, name := range []string{"east", "west"} {
			in := newInstallation(t, "--db", pgtest.URL(cluster.Addr, name))
			in.must("init")
			flags, tokens = append(flags, "--store", name+"="+in.data+","+in.trust), append(tokens, in.token("app", "ingest"))
		}
		refusedClearly(t, newInstallation(t, "--db", cluster.URL()).with(flags...).run("serve"), "{store}", 2)
		url := newInstallation(t, "--db", pgtest.URL(cluster.Addr, "{store}")).serve(flags...).url
		_, err := connectTo(t, url+"/stores/west", tokens[1]).Remember(t.Context(), memvouch.Write{Text: "west"})
		noError(t, err)
		if _, err := connectTo(t, url+"/stores/east", tokens[1]).WhoAmI(t.Context()); !errors.Is(err, memvouch.ErrUnauthenticated) {
			t.Fatalf("one store's token on another: %v", err)
		}
	})

	t.Run("migrate keeps the log, and leaves one live database", func(t *testing.T) {
		file, db, head := newInstallation(t), cluster.URL(), headURL("keeper", "moved")
		file.must("init", "--encrypt")
		file.remember("kept")
		erased, backup := file.remember("erased"), filepath.Join(file.dir, "backup.db")
		file.must("backup", backup)
		file.must("erase", erased, "--yes")
		key, audit := file.must("key", "public"), document[memvouch.Audit](t, file.must("verify"))

		other := newInstallation(t, "--db", cluster.URL())
		other.must("init")
		refusedClearly(t, file.run("migrate", "--to", other.flags[1]), "something other", 1, 2)
		refusedClearly(t, file.run("migrate", "--to", "sqlite"), "already in", 2)
		moved := document[memvouch.Audit](t, file.must("migrate", "--to", db, "--to-head", head))
		shared := file.with("--head", head)
		there := shared.with("--db", db)
		if now := there.must("key", "public"); now != key || moved.Entries < audit.Entries {
			t.Fatalf("%d entries under %s became %d under %s", audit.Entries, key, moved.Entries, now)
		}
		refusedClearly(t, file.run("list"), "head is missing", 3)
		refusedClearly(t, shared.run("remember", "astray"), "moved", 7)
		refusedClearly(t, there.run("migrate", "--to", db+"&application_name=alias"), "already in", 2)
		there.remember("later")
		there.must("migrate", "--to", "sqlite")
		refusedClearly(t, there.run("list"), "moved", 7)
		shared.holds("kept", "later")

		// The journal went with the head.
		shared.must("restore", backup, "--yes")
		shared.holds("kept")
	})

	t.Run("repair needs no backup for additions to the schema", func(t *testing.T) {
		in := newInstallation(t, "--db", pgtest.URL(cluster.Addr, "added"))
		in.must("init")
		in.remember("kept")
		cluster.SQL("ALTER TABLE added.entries ADD extra int; CREATE RULE r AS ON INSERT TO added.tree DO INSTEAD NOTHING")
		refusedClearly(t, in.run("list"), "memvouch repair", 3)
		in.must("repair")
		in.holds("kept")
	})

	// A restore into the wrong place would abandon a sound log.
	t.Run("a database that was not named is not taken for lost", func(t *testing.T) {
		file := newInstallation(t)
		file.with("--db", pgtest.URL(cluster.Addr, "named")).must("init")
		refusedClearly(t, file.run("list"), "MEMVOUCH_DB", 3)
		refusedClearly(t, file.with("--db", pgtest.URL(cluster.Addr, "misspelt")).run("list"), "MEMVOUCH_DB", 3)
	})

	t.Run("repair, rotation and restore work", func(t *testing.T) {
		in := newInstallation(t, "--db", pgtest.URL(cluster.Addr, "doomed"), "--head", headURL("keeper", "doomed"))
		in.must("init")
		in.remember("kept")
		backup := filepath.Join(in.dir, "backup.db")
		in.must("backup", backup)
		cluster.SQL("UPDATE doomed.entries SET body = body || 'x' WHERE position('kept' IN body) > 0")
		refusedClearly(t, in.run("list"), "entry", 3)
		in.must("repair", backup)
		in.must("key", "rotate")
		in.holds("kept")
		cluster.SQL("DROP SCHEMA doomed CASCADE")
		refusedClearly(t, in.run("list"), "missing", 3)
		in.must("restore", backup, "--yes")
		in.holds("kept")
	})
}

func TestFailover(t *testing.T) {
	t.Parallel()
	primary, heads := pgtest.Start(t), pgtest.Start(t)
	synchronous, lagging := primary.Replica("synchronous"), primary.Replica("lagging")
	primary.SQL("ALTER SYSTEM SET synchronous_standby_names = 'synchronous'")
	primary.SQL("SELECT pg_reload_conf()")
	pgtest.Await(t, "synchronous replication", func() bool {
		return primary.SQL("SELECT count(*) FROM pg_stat_replication WHERE sync_state = 'sync'") == "1"
	})
	// The replicas come first, so every connection has to pass them over.
	in := newInstallation(t, "--db", pgtest.URL(lagging.Addr+","+synchronous.Addr+","+primary.Addr, "store"), "--head", heads.URL())
	in.must("init")
	in.remember("early")
	erased, token := in.remember("erased"), in.token("boss", "operator")
	store := connectTo(t, in.serve().url, token)
	remember := func(text string) error {
		_, err := store.Remember(t.Context(), memvouch.Write{Text: text})
		return err
	}
	written := primary.SQL("SELECT pg_current_wal_flush_lsn()")
	pgtest.Await(t, "the replica to catch up", func() bool { return lagging.SQL("SELECT pg_last_wal_replay_lsn() >= '%s'", written) == "t" })
	lagging.Kill()

	in.must("erase", erased, "--yes")
	noError(t, remember("before"))
	primary.Kill()
	if err := remember("refused"); !errors.Is(err, memvouch.ErrUnavailable) {
		t.Fatalf("with no primary: %v", err)
	}
	synchronous.Promote()
	noError(t, remember("after"))
	in.holds("early", "before", "after")

	synchronous.Kill()
	lagging.Resume()
	lagging.Promote()
	if err := remember("refused"); !errors.Is(err, memvouch.ErrIntegrity) {
		t.Fatalf("on a replica that lagged: %v", err)
	}
	refusedClearly(t, in.run("list"), "rolled back", 3)
	report := document[memvouch.RestoreReport](t, in.must("restore", "--current", "--yes"))
	if report.Lost.Entries < 3 || report.Reapplied.Erased != 1 {
		t.Fatalf("%+v", report)
	}
	store = connectTo(t, in.serve().url, token)
	noError(t, remember("again"))
	in.holds("early", "again")
}
