package embed

import (
	"os"
	"path"
	"path/filepath"

	"github.com/memvouch/memvouch/internal/fault"
)

// release is one revision of a published model. Its weights come last, so that they mark a finished pull.
type release struct {
	repository, revision string
	files                []pinned
}

type pinned struct {
	name   string
	size   int64
	sha256 string
}

// defaultFingerprint gives the default embedder its name in whichever folder it is found.
const defaultFingerprint = "283c14ef7f970f9e"

var bertVocabulary = pinned{"vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"}

var defaultEmbedder = release{"sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", []pinned{
	{"config.json", 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
	{"tokenizer_config.json", 350, "acb92769e8195aabd29b7b2137a9e6d6e25c476a4f15aa4355c233426c61576b"},
	{"sentence_bert_config.json", 53, "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7"},
	bertVocabulary,
	{weightsFile, 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
}}

var defaultReranker = release{"cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a", []pinned{
	{"config.json", 794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"},
	{"tokenizer_config.json", 1330, "a5c2e5a7b1a29a0702cd28c08a399b5ecc110c263009d17f7e3b415f25905fd8"},
	bertVocabulary,
	{weightsFile, 90870598, "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae"},
}}

func (r release) name() string { return path.Base(r.repository) }

func (r release) dir() (string, error) {
	if models := os.Getenv("MEMVOUCH_MODELS"); models != "" {
		return filepath.Join(models, r.name()), nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fault.New(fault.Invalid, "there is no cache directory for models: %w; set MEMVOUCH_MODELS to a folder", err)
	}
	return filepath.Join(cache, "memvouch", "models", r.name()), nil
}

func (r release) pulled() (dir string, ok bool) {
	dir, err := r.dir()
	if err == nil {
		_, err = os.Stat(filepath.Join(dir, weightsFile))
	}
	return dir, err == nil
}
