package main

import (
	"cmp"
	"os"

	"github.com/spf13/pflag"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

func (a *app) remoteFlags(f *pflag.FlagSet) {
	f.Var(nonEmpty(&a.url), "url", "`URL` of a server to use in place of a local store ($MEMVOUCH_URL)")
	f.Var(nonEmpty(&a.token), "token", "`token` of the principal that calls the server ($MEMVOUCH_TOKEN)")
}

// serverURL is empty for a local store. A flag that names a directory outranks the environment.
func (a *app) serverURL() string {
	if a.url == "" && a.config.Data == "" && a.config.Trust == "" {
		return os.Getenv("MEMVOUCH_URL")
	}
	return a.url
}

// connect is open for a server.
func (a *app) connect() (*memvouch.Store, error) {
	switch {
	case a.serverURL() == "":
		return nil, fault.New(fault.Invalid, "--token is for a server; give --url too, or use --as on a local store")
	case a.as != "":
		return nil, fault.New(fault.Invalid, "--as works only on a local store; give that principal's token with --token")
	case a.config.Data != "" || a.config.Trust != "":
		return nil, fault.New(fault.Invalid, "--url names a server, and --data and --trust a local store; give one or the other")
	}
	return memvouch.Connect(a.serverURL(), cmp.Or(a.token, os.Getenv("MEMVOUCH_TOKEN")))
}
