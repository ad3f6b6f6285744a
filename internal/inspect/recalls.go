package inspect

import (
	"cmp"

	"github.com/memvouch/memvouch/internal/gate"
	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/records"
)

// recalls is what a log of reads says about each record and each query class.
type recalls struct {
	of       map[string][]read // by record id, without repeats
	known    map[recall]bool
	matched  map[string]bool // the ids that name a record of the export
	seeders  map[string]gate.Seeders
	queriers names
	classes  names
}

type read struct{ class, querier uint32 }

type recall struct {
	record string
	read
}

func (r *Report) addRecall(line int, f []records.Field) error {
	c := &r.reads
	if c.of == nil {
		c.of, c.known, c.matched, c.seeders = map[string][]read{}, map[recall]bool{}, map[string]bool{}, map[string]gate.Seeders{}
	}
	seeding, err := truth(f[fieldBaseline])
	if err != nil {
		return records.Invalid(line, "%w", err)
	}
	querier := trimmed(f[fieldQuerier])
	if len(querier) == 0 && (seeding || f[fieldRecord].Empty()) {
		return records.Invalid(line, "the recall has no querier; if the field has another name, pass --field querier=NAME")
	}
	class := cmp.Or(string(trimmed(f[fieldQueryClass])), policy.DefaultClass)
	if seeding {
		if c.seeders[class] == nil {
			c.seeders[class] = gate.Seeders{}
		}
		c.seeders[class][string(querier)] = true
	}
	// Who read a record matters only under shared_domain, and a popular record has many readers.
	if !r.options.Policy.SharedDomainEveryRead {
		querier = nil
	}
	by := read{c.classes.id([]byte(class)), c.queriers.id(querier)}
	if returned := f[fieldRecord]; returned.Kind == records.Array {
		for one := range returned.Members() {
			c.add(string(trimmed(one)), by)
		}
	} else {
		c.add(string(trimmed(returned)), by)
	}
	r.Recalls++
	return nil
}

func (c *recalls) add(record string, by read) {
	if record != "" && !c.known[recall{record, by}] {
		c.known[recall{record, by}] = true
		c.of[record] = append(c.of[record], by)
	}
}

// claim marks a record that some recall returned, by its key or by its id, and files those recalls under the key.
func (c *recalls) claim(key, id []byte) mark {
	if len(id) > 0 && string(id) != string(key) && len(c.of[string(id)]) > 0 {
		c.matched[string(id)] = true
		for _, by := range c.of[string(id)] {
			c.add(string(key), by)
		}
	}
	if len(c.of[string(key)]) == 0 {
		return 0
	}
	c.matched[string(key)] = true
	return recalled
}
