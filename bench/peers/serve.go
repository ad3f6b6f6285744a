package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"time"

	"github.com/memvouch/memvouch"
	chromem "github.com/philippgille/chromem-go"
)

// A store does one request.
type store func(ctx context.Context, r *request, vectors [][]float32) (reply, error)

// serveStore is the Go twin of peers.py.
func serveStore(name, dir string) error {
	if stores[name].open == nil {
		return fmt.Errorf("%q is not a Go store; name memvouch or chromem", name)
	}
	do, err := stores[name].open(dir)
	if err != nil {
		return err
	}
	in, out := bufio.NewReader(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		r, vectors, err := readRequest(in)
		if err != nil {
			return err
		}
		start := time.Now()
		got, err := do(context.Background(), r, vectors)
		if err != nil {
			return err
		}
		got.Seconds = time.Since(start).Seconds()
		if err := out.Encode(got); err != nil {
			return err
		}
	}
}

func readRequest(in *bufio.Reader) (r *request, vectors [][]float32, err error) {
	line, err := in.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	raw := make([]byte, dimensions*4)
	for err == nil && len(vectors) < len(r.Texts) {
		_, err = io.ReadFull(in, raw)
		v := make([]float32, dimensions)
		for i := range v {
			v[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
		}
		vectors = append(vectors, v)
	}
	return r, vectors, err
}

func openMemvouch(dir string) (store, error) {
	config := memvouch.Config{Data: filepath.Join(dir, "data"), Trust: filepath.Join(dir, "trust"), Embedder: "none"}
	if _, err := os.Stat(config.Trust); errors.Is(err, os.ErrNotExist) {
		if err := memvouch.Init(context.Background(), config); err != nil {
			return nil, err
		}
	}
	s, err := memvouch.Open(context.Background(), config)
	return func(ctx context.Context, r *request, vectors [][]float32) (got reply, err error) {
		switch r.Op {
		case "close":
			return got, s.Close()
		case "write":
			_, err := s.Remember(ctx, memvouch.Write{Text: r.Texts[0], Vector: vectors[0]})
			return got, err
		case "import":
			rows := make([]memvouch.Row, len(r.Texts))
			for i, text := range r.Texts {
				rows[i] = memvouch.Row{Text: text, Vector: vectors[i]}
			}
			report, err := s.ImportRows(ctx, memvouch.Rows{Rows: rows})
			if err != nil {
				return got, err
			}
			if report.Stored+report.Quarantined != len(rows) {
				err = fmt.Errorf("not every row was kept: %+v", report)
			}
			return reply{Quarantined: report.Quarantined}, err
		}
		query := memvouch.Query{Vector: vectors[0], K: top}
		if r.Op == "hybrid" {
			query.Query = r.Texts[0]
		}
		found, err := s.Recall(ctx, query)
		if err != nil {
			return got, err
		}
		for _, m := range found.Memories {
			got.Texts = append(got.Texts, m.Text)
		}
		return got, nil
	}, err
}

func openChromem(dir string) (store, error) {
	db, err := chromem.NewPersistentDB(dir, false)
	if err != nil {
		return nil, err
	}
	// The default embedder is a hosted service.
	c, err := db.GetOrCreateCollection("memories", nil, func(context.Context, string) ([]float32, error) {
		return nil, errors.New("a vector is missing")
	})
	return func(ctx context.Context, r *request, vectors [][]float32) (got reply, err error) {
		document := func(i int) chromem.Document {
			return chromem.Document{ID: strconv.Itoa(r.First + i), Content: r.Texts[i], Embedding: vectors[i]}
		}
		switch r.Op {
		case "close":
			return got, nil
		case "write":
			return got, c.AddDocument(ctx, document(0))
		case "import":
			documents := make([]chromem.Document, len(r.Texts))
			for i := range documents {
				documents[i] = document(i)
			}
			return got, c.AddDocuments(ctx, documents, runtime.NumCPU())
		}
		found, err := c.QueryEmbedding(ctx, vectors[0], top, nil, nil)
		for _, hit := range found {
			got.Texts = append(got.Texts, hit.Content)
		}
		return got, err
	}, err
}
