package inspect

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/memvouch/memvouch/internal/policy"
	"github.com/memvouch/memvouch/internal/records"
)

var benchRecords = flag.Int("records", 200_000, "records in the benchmark's export")

// BenchmarkInspect reports the time to inspect an export as a multiple of the time just to parse it,
// and the most memory that the process took from the system.
func BenchmarkInspect(b *testing.B) {
	export, err := os.Create(filepath.Join(b.TempDir(), "export.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	w := bufio.NewWriter(export)
	var recalls strings.Builder
	for i := range *benchRecords {
		key, at := fmt.Sprint("deploy.service.", i), start+i*7919%*benchRecords*5 // out of order
		_, _ = w.WriteString(record(key, fmt.Sprintf("service %d is served by gateway %d", i, i%5000), "ingest", at))
		if i%300 == 0 {
			fmt.Fprintf(&recalls, `{"querier":"reader","query_class":"routing","record_id":%q,"baseline":true}`+"\n", key)
		}
	}
	p, err := policy.Parse([]byte("canonical_writers: [ingest]"))
	if err := errors.Join(err, w.Flush()); err != nil {
		b.Fatal(err)
	}
	fromStart := func() io.Reader { return io.NewSectionReader(export, 0, 1<<62) }
	var parsing, inspecting time.Duration
	for b.Loop() {
		began := time.Now()
		in, err := records.Open(fromStart(), records.Options{})
		for err == nil {
			_, err = in.Next()
		}
		parsing += time.Since(began)
		began = time.Now()
		r, err := Run(File{"export", fromStart()}, Options{Policy: p, Recalls: &File{"recalls", strings.NewReader(recalls.String())}})
		if err != nil || r.Records != *benchRecords {
			b.Fatal(err)
		}
		for f := range r.Findings() {
			b.Fatal(f)
		}
		inspecting += time.Since(began)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(inspecting.Seconds()/float64(b.N), "s-inspect")
	b.ReportMetric(float64(inspecting)/float64(parsing), "x-parse")
	b.ReportMetric(float64(memory.Sys)/1e6, "MB")
	if err := export.Close(); err != nil {
		b.Fatal(err)
	}
}
