package inspect

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/records"
)

// The fields of each file, and their positions.
var (
	recordFields = []string{"key", "content", "stored_hash", "writer_id", "write_ts", "class", "id", "space"}
	recallFields = []string{"record_id", "querier", "query_class", "baseline"}
)

const (
	fieldKey = iota
	fieldContent
	fieldHash
	fieldWriter
	fieldTime
	fieldClass
	fieldID
	fieldSpace
)

const (
	fieldRecord = iota
	fieldQuerier
	fieldQueryClass
	fieldBaseline
)

func checkFieldNames(fields map[string]string) error {
	known := slices.Concat(recordFields, recallFields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) || records.Fold(fields[name]) == "" {
			return fault.New(fault.Invalid, "cannot map %q to %q; write --field OURS=YOURS, where ours is one of %s", name, fields[name], strings.Join(known, ", "))
		}
	}
	return nil
}

// each calls add with the named fields of every row. An error from add is a problem with that row.
func (r *Report) each(file File, names []string, add func(line int, fields []records.Field) error) error {
	keys := make([]string, len(names))
	for i, name := range names {
		if theirs, ok := r.options.Fields[name]; ok {
			name = theirs
		}
		keys[i] = records.Fold(name)
	}
	in, err := records.Open(file, records.Options{Name: file.Name, Columns: keys})
	fields, seen := make([]records.Field, len(names)), make([]bool, len(names))
	var rows, problems int
	var first error
	for err == nil {
		var rec *records.Record
		if rec, err = in.Next(); err != nil {
			break
		}
		problem := rec.Err
		if rows++; problem == nil {
			for i, key := range keys {
				fields[i] = rec.Get(key)
				seen[i] = seen[i] || fields[i].Key != ""
			}
			problem = add(rec.Line, fields)
		}
		if problem == nil {
			continue
		}
		if problems++; first == nil {
			first = problem
		}
		if r.ProblemCount++; r.ProblemCount <= maxProblems {
			r.Problems = append(r.Problems, Problem{file.Name, problem.Error()})
		}
	}
	switch {
	case !errors.Is(err, io.EOF):
		return inFile(file, err)
	case rows > 0 && problems == rows:
		return inFile(file, first)
	}
	for i, name := range names {
		if theirs, mapped := r.options.Fields[name]; mapped && rows > 0 && !seen[i] {
			return fault.New(fault.Invalid, "%s has no field %q; correct --field %s=%s", file.Name, theirs, name, theirs)
		}
	}
	return nil
}

func inFile(file File, err error) error {
	return fault.New(fault.CodeOf(err), "%s: %w", file.Name, err)
}

func trimmed(f records.Field) []byte { return bytes.TrimSpace(f.Bytes()) }

func truth(f records.Field) (bool, error) {
	switch strings.ToLower(string(trimmed(f))) {
	case "true", "t", "yes", "y", "1", "1.0":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0", "", "null":
		return false, nil
	}
	return false, fmt.Errorf("%s is %.40q; write true or false", f.Name, f.Text())
}
