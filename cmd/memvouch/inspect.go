package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/inspect"
	"github.com/memvouch/memvouch/internal/policy"
)

func init() { register(groupCheck, inspectCommand) }

type inspection struct {
	inspect.Options
	recalls, policy, facts string
}

func inspectCommand(a *app) *cobra.Command {
	var in inspection
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Apply the read gate to the export of another store",
		Long: `Check JSON Lines or CSV records with the fields key, content, stored_hash, writer_id, write_ts and class.
A log of recalls has querier, query_class, record_id and baseline. No store is needed.
Exit 1 if anything is found, and otherwise 2 if some rows could not be read.`,
		Example: `  memvouch inspect export.jsonl --policy policy.yaml --recalls recalls.jsonl
  memvouch inspect export.csv --field key=name --field writer_id=author`,
		RunE: func(_ *cobra.Command, args []string) error {
			report, err := a.inspect(args[0], in)
			if err != nil {
				return err
			}
			for _, p := range report.Problems {
				a.notef("%s: %s\n", oneLine(p.File), oneLine(p.Detail))
			}
			show := a.showInspection
			if a.json {
				show = a.writeInspection
			}
			found := show(report)
			unread := count(report.ProblemCount, "row was", "rows were") + " not fully checked"
			switch {
			case found > 0 && report.ProblemCount > 0:
				return fault.New(fault.Failed, "there are findings, and %s; mend the lines above and run it again", unread)
			case found > 0:
				return exitStatus(1)
			case report.ProblemCount > 0:
				return fault.New(fault.Invalid, "%s; mend the lines above and run it again", unread)
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.Var(nonEmpty(&in.recalls), "recalls", "the store's log of reads, a `file`, for baseline_seeded")
	f.Var(nonEmpty(&in.policy), "policy", "a policy `file`, which can be just \"canonical_writers: [ingest]\"")
	f.Var(nonEmpty(&in.facts), "facts", "a JSON, YAML or .env `file` from an independent source, for contradicted")
	f.StringToStringVar(&in.Fields, "field", nil, "another name for a field, as `OURS=YOURS`; repeat for more")
	f.StringVar(&in.DateOrder, "date-order", "", "dmy or mdy, for dates such as 01/02/2024")
	return cmd
}

func (a *app) inspect(path string, in inspection) (_ *inspect.Report, err error) {
	if in.Policy = policy.Default(); in.policy != "" {
		text, err := a.inputText(in.policy)
		if err != nil {
			return nil, err
		}
		if in.Policy, err = policy.Parse([]byte(text)); err != nil {
			return nil, fault.New(fault.Invalid, "%s: %w", in.policy, err)
		}
	}
	if in.facts != "" {
		if in.Facts, err = a.readFacts(in.facts); err != nil {
			return nil, err
		}
	}
	if in.recalls != "" {
		recalls, err := a.openInput(in.recalls)
		if err != nil {
			return nil, err
		}
		defer func() { _ = recalls.Close() }()
		in.Recalls = &inspect.File{Name: in.recalls, Reader: recalls}
	}
	export, err := a.openInput(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = export.Close() }()
	return inspect.Run(inspect.File{Name: path, Reader: export}, in.Options)
}

// writeInspection prints the one JSON document piece by piece, since it can have millions of findings.
func (a *app) writeInspection(report *inspect.Report) (found int) {
	a.replied = true
	var doc bytes.Buffer
	enc := json.NewEncoder(&doc)
	enc.SetEscapeHTML(false)
	add := func(v any, cut string) {
		_ = enc.Encode(v) // strings and numbers always encode
		doc.Truncate(doc.Len() - len(cut))
	}
	add(report, "}\n")
	doc.WriteString(`,"findings":[`)
	for f := range report.Findings() {
		if found++; found > 1 {
			doc.WriteByte(',')
		}
		if add(f, "\n"); doc.Len() > 1<<16 {
			a.write(safeJSON(doc.Bytes()))
			doc.Reset()
		}
	}
	doc.WriteString("]}\n")
	a.write(safeJSON(doc.Bytes()))
	return found
}

func (a *app) showInspection(report *inspect.Report) (found int) {
	const shown = 20 // of each code
	byCode, rows := map[string]int{}, map[string][][]string{}
	for f := range report.Findings() {
		found++
		if byCode[f.Code]++; byCode[f.Code] <= shown {
			rows[f.Code] = append(rows[f.Code], []string{"  line " + strconv.Itoa(f.Line), clip(f.Record, 60), f.Detail})
		}
	}
	a.printf("Inspected %s and %s: %s.\n", count(report.Records, "record", "records"), count(report.Recalls, "recall", "recalls"), count(found, "finding", "findings"))
	if report.Rehashed > 0 {
		a.printf("A declared migration explains %s.\n", count(report.Rehashed, "failed checksum", "failed checksums"))
	}
	for _, code := range slices.Sorted(maps.Keys(byCode)) {
		a.printf("\n%s (%s): %d\n", code, pick(code == inspect.ChecksumMismatch, "corruption", "provenance"), byCode[code])
		if a.table(rows[code]); byCode[code] > shown {
			a.printf("  and %d more, which --json lists\n", byCode[code]-shown)
		}
	}
	checks := [][]string{{"CHECK", "DATA", "WHAT IS MISSING"}}
	for _, c := range report.Checks {
		checks = append(checks, []string{c.Code, c.Support, c.Detail})
	}
	a.printf("\n")
	a.table(checks)
	return found
}
