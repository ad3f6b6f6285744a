package memory

import (
	"github.com/memvouch/memvouch/internal/entry"
	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/records"
)

// densities sorts a space's writes into record classes and follows how dense each is, under one policy.
// It is derived from the fold when a read first needs it, so writes pay nothing for it.
type densities struct {
	policy  *policy.Policy
	next    uint32 // the first version that it has not seen
	byClass map[string]*gate.Density
	// class is that of every memory in the space, or empty if keys or metadata decide.
	class string
}

func (o *op) densities(sp *space) (*densities, error) {
	d := sp.densities
	if d == nil || d.policy != o.policy {
		d = &densities{policy: o.policy, next: 1, byClass: map[string]*gate.Density{}, class: o.policy.OnlyRecordClass(string(sp.name))}
	}
	if d.class == "" && sp.followers.labels == nil {
		if _, err := o.space(sp.id, wantLabels); err != nil {
			return nil, err
		}
	}
	for ; int(d.next) < len(sp.versions); d.next++ {
		n := node{sp, d.next}
		if exempt(n) || d.class == "" && n.erased() {
			continue // an erased memory's class can no longer be told
		}
		class, at := d.classOf(n), timeOf(n.version().time)
		if len(d.policy.JobWindows) > 0 && d.policy.InJobWindow(class, o.control.nameOf(n.author().principal), at) {
			continue
		}
		if d.byClass[class] == nil {
			d.byClass[class] = new(gate.Density)
		}
		d.byClass[class].Add(d.policy.Burst, at)
	}
	sp.densities = d
	return d, nil
}

// exempt reports whether a write is left out of bursts. A delete says nothing, and application state is written at every step.
func exempt(n node) bool { return n.is(imported|payload) || n.version().action == entry.Delete }

func (d *densities) classOf(n node) string {
	if d.class != "" {
		return d.class
	}
	l := n.sp.followers.labels.byVersion[n.v-1]
	return d.policy.RecordClass(string(n.sp.name), string(l.data[:l.keyLen]), func(key string) string { return metadataValue(l.data[l.keyLen:], key) })
}

// metadataValue returns one value of a JSON object as text.
func metadataValue(object []byte, key string) (value string) {
	if len(object) > 0 {
		for f := range (records.Field{Kind: records.Object, Raw: object}).Members() {
			if f.Name == key {
				value = f.Text()
			}
		}
	}
	return value
}

func (d *densities) burstOf(n node, class, writer string) (gate.Burst, bool) {
	density, at := d.byClass[class], timeOf(n.version().time)
	if density == nil || exempt(n) || d.policy.InJobWindow(class, writer, at) {
		return gate.Burst{}, false
	}
	return density.BurstAt(at)
}
