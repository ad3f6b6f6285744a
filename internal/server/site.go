package server

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
)

// checkSite keeps a web page from driving the server. A browser names the page's site in Origin. A page that
// rebinds its own name to our address has the same origin, but gives itself away in Host; an IP address cannot be rebound.
func (s *Server) checkSite(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(host, "localhost") && !s.named(host) {
		if _, err := netip.ParseAddr(host); err != nil {
			return fault.New(fault.Denied, "this server does not answer to the name %.260q; if that is its name, start it with --allow-host", host)
		}
	}
	origin := r.Header.Get("Origin")
	// A page with no referrer policy posts its own forms with the origin "null". Only a browser can set Sec-Fetch-Site.
	if origin == "" || origin == "null" && r.Header.Get("Sec-Fetch-Site") == "same-origin" {
		return nil
	}
	// Behind a proxy that rewrites Host, the page's origin is the server's public name.
	if u, err := url.Parse(origin); err == nil && (strings.EqualFold(u.Host, r.Host) || s.named(u.Host)) {
		return nil
	}
	return fault.New(fault.Denied, "a page at %.260q may not call this server; call it from your own backend", origin)
}

func (s *Server) named(host string) bool {
	return slices.ContainsFunc(s.config.Hosts, func(name string) bool { return name != "" && strings.EqualFold(name, host) })
}
