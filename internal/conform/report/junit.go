package report

import (
	"encoding/xml"
	"io"

	"github.com/memvouch/memvouch/internal/conform"
)

type junitSuites struct {
	XMLName xml.Name     `xml:"testsuites"`
	Suites  []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
}

// JUnit writes a suite for each result and a case for each cell. A cell without a verdict is skipped, never passed.
func JUnit(w io.Writer, results []conform.Result) error {
	var doc junitSuites
	for _, r := range results {
		suite := junitSuite{Name: r.Target + " " + r.Version}
		for _, s := range sections {
			for _, c := range cellsOf(r, s.Group) {
				suite.add(r.Target, c)
			}
		}
		doc.Suites = append(doc.Suites, suite)
	}
	out, err := xml.MarshalIndent(doc, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(out)+"\n")
	}
	return err
}

func (s *junitSuite) add(target string, c conform.Cell) {
	message := &junitMessage{string(c.Verdict) + ": " + c.Detail}
	test := junitCase{Name: c.ID + " " + c.Title, Class: target + "." + string(c.Group), Output: message.Message + "\n" + c.Reproduce}
	switch {
	case c.Verdict == conform.NoVerdict:
		test.Skipped = message
		s.Skipped++
	case !c.Verdict.Pass():
		test.Failure = message
		s.Failures++
	}
	s.Tests++
	s.Cases = append(s.Cases, test)
}
