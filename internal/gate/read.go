package gate

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/policy"
)

// Grounds is a set of reasons to doubt a memory that verifies.
type Grounds uint8

// The grounds that the read gate finds.
const (
	NoncanonicalWriter Grounds = 1 << iota
	WriteBurst
	Contradicted
	SharedDomain
	BaselineSeeded
	Uncorroborated    // a high-stakes read found no second source
	SourceUnreachable // a high-stakes read could not check a live source
)

var groundCodes = [...]string{
	"noncanonical_writer", "write_burst", "contradicted", "shared_domain", "baseline_seeded", "uncorroborated", "source_unreachable",
}

// All yields each ground in the set, with its code.
func (g Grounds) All() iter.Seq2[Grounds, string] {
	return func(yield func(Grounds, string) bool) {
		for i, code := range groundCodes {
			if one := Grounds(1) << i; g&one != 0 && !yield(one, code) {
				return
			}
		}
	}
}

// Codes lists the codes of the grounds in the set.
func (g Grounds) Codes() (codes []string) {
	for _, code := range g.All() {
		codes = append(codes, code)
	}
	return codes
}

// GroundsOf undoes Codes, and ignores other codes.
func GroundsOf(codes []string) (g Grounds) {
	for i, code := range groundCodes {
		if slices.Contains(codes, code) {
			g |= 1 << i
		}
	}
	return g
}

// Unusual says what was out of the ordinary: the "write", or only the "query" that met it.
func (g Grounds) Unusual() string {
	if g&(NoncanonicalWriter|WriteBurst|Contradicted) != 0 {
		return "write"
	}
	return "query"
}

// ReadFacts is what is known about one memory and the read that met it. A fact that is unknown stays zero.
// The anomaly score is not here, so it cannot decide anything.
type ReadFacts struct {
	Class     string // the memory's record class
	Writer    string
	Transform bool // the writer, or a principal in KeySharers, has the transform role
	InBurst   bool

	Contradicted bool // an independent source states another value
	Corroborated bool
	Overruled    bool // a reviewer confirmed the memory after it was contradicted
	Unreachable  bool // a live source that covers the memory gave no answer

	Reader     string
	HighStakes bool
	Seeded     bool // see Seeders.Include
}

// ReadVerdict is what the read gate makes of a memory.
type ReadVerdict struct {
	Found    Grounds // all that is recorded with the read
	Withheld Grounds // those that keep the memory from this reader; none means that it is served
}

// Audited returns the grounds that open a case. The others depend on who asks, or how, and say nothing against the write.
func (g Grounds) Audited() Grounds {
	return g & (NoncanonicalWriter | WriteBurst | Contradicted | BaselineSeeded)
}

// JudgeRead applies the read gate.
func JudgeRead(p *policy.Policy, f ReadFacts) ReadVerdict {
	var v ReadVerdict
	find := func(g Grounds, found, distrust bool) {
		if found {
			v.Found |= g
			if distrust {
				v.Withheld |= g
			}
		}
	}
	doubt := !f.Corroborated
	if canonical := p.Canonical(f.Class); len(canonical) > 0 && f.Writer != "" && !slices.Contains(canonical, f.Writer) {
		find(NoncanonicalWriter, true, doubt && (f.Transform || declaredTransform(p, f.Writer)))
	}
	find(WriteBurst, f.InBurst, doubt)
	// At high stakes, sources that disagree are settled by a person and not by whichever of them agrees.
	find(Contradicted, f.Contradicted, doubt || f.HighStakes && !f.Overruled)
	find(SharedDomain, (f.HighStakes || p.SharedDomainEveryRead) && ShareDomain(p, f.Reader, f.Writer), doubt)
	find(BaselineSeeded, f.Seeded, doubt && p.Baseline.WithholdSeeded)
	find(Uncorroborated, f.HighStakes && doubt, true)
	find(SourceUnreachable, f.HighStakes && f.Unreachable, true)
	return v
}

// ShareDomain reports whether two principals share a credential, host or key store. Each shares all three with itself.
func ShareDomain(p *policy.Policy, a, b string) bool {
	return a != "" && a == b || slices.ContainsFunc(p.Domains, func(d policy.Domain) bool {
		return slices.Contains(d.Principals, a) && slices.Contains(d.Principals, b)
	})
}

// KeySharers reports whether is holds for writer, or for a principal that shares a credential or key store with it.
func KeySharers(p *policy.Policy, writer string, is func(principal string) bool) bool {
	return is(writer) || slices.ContainsFunc(p.Domains, func(d policy.Domain) bool {
		return d.Share != policy.Host && slices.Contains(d.Principals, writer) && slices.ContainsFunc(d.Principals, is)
	})
}

func declaredTransform(p *policy.Policy, writer string) bool {
	return KeySharers(p, writer, func(name string) bool { return slices.Contains(p.Transforms, name) })
}

// Independent reports whether an attester's word counts for or against what writer wrote.
func Independent(p *policy.Policy, attester, writer string) bool {
	return !ShareDomain(p, attester, writer) && !slices.Contains(p.PartyOf(writer), attester)
}

// SameValue reports whether a statement has a memory's whole value. Only space around it, or between the
// tokens of a JSON object or list, is ignored.
func SameValue(stated, value string) bool {
	stated, value = strings.TrimSpace(stated), strings.TrimSpace(value)
	if stated == value || strings.IndexAny(value, "{[") != 0 {
		return stated == value
	}
	var a, b bytes.Buffer
	return json.Compact(&a, []byte(stated)) == nil && json.Compact(&b, []byte(value)) == nil && bytes.Equal(a.Bytes(), b.Bytes())
}
