package ledger

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/memvouch/memvouch/internal/fault"
)

// extended returns a copy of a store with one more entry.
func extended(t *testing.T, from Config, body string) Config {
	l := mustOpen(t, clone(t, from))
	must(t, write(t, l, draft(1, body)))
	must(t, l.Close())
	return l.config
}

func headFile(config Config) string { return filepath.Join(config.Trust, "head") }

func tear(t *testing.T, config Config, slot int) {
	file, err := os.ReadFile(headFile(config))
	must(t, err)
	file[slot*4096+30] ^= 1
	must(t, os.WriteFile(headFile(config), file, 0o600))
}

func TestAnotherHistoryIsRefused(t *testing.T) {
	old, _ := sample(t, false)
	current, abandoned := extended(t, old, "acknowledged"), extended(t, old, "abandoned")
	longer := extended(t, abandoned, "more")
	foreign, _ := sample(t, false)
	for name, attack := range map[string]func(Config){
		"old snapshot":          func(c Config) { restore(t, old, c) },
		"same-size fork":        func(c Config) { restore(t, abandoned, c) },
		"longer abandoned seal": func(c Config) { restore(t, longer, c) },
		"another store":         func(c Config) { restore(t, extended(t, foreign, "acknowledged"), c) },
		"deleted database":      func(c Config) { must(t, os.Remove(c.database())) },
		"emptied database":      func(c Config) { must(t, os.Truncate(c.database(), 0)) },
		"not a database":        func(c Config) { copyFile(t, headFile(c), c.database()) },
		"deleted head":          func(c Config) { must(t, os.Remove(headFile(c))) },
		"emptied head":          func(c Config) { must(t, os.Truncate(headFile(c), 0)) },
		"another store's head":  func(c Config) { copyFile(t, headFile(foreign), headFile(c)) },
		"deleted keys":          func(c Config) { must(t, os.Remove(filepath.Join(c.Trust, "keys"))) },
		"rollback behind a damaged slot": func(c Config) {
			restore(t, old, c)
			tear(t, c, 0)
		},
	} {
		config := clone(t, current)
		must(t, mustOpen(t, config).Close())
		attack(config)
		if _, err := Open(t.Context(), config); err == nil || len(audited(t, config)) == 0 {
			t.Fatalf("%s went unnoticed", name)
		} else {
			wantAlarm(t, err)
		}
		wantCode(t, Init(t.Context(), config), fault.Conflict)
	}
}

func TestATornHeadIsRepaired(t *testing.T) {
	old, _ := sample(t, false)
	config := extended(t, old, "in flight")
	tear(t, config, 0) // the slot that the third commit writes
	l := mustOpen(t, config)
	wantTexts(t, l, 1, "text 1", "text 61", "next", "last", "in flight")
	wantSound(t, l)
}

func TestAnAbandonedEntryCannotStandInForTheRealOne(t *testing.T) {
	old, _ := sample(t, false)
	l, abandoned := mustOpen(t, extended(t, old, "acknowledged")), extended(t, old, "abandoned")
	var ref Ref
	must(t, l.View(t.Context(), func(v *View) error {
		e, err := v.At(sampleSize)
		if err == nil {
			ref = e.Ref()
		}
		return err
	}))
	mustEdit(t, l.config, "ATTACH ? AS other; REPLACE INTO entries SELECT * FROM other.entries", abandoned.database())
	must(t, l.View(t.Context(), func(v *View) error {
		_, scanErr := scanTexts(v, 1)
		_, getErr := v.Get(ref)
		_, atErr := v.At(sampleSize)
		backErr := v.Back(stream(1), false, func(*Entry) (bool, error) { return false, nil })
		for _, err := range []error{scanErr, getErr, atErr, backErr, v.Range(0, v.Size(), func(*Entry) error { return nil })} {
			wantAlarm(t, err)
		}
		return nil
	}))
	if problems := audited(t, l.config); len(problems) == 0 || problems[0].Pos != sampleSize {
		t.Fatalf("the audit found %+v", problems)
	}
}

func TestAnHonestWriteDoesNotSealAnAlteredHash(t *testing.T) {
	original, _ := sample(t, false)
	l := mustOpen(t, clone(t, original))
	var block []byte
	cell(t, l.config, "SELECT data FROM tree WHERE id = 6", &block)
	mustEdit(t, l.config, "UPDATE tree SET data = zeroblob(length(data)) WHERE id = 6")
	for range blockSize {
		must(t, write(t, l, draft(2, "honest")))
	}
	wantAlarm(t, l.View(t.Context(), func(v *View) error {
		_, err := v.Prove(6 * blockSize)
		return err
	}))
	if problems := audited(t, l.config); len(problems) != 1 || problems[0].Part != partTree {
		t.Fatalf("the audit found %+v", problems)
	}
	mustEdit(t, l.config, "UPDATE tree SET data = ? WHERE id = 6", block)
	wantSound(t, l)
}

func TestChangesUnderARunningProcessAreRefused(t *testing.T) {
	old, _ := sample(t, false)
	current := extended(t, old, "acknowledged")
	rollBack := func(c Config) {
		mustEdit(t, c, "ATTACH ? AS old; REPLACE INTO seal SELECT * FROM old.seal; DELETE FROM entries WHERE pos = 123", old.database())
	}
	for _, attack := range []func(Config){
		rollBack,
		func(c Config) {
			rollBack(c)
			copyFile(t, headFile(old), headFile(c))
		},
		func(c Config) { must(t, os.Remove(headFile(c))) },
		func(c Config) { restore(t, old, c) },
	} {
		l := mustOpen(t, clone(t, current))
		attack(l.config)
		_, err := load(t, l, 2)
		wantAlarm(t, err)
		wantAlarm(t, write(t, l, draft(2, "more")))
	}
}
