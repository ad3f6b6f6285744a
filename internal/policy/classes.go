package policy

import (
	"errors"
	"strings"
	"unicode"
)

// DefaultClass holds the memories that no declared record class matches.
const DefaultClass = "default"

// RecordClass sorts memories. A memory must meet every condition that the class sets.
type RecordClass struct {
	Name             string            `yaml:"name"`
	Spaces           Spaces            `yaml:"spaces"`
	Keys             Patterns          `yaml:"keys"`
	Metadata         map[string]string `yaml:"metadata"`
	CanonicalWriters []string          `yaml:"canonical_writers"`
}

func (c *RecordClass) validate() error { return needName(c.Name) }
func (c *RecordClass) name() string    { return c.Name }

// RecordClass returns the first class that a memory matches. metadata looks up one of its values.
func (p *Policy) RecordClass(space, key string, metadata func(key string) string) string {
	for i := range p.RecordClasses {
		if c := &p.RecordClasses[i]; c.matches(space, key, metadata) {
			return c.Name
		}
	}
	return DefaultClass
}

// OnlyRecordClass returns the class of every memory in a space, or "" if keys or metadata decide.
func (p *Policy) OnlyRecordClass(space string) string {
	for _, c := range p.RecordClasses {
		if c.Spaces.Cover(space) && len(c.Keys)+len(c.Metadata) > 0 {
			return ""
		} else if c.Spaces.Cover(space) {
			return c.Name
		}
	}
	return DefaultClass
}

func (c *RecordClass) matches(space, key string, metadata func(string) string) bool {
	if !c.Spaces.Cover(space) || len(c.Keys) > 0 && (key == "" || !c.Keys.Match(key)) {
		return false
	}
	for k, want := range c.Metadata {
		if metadata == nil || metadata(k) != want {
			return false
		}
	}
	return true
}

// Canonical returns who may write a record class: its own list, or else the policy's. None means anybody.
func (p *Policy) Canonical(class string) []string {
	for i := range p.RecordClasses {
		if c := &p.RecordClasses[i]; c.Name == class && c.CanonicalWriters != nil {
			return c.CanonicalWriters
		}
	}
	return p.CanonicalWriters
}

// QueryClass sorts reads. A read must be in one of the spaces and, if any are set, match a key or hold a word.
type QueryClass struct {
	Name   string   `yaml:"name"`
	Spaces Spaces   `yaml:"spaces"`
	Keys   Patterns `yaml:"keys"`
	Words  Patterns `yaml:"words"`
}

func (c *QueryClass) name() string { return c.Name }

func (c *QueryClass) validate() error {
	for i, w := range c.Words {
		if strings.ContainsFunc(w, func(r rune) bool { return r != '*' && splitsWords(r) }) {
			return errors.New("lists " + w + ", which is not one word; list each word on its own")
		}
		c.Words[i] = strings.ToLower(w)
	}
	return needName(c.Name)
}

// QueryClass returns the first declared class that a read matches, and "" if there is none.
// A search gives its query, and a read of one memory gives that memory's key.
func (p *Policy) QueryClass(space, key, query string) string {
	for i := range p.QueryClasses {
		c := &p.QueryClasses[i]
		if c.Spaces.Cover(space) && (len(c.Keys)+len(c.Words) == 0 || key != "" && c.Keys.Match(key) || c.hasWord(query) || c.hasWord(key)) {
			return c.Name
		}
	}
	return ""
}

// hasWord runs for each memory that a read meets, so it splits text only if a word's start is somewhere in it.
func (c *QueryClass) hasWord(text string) bool {
	text = strings.ToLower(text)
	for _, pattern := range c.Words {
		if start, _, _ := strings.Cut(pattern, "*"); !strings.Contains(text, start) {
			continue
		}
		for word := range strings.FieldsFuncSeq(text, splitsWords) {
			if match(pattern, word) {
				return true
			}
		}
	}
	return false
}

func splitsWords(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

func needName(name string) error {
	if name == "" {
		return errors.New("has no name; give it one")
	}
	return nil
}
