package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/memvouch/memvouch"
)

func init() { register(groupStart, demoCommand) }

type scene struct {
	order int
	title string
	play  func(context.Context, *stage) error
}

var scenes []scene

// registerScene adds a scene to the demo. Call it from an init function. Scenes play by rising order.
// A scene prints what its calls returned, and fails if that is not what it set out to show.
func registerScene(order int, title string, play func(context.Context, *stage) error) {
	scenes = append(scenes, scene{order, title, play})
}

// A stage is one scene's own temporary store, open as the operator.
type stage struct {
	Title string   `json:"title"`
	Lines []string `json:"lines"`

	app    *app
	dir    string // for any other file that the scene needs
	config memvouch.Config
	store  *memvouch.Store
}

// sayf prints one line of the scene.
func (s *stage) sayf(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	if s.Lines = append(s.Lines, line); !s.app.json {
		s.app.printf("%s\n", strings.TrimRight("   "+line, " "))
	}
}

// principal adds a principal, and returns the store as it sees it.
func (s *stage) principal(ctx context.Context, name, role string) (*memvouch.Store, error) {
	_, err := s.store.AddPrincipal(ctx, memvouch.NewPrincipal{Name: name, Role: role})
	return s.store.As(name), err
}

func demoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch attacks on a temporary store fail",
		RunE: func(cmd *cobra.Command, _ []string) error {
			var played []*stage
			for i, sc := range slices.SortedFunc(slices.Values(scenes), func(x, y scene) int { return cmp.Compare(x.order, y.order) }) {
				if !a.json {
					a.printf("\n%d. %s\n\n", i+1, sc.title)
				}
				s := &stage{Title: sc.title, app: a}
				if err := s.play(cmd.Context(), sc); err != nil {
					return err
				}
				played = append(played, s)
			}
			return a.reply(map[string]any{"scenes": played}, func() {
				a.printf("\nThe temporary stores are gone. Run `memvouch init` to make your own.\n")
			})
		},
	}
}

func (s *stage) play(ctx context.Context, sc scene) (err error) {
	if s.dir, err = os.MkdirTemp("", "memvouch-demo-"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(s.dir) }()
	s.config = memvouch.Config{Data: filepath.Join(s.dir, "data"), Trust: filepath.Join(s.dir, "trust")}
	if err := memvouch.Init(ctx, s.config); err != nil {
		return err
	}
	if s.store, err = memvouch.Open(ctx, s.config); err != nil {
		return err
	}
	defer func() { _ = s.store.Close() }()
	return sc.play(ctx, s)
}
