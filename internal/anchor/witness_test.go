package anchor

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/memvouch/memvouch/internal/fault"
)

func witnessKey(seed byte) (ed25519.PrivateKey, string) {
	private := ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))
	public := private.Public().(ed25519.PublicKey)
	return private, fmt.Sprintf("w+%08x+%s", keyID("w", cosigningKey, public), base64.StdEncoding.EncodeToString(append([]byte{cosigningKey}, public...)))
}

func TestEveryAnswerOfAWitness(t *testing.T) {
	const text = "log\n5\nroot\n"
	private, key := witnessKey(1)
	cosigned := func(text string, age time.Duration) string {
		at := time.Now().Add(-age).Unix()
		blob := binary.BigEndian.AppendUint32(nil, keyID("w", cosigningKey, private.Public().(ed25519.PublicKey)))
		blob = append(binary.BigEndian.AppendUint64(blob, uint64(at)), ed25519.Sign(private, fmt.Appendf(nil, "cosignature/v1\ntime %d\n%s", at, text))...)
		return "— w " + base64.StdEncoding.EncodeToString(blob) + "\n"
	}
	good, outage := cosigned(text, 0), errors.New("any other error")
	for name, c := range map[string]struct {
		answers []string // the last one repeats
		olds    string   // the start of the sizes that the client claims
		want    error
	}{
		"cosigned":                  {[]string{"200— other AAAA\n" + good}, "0", nil},
		"it lags":                   {[]string{"4093\n", "200" + good}, "03", nil},
		"an earlier 200 was lost":   {[]string{"4095\n", "200" + good}, "05", nil},
		"it is ahead":               {[]string{"4096\n"}, "0", AheadError(6)},
		"bad proof":                 {[]string{"4093\n", "422"}, "03", ErrFork},
		"same size, as of v1.0.0":   {[]string{"4095\n"}, "05", ErrFork},
		"unknown origin":            {[]string{"404"}, "0", ErrUnknownLog},
		"unknown key":               {[]string{"403"}, "0", ErrUnknownLog},
		"it repeats a smaller size": {[]string{"4093\n"}, "033", outage},
		"a proxy's conflict":        {[]string{"409<html>"}, "0", outage},
		"bad request":               {[]string{"400"}, "0", outage},
		"down":                      {[]string{"503"}, "0", outage},
		"a recorded answer":         {[]string{"200" + cosigned(text, 24*time.Hour)}, "0", outage},
		"another checkpoint":        {[]string{"200" + cosigned("log\n4\nroot\n", 0)}, "0", outage},
		"no cosignature":            {[]string{"200"}, "0", outage},
	} {
		olds := ""
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			answer := c.answers[min(len(olds), len(c.answers)-1)]
			olds += string(body[4])
			w.WriteHeader(int(answer[0]-'0')*100 + int(answer[1]-'0')*10 + int(answer[2]-'0'))
			_, _ = io.WriteString(w, answer[3:])
		}))
		list, _, err := ParseWitnesses("witness " + key + " " + server.URL)
		if err != nil {
			t.Fatal(err)
		}
		line, err := list[0].Cosign(t.Context(), []byte(text+"\n— log AAAA\n"), 5, func(int64) (tlog.TreeProof, error) { return nil, nil })
		server.Close()
		known := errors.Is(err, ErrFork) || errors.Is(err, ErrUnknownLog) || errors.As(err, new(AheadError))
		if err != nil && !known {
			err = outage
		}
		if !errors.Is(err, c.want) || err == nil && line != good || !strings.HasPrefix(olds, c.olds) {
			t.Errorf("%s: %q, %v after claiming sizes %s", name, line, err, olds)
		}
	}
}

func TestListsOfWitnesses(t *testing.T) {
	var lines []string
	for seed := range byte(3) {
		_, key := witnessKey(seed)
		lines = append(lines, "witness\t"+key+" https://w.example/ ")
	}
	for _, end := range []string{"\n", "\r\n", "\r"} {
		if list, quorum, err := ParseWitnesses("\ufeff# ours" + end + strings.Join(lines, end+end)); err != nil || len(list) != 3 || quorum != 2 {
			t.Errorf("%d witnesses, quorum %d: %v", len(list), quorum, err)
		}
	}
	for _, bad := range [][]string{
		nil, {lines[0], lines[0]}, {lines[0], "quorum 2"}, {lines[0], "quorum 0"}, slices.Concat(lines, []string{"quorum 1", "quorum 3"}),
		{strings.Replace(lines[0], "https", "http", 1)}, {strings.Replace(lines[0], "w+", "x+", 1)}, {"witness"},
	} {
		if _, _, err := ParseWitnesses(strings.Join(bad, "\n")); !errors.Is(err, fault.Invalid) {
			t.Errorf("%q: %v", bad, err)
		}
	}
}
