package targets

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/memvouch/memvouch/internal/conform"
)

// files answers part and edit_part for a part that is a file, or the files under a directory.
func files(root string, req conform.Request, edit func(path string) error) (reply conform.Reply, err error) {
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if req.Op == conform.OpEditPart {
			return edit(path)
		}
		content, err := os.ReadFile(path)
		reply.Records = append(reply.Records, conform.Record{ID: path, Raw: fmt.Sprintf("%x", sha256.Sum256(content))})
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return reply, err
}
