package console

import (
	"net/url"
	"strconv"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
)

type review struct {
	*memvouch.Cases
	Through int64 // the latest finding on the page, so that a decision covers nothing that came later
}

func reviewPage(v *visit) (any, error) {
	cases, err := v.store.Cases(v.ctx, memvouch.CaseListing{Limit: pageSize, Cursor: v.Param("cursor")})
	if err != nil {
		return nil, err
	}
	page := review{Cases: cases}
	for _, c := range cases.Cases {
		page.Through = max(page.Through, c.Through)
	}
	return page, nil
}

func casePage(v *visit) (any, error) {
	return v.store.Case(v.ctx, memvouch.CaseLookup{ID: v.Param("id"), Limit: pageSize, Cursor: v.Param("cursor")})
}

// decide takes the button's value as one id, or "selected" for all that are ticked.
func decide(v *visit) (notice, next string, err error) {
	rule, done, id := v.store.Approve, "Approved ", v.r.PostFormValue("approve")
	if id == "" {
		rule, done, id = v.store.Reject, "Rejected ", v.r.PostFormValue("reject")
	}
	d := memvouch.Decision{IDs: []string{id}}
	if id == "selected" {
		if d.IDs = v.r.PostForm["id"]; len(d.IDs) == 0 {
			return "Nothing was selected.", "review", nil
		}
	}
	if d.Through, err = strconv.ParseInt(v.r.PostFormValue("through"), 10, 64); err != nil {
		return "", "", fault.New(fault.Invalid, "the form is incomplete; reload the page and try again")
	}
	decided, err := rule(v.ctx, d)
	if err != nil {
		return "", "", err
	}
	next = "review"
	if open := v.r.PostFormValue("case"); open != "" {
		if _, err := v.store.Case(v.ctx, memvouch.CaseLookup{ID: open, Limit: 1}); err == nil {
			next = address("case", open)
		}
	}
	return done + count(decided.Count, "version", "versions") + ".", next, nil
}

func address(page, id string) string { return page + "?id=" + url.QueryEscape(id) }
