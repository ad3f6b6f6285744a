package storagetest

import (
	"testing"

	"github.com/memvouch/memvouch/internal/storage"
)

func TestFakeIsABackend(t *testing.T) {
	Run(t, func(*testing.T) storage.DB { return new(Fake) })
}
