package main

import (
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/pg"
)

// placeFlags move parts of a store out of its two directories.
func (a *app) placeFlags(f *pflag.FlagSet) {
	add := func(value *string, name, variable, usage string) {
		f.Var(nonEmpty(value), name, usage+" ($"+variable+")")
		// Set after the flag is made, or the help would show a password as the default.
		// The library would not look here once both --data and --trust are given.
		*value = os.Getenv(variable)
	}
	add(&a.config.DB, "db", "MEMVOUCH_DB", "PostgreSQL `URL` of the database, instead of the file")
	add(&a.config.Head, "head", "MEMVOUCH_HEAD", "`URL` of a second PostgreSQL that keeps the head")
	add(&a.config.Keys, "keys", "MEMVOUCH_KEYS", "key `file`, or exec:COMMAND that prints one")
	add(&a.config.Witnesses, "witnesses", "MEMVOUCH_WITNESSES", "`file` that lists witnesses")
}

// serverPlaces lists the parts of a store that are in PostgreSQL, without their passwords.
func serverPlaces(config memvouch.Config) (places [][]string) {
	for _, place := range [][2]string{{"database", config.DB}, {"head", config.Head}} {
		if place[1] != "" {
			places = append(places, []string{place[0], pg.Describe(place[1])})
		}
	}
	return places
}

const storePlaceholder = "{store}"

// placeOf returns where one of a server's many stores lives. Only the witnesses can be the same for all.
func (a *app) placeOf(name, data, trust string) (memvouch.Config, error) {
	config := a.config
	config.Data, config.Trust = data, trust
	for _, value := range []*string{&config.DB, &config.Head, &config.Keys, &config.Witnesses} {
		if *value != "" && value != &config.Witnesses && !strings.Contains(*value, storePlaceholder) {
			return config, fault.New(fault.Invalid, "stores cannot share a schema or keys; with --store, write %s in --db, --head and --keys where each store's name goes", storePlaceholder)
		}
		*value = strings.ReplaceAll(*value, storePlaceholder, name)
	}
	return config, nil
}
