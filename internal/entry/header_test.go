package entry

import (
	"bytes"
	"encoding/hex"
	"reflect"
	"strings"
	"testing"
)

func sampleHeader() Header {
	return Header{
		Kind: 7, Time: 0x0102030405060708, Commitment: Hash{0xcc},
		Links: []Link{{Stream: Stream{0xaa}, Seq: 1}, {Stream: Stream{0xbb}, Seq: 2, PrevPos: 300, Prev: Hash{0xdd}}},
		Drops: []int64{5, 6, 70}, Facts: []byte("hi"),
	}
}

// These bytes are hashed into every log, so they may never change.
func TestHeaderEncodingIsFrozen(t *testing.T) {
	padded := func(first string, size int) string { return first + strings.Repeat("00", size-1) }
	want := "01" + "07" + "0102030405060708" + padded("cc", 32) +
		"02" + padded("aa", 16) + "01" + padded("bb", 16) + "02" + "ac02" + padded("dd", 32) +
		"03" + "0a" + "02" + "8001" + "6869"
	h := sampleHeader()
	raw := h.Append(nil)
	if got := hex.EncodeToString(raw); got != want {
		t.Fatalf("got  %s\nwant %s", got, want)
	}
	if parsed, err := ParseHeader(raw); err != nil || !reflect.DeepEqual(parsed, h) {
		t.Fatalf("parsed %+v, %v", parsed, err)
	}
	for n := range len(raw) - len(h.Facts) {
		if _, err := ParseHeader(raw[:n]); err == nil {
			t.Errorf("accepted the first %d bytes", n)
		}
	}
}

func TestMalformedHeadersAreRefused(t *testing.T) {
	prefix, stream := "\x01"+strings.Repeat("\x00", headerPrefix-1), strings.Repeat("s", 16)
	if _, err := ParseHeader([]byte(prefix + "\x01" + stream + "\x01\x00")); err != nil {
		t.Fatal(err)
	}
	for name, raw := range map[string]string{
		"later version":     "\x02" + prefix[1:] + "\x00\x00",
		"padded varint":     prefix + "\x80\x00\x00",
		"too many links":    prefix + "\xff\xff\xff\xff\x0f\x00",
		"too many drops":    prefix + "\x00\xff\xff\xff\xff\x0f",
		"sequence zero":     prefix + "\x01" + stream + "\x00\x00",
		"sequence overflow": prefix + "\x01" + stream + strings.Repeat("\xff", 9) + "\x01\x00",
		"negative drop":     prefix + "\x00\x01\x01",
	} {
		if _, err := ParseHeader([]byte(raw)); err == nil {
			t.Errorf("accepted a header with: %s", name)
		}
	}
}

func FuzzParseHeader(f *testing.F) {
	h := sampleHeader()
	f.Add(h.Append(nil))
	f.Add(new(Header).Append(nil))
	f.Fuzz(func(t *testing.T, raw []byte) {
		if h, err := ParseHeader(raw); err == nil && !bytes.Equal(h.Append(nil), raw) {
			t.Fatalf("%x is a second encoding of %+v", raw, h)
		}
	})
}
