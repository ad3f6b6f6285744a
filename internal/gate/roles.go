package gate

import "github.com/memvouch/memvouch/internal/entry"

// Right is something that a role may do.
type Right uint16

// The rights.
const (
	MayRead Right = 1 << iota
	MayWrite
	MayDelete
	MayNameSessions
	MayReport // state an origin, report what a session saw, bind calls, confirm, write payloads
	MayReview
	MayAttest
	MayErase
	MayReembed
	MayGovern // principals, policy, rollbacks and audits
)

// Rights returns all that a role may do.
func Rights(role entry.Role) Right {
	switch role {
	case entry.Operator:
		return ^Right(0)
	case entry.Reviewer:
		return MayRead | MayReview
	case entry.Ingest:
		return MayRead | MayWrite | MayDelete | MayNameSessions | MayReport
	case entry.Agent:
		return MayRead | MayWrite | MayDelete
	case entry.Transform:
		return MayRead | MayWrite | MayNameSessions | MayReembed
	case entry.Attester:
		return MayAttest
	case entry.Reader:
		return MayRead
	}
	return 0
}

// Has reports whether r includes all of need.
func (r Right) Has(need Right) bool { return r&need == need }
