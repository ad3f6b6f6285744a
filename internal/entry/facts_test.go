package entry_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/memvouch/memvouch/internal/entry"
)

// filled sets every field, so that one left out of the encoding fails the round trip.
func filled(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			filled(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			filled(v.Index(i))
		}
	case reflect.String:
		v.SetString("x")
	case reflect.Int64:
		v.SetInt(-300)
	default:
		v.SetUint(200)
	}
}

type encodable interface {
	Encode() []byte
	Decode([]byte) error
}

func TestEveryFieldSurvives(t *testing.T) {
	for _, pair := range [][2]encodable{{new(entry.Facts), new(entry.Facts)}, {new(entry.Body), new(entry.Body)}} {
		filled(reflect.ValueOf(pair[0]).Elem())
		if err := pair[1].Decode(pair[0].Encode()); err != nil || !reflect.DeepEqual(pair[0], pair[1]) {
			t.Errorf("got %+v (%v), want %+v", pair[1], err, pair[0])
		}
		if pair[1].Decode(append(pair[0].Encode(), 250, 1, 1)) == nil {
			t.Error("an unknown field was accepted")
		}
	}
}

func FuzzFieldsHaveOneEncoding(f *testing.F) {
	for _, seed := range []encodable{new(entry.Facts), new(entry.Body)} {
		filled(reflect.ValueOf(seed).Elem())
		f.Add(seed.Encode())
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, v := range []encodable{new(entry.Facts), new(entry.Body)} {
			if v.Decode(data) == nil && !bytes.Equal(v.Encode(), data) {
				t.Fatalf("%x is also %x", data, v.Encode())
			}
		}
	})
}
