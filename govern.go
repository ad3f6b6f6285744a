package memvouch

import (
	"context"

	"github.com/memvouch/memvouch/internal/api"
	"github.com/memvouch/memvouch/internal/memory"
)

// AddPrincipal adds a principal, and returns its token this once.
func (s *Store) AddPrincipal(ctx context.Context, p NewPrincipal) (*Principal, error) {
	return call(ctx, s, "add_principal", (*memory.Store).AddPrincipal, p)
}

// RenewToken gives a principal a new token, and the old one stops working.
func (s *Store) RenewToken(ctx context.Context, p PrincipalName) (*Principal, error) {
	return call(ctx, s, "renew_token", (*memory.Store).RenewToken, p)
}

// RevokePrincipal stops a principal for good, in every process.
func (s *Store) RevokePrincipal(ctx context.Context, p PrincipalName) (*Principal, error) {
	return call(ctx, s, "revoke_principal", (*memory.Store).RevokePrincipal, p)
}

// Principals lists the principals.
func (s *Store) Principals(ctx context.Context) (*Principals, error) {
	return call(ctx, s, "principals", (*memory.Store).Principals, api.None{})
}

// WhoAmI returns the caller's principal.
func (s *Store) WhoAmI(ctx context.Context) (*Principal, error) {
	return call(ctx, s, "who_am_i", (*memory.Store).WhoAmI, api.None{})
}

// PublicKey returns the key that verifies the store's checkpoints and evidence.
func (s *Store) PublicKey(ctx context.Context) (*Key, error) {
	return call(ctx, s, "public_key", (*memory.Store).PublicKey, api.None{})
}

// Checkpoint signs the log as it stands, and adds nothing to it. With PublicKey, anyone can then check a copy of the database.
func (s *Store) Checkpoint(ctx context.Context) (*Checkpoint, error) {
	return call(ctx, s, "checkpoint", (*memory.Store).Checkpoint, api.None{})
}

// Policy returns the policy in force.
func (s *Store) Policy(ctx context.Context) (*Policy, error) {
	return call(ctx, s, "policy", (*memory.Store).Policy, api.None{})
}

// ApplyPolicy logs a policy, which holds from then on.
func (s *Store) ApplyPolicy(ctx context.Context, p Policy) (*Policy, error) {
	return call(ctx, s, "apply_policy", (*memory.Store).ApplyPolicy, p)
}

// TryPolicy says which past decisions a policy would alter, and changes nothing.
func (s *Store) TryPolicy(ctx context.Context, p Policy) (*Trial, error) {
	return call(ctx, s, "try_policy", (*memory.Store).TryPolicy, p)
}

// Saw records what a session saw, which lowers the trust of all that it writes from then on.
func (s *Store) Saw(ctx context.Context, seen Sighting) (*Session, error) {
	return call(ctx, s, "saw", (*memory.Store).Saw, seen)
}

// Bind lets an agent's coming call join a session.
func (s *Store) Bind(ctx context.Context, b Binding) (*Session, error) {
	return call(ctx, s, "bind", (*memory.Store).Bind, b)
}

// Attest states the value of a key, which corroborates a memory that says the same.
func (s *Store) Attest(ctx context.Context, st Statement) (*Statement, error) {
	return call(ctx, s, "attest", (*memory.Store).Attest, st)
}

// Overview reports the head, the last audit, the review queue and the last week's traffic.
func (s *Store) Overview(ctx context.Context) (*Overview, error) {
	return call(ctx, s, "overview", (*memory.Store).Overview, api.None{})
}
