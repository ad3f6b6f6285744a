package console

import (
	"strings"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/gate"
)

type principals struct {
	Principals []principal
	Observed   []memvouch.Observation
	Policy     string
}

type principal struct {
	memvouch.Principal
	May string
}

func principalsPage(v *visit) (any, error) {
	policy, err := v.store.Policy(v.ctx)
	if err != nil {
		return nil, err
	}
	page := &principals{Policy: policy.Text}
	if v.SeesAll() {
		overview, err := v.store.Overview(v.ctx)
		if err != nil {
			return page, err
		}
		page.Observed = overview.Observed
	}
	if v.MayGovern() {
		all, err := v.store.Principals(v.ctx)
		if err != nil {
			return page, err
		}
		for _, p := range all.Principals {
			page.Principals = append(page.Principals, principal{p, may(p)})
		}
	}
	return page, nil
}

func may(p memvouch.Principal) string {
	rights := rightsOf(p.Role)
	if p.MayErase {
		rights |= gate.MayErase
	}
	if len(p.Grants) > 0 {
		rights &^= gate.MayGovern
	}
	if rights.Has(gate.MayGovern) {
		return "everything"
	}
	var words []string
	for _, r := range []struct {
		gate.Right
		word string
	}{
		{gate.MayRead, "read"}, {gate.MayWrite, "write"}, {gate.MayDelete, "delete"}, {gate.MayNameSessions, "name sessions"},
		{gate.MayReport, "state origin"}, {gate.MayReview, "review"}, {gate.MayAttest, "attest"}, {gate.MayErase, "erase"}, {gate.MayReembed, "re-embed"},
	} {
		if rights.Has(r.Right) {
			words = append(words, r.word)
		}
	}
	return strings.Join(words, ", ")
}

func revoke(v *visit) (notice, next string, err error) {
	name := v.r.PostFormValue("name")
	_, err = v.store.RevokePrincipal(v.ctx, memvouch.PrincipalName{Name: name})
	return "Revoked " + name + ". What it wrote stays until it is rolled back.", "principals", err
}
