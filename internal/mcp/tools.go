package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/memvouch/memvouch"
	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/mcp/call"
)

const (
	memoryBudget = 16_000
	mostResults  = 25
	labelBytes   = 300 // of a key, a source or metadata
)

// memoryTools is the default tool set.
type memoryTools struct {
	store  *memvouch.Store
	space  memvouch.Space
	budget int
}

func (t *memoryTools) register(s *sdk.Server) {
	addTool(s, sdk.Tool{Name: "remember", Description: "Store one fact for later conversations. Give a key or an id to correct an earlier memory."}, t.remember)
	addTool(s, sdk.Tool{Name: "recall", Description: "Search memories, best first. Each has a trust label."}, t.recall)
	addTool(s, sdk.Tool{Name: "get", Description: "Read one memory by id or key."}, t.get)
	addTool(s, sdk.Tool{Name: "list", Description: "List memories, newest first."}, t.list)
	addTool(s, sdk.Tool{Name: "delete", Description: "Delete one memory by id or key. The user can undo it."}, t.delete)
}

// shown is a memory as a model sees it, with its labels before its text.
type shown struct {
	ID       string            `json:"id"`
	Trust    memvouch.Trust    `json:"trust"`
	Status   memvouch.Status   `json:"status"`
	Warning  string            `json:"warning,omitempty"`
	Seen     string            `json:"seen,omitempty"`
	Source   string            `json:"source,omitempty"`
	Date     string            `json:"date"`
	Key      string            `json:"key,omitempty"`
	Text     string            `json:"text,omitempty"`
	Metadata memvouch.Metadata `json:"metadata,omitempty"`
	Cut      bool              `json:"cut,omitempty"`
	Offset   int               `json:"next_offset,omitempty"`
}

// show gives at most room bytes of a memory's text, from offset on.
func show(m *memvouch.Memory, offset, room int) shown {
	s := shown{ID: m.ID, Trust: m.Trust, Status: m.Status, Date: m.UpdatedAt.Format(time.DateOnly)}
	if m.Trust == memvouch.Untrusted {
		s.Warning = call.UntrustedMark
	}
	label := func(text string) string {
		text, cut := clip(text, labelBytes)
		s.Cut = s.Cut || cut
		return text
	}
	s.Seen, s.Source, s.Key = label(m.Seen), label(m.Source), label(m.Key)
	if metadata := encode(m.Metadata, ""); label(metadata) == metadata {
		s.Metadata = m.Metadata
	}
	content := m.Content()
	text, cut := clip(strings.ToValidUTF8(content[min(offset, len(content)):], ""), room)
	if s.Text = text; cut {
		s.Cut, s.Offset = true, offset+len(text)
	}
	return s
}

type results struct {
	Memories       []shown `json:"memories"`
	Untrusted      []shown `json:"untrusted,omitempty"`
	UntrustedCount int     `json:"untrusted_count,omitempty"`
	WithheldCount  int     `json:"withheld_count,omitempty"`
	Next           string  `json:"next,omitempty"`
	Cut            bool    `json:"cut,omitempty"`
	Notice         string  `json:"notice,omitempty"`
}

// fit shares the budget out, so that a long memory hides none of the others.
func (t *memoryTools) fit(r results, memories, untrusted []memvouch.Memory) *sdk.CallToolResult {
	left, count := t.budget, len(memories)+len(untrusted)
	showAll := func(all []memvouch.Memory) []shown {
		out := []shown{}
		for i := range all {
			s := show(&all[i], 0, left/count)
			out, left, count, r.Cut = append(out, s), left-len(s.Text), count-1, r.Cut || s.Cut
		}
		return out
	}
	r.Memories = showAll(memories)
	r.Untrusted = showAll(untrusted)
	if r.Cut {
		r.Notice = "cut to fit; call get with a memory's id and next_offset for the rest of its text"
	}
	return answer(r)
}

type named struct {
	ID  string `json:"id,omitempty"`
	Key string `json:"key,omitempty"`
}

type rememberInput struct {
	Text   string `json:"text"`
	Key    string `json:"key,omitempty" jsonschema:"a stable name, such as deploy.region"`
	ID     string `json:"id,omitempty" jsonschema:"the memory to replace"`
	Source string `json:"source,omitempty" jsonschema:"the URL or file that the fact came from"`
}

func written(m *memvouch.Memory, err error) (*sdk.CallToolResult, error) {
	if m != nil && errors.Is(err, memvouch.ErrQuarantined) {
		return quarantined(*m), nil
	} else if err != nil {
		return nil, err
	}
	return answer(show(m, 0, labelBytes)), nil
}

func (t *memoryTools) remember(ctx context.Context, names []string, in rememberInput) (*sdk.CallToolResult, error) {
	return written(t.store.Remember(ctx, memvouch.Write{ID: in.ID, Space: t.space, Key: in.Key, Text: in.Text, Source: in.Source, Call: names[0]}))
}

func (t *memoryTools) delete(ctx context.Context, names []string, in named) (*sdk.CallToolResult, error) {
	return written(t.store.Delete(ctx, memvouch.Change{ID: in.ID, Space: t.space, Key: in.Key, Call: names[0]}))
}

type recallInput struct {
	Query     string          `json:"query"`
	K         int             `json:"k,omitempty" jsonschema:"how many, up to 25"`
	Untrusted bool            `json:"untrusted,omitempty" jsonschema:"also show the matches that untrusted_count counts"`
	Stakes    memvouch.Stakes `json:"stakes,omitempty" jsonschema:"high, before an irreversible action: only corroborated memories"`
}

func (t *memoryTools) recall(ctx context.Context, names []string, in recallInput) (*sdk.CallToolResult, error) {
	found, err := t.store.Recall(ctx, memvouch.Query{
		Space: t.space, Query: in.Query, K: min(cmp.Or(in.K, 8), mostResults), Untrusted: in.Untrusted, Stakes: in.Stakes, Call: names[0],
	})
	if err != nil {
		return nil, err
	}
	return t.fit(results{UntrustedCount: found.UntrustedCount, WithheldCount: found.WithheldCount, Cut: found.Cut}, found.Memories, found.Untrusted), nil
}

type getInput struct {
	named
	Offset int             `json:"offset,omitempty" jsonschema:"the next_offset of a text that was cut"`
	Stakes memvouch.Stakes `json:"stakes,omitempty" jsonschema:"as in recall"`
}

func (t *memoryTools) get(ctx context.Context, names []string, in getInput) (*sdk.CallToolResult, error) {
	if in.Offset < 0 {
		return nil, fault.New(fault.Invalid, "the offset is negative; give the next_offset of the last result")
	}
	m, err := t.store.Get(ctx, memvouch.Lookup{ID: in.ID, Space: t.space, Key: in.Key, Stakes: in.Stakes, Call: names[0]})
	if err != nil {
		return nil, err
	}
	return answer(show(m, in.Offset, t.budget)), nil
}

type listInput struct {
	KeyPrefix string `json:"key_prefix,omitempty"`
	Cursor    string `json:"cursor,omitempty" jsonschema:"the last result's next"`
}

func (t *memoryTools) list(ctx context.Context, names []string, in listInput) (*sdk.CallToolResult, error) {
	page, err := t.store.List(ctx, memvouch.Listing{Space: t.space, Newest: true, KeyPrefix: in.KeyPrefix, Limit: mostResults, Cursor: in.Cursor, Call: names[0]})
	if err != nil {
		return nil, err
	}
	return t.fit(results{WithheldCount: page.WithheldCount, Next: page.Next}, page.Memories, nil), nil
}
