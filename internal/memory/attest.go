package memory

import (
	"bytes"
	"context"
	"slices"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/ledger"
)

// A statement is an attester's word on a key's value.
type statement struct {
	at      ledger.Ref
	by      entry.ID
	time    int64
	expires int64
}

// Attest states the value of a key.
func (s *Store) Attest(ctx context.Context, c api.Caller, in api.Statement) (_ *api.Statement, err error) {
	if in.Key == "" || in.Value == "" {
		return nil, fault.New(fault.Invalid, "a statement needs a key and a value; give both")
	}
	in.Space, err = spaceName(in.Space)
	if err := firstError(err, checkText("key", in.Key, MaxName), checkText("value", in.Value, MaxText)); err != nil {
		return nil, err
	}
	return do(ctx, s, call{Caller: c, op: "attest", needs: gate.MayAttest}, func(o *op) (*api.Statement, error) {
		sp, err := o.spaceNamed(in.Space, 0)
		if err != nil {
			return nil, err
		}
		if err := o.nameSpace(sp, in.Space); err != nil {
			return nil, err
		}
		body := entry.Body{Key: []byte(in.Key), Text: []byte(in.Value)}
		_, err = o.appendTo(sp, &entry.Facts{Key: o.keyID(sp, in.Key), Expires: microsOf(in.ExpiresAt)}, ledger.Draft{Kind: entry.KindStatement, Body: body.Encode()})
		return &in, err
	})
}

// independent returns the latest unexpired statement of a version's key by each attester outside its lineage.
func (o *op) independent(n node, key entry.ID) (found []statement, err error) {
	if len(n.sp.statements[key]) == 0 {
		return nil, nil
	}
	ancestors, err := o.ancestors(n)
	heard := map[entry.ID]bool{}
	for _, ancestor := range ancestors {
		heard[ancestor.author().principal] = true
	}
	for _, s := range slices.Backward(n.sp.statements[key]) {
		if !heard[s.by] && (s.expires == 0 || s.expires > o.now) && o.control.byID[s.by].current(o.now) == nil {
			found = append(found, s)
		}
		heard[s.by] = true
	}
	return found, err
}

// corroborated reports whether a reviewer confirmed the version, or an independent attester states its whole value.
func (o *op) corroborated(n node, rec *record) (bool, error) {
	if n.is(confirmed) {
		return true, nil
	}
	statements, err := o.independent(n, rec.Facts.Key)
	for _, s := range statements {
		stated, err := o.readAt(s.at)
		if err != nil || bytes.Equal(stated.Text, rec.Content()) {
			return err == nil, err
		}
	}
	return false, err
}
