package client

import (
	"bytes"
	"encoding/json"
	"reflect"
	"unicode/utf8"

	"github.com/memvouch/memvouch/internal/fault"
	"github.com/memvouch/memvouch/internal/route"
)

func encode(rt *route.Route, in any) ([]byte, error) {
	if !rt.HasBody() {
		return nil, nil
	}
	var body bytes.Buffer
	enc := json.NewEncoder(&body)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(in); err != nil {
		return nil, fault.New(fault.Invalid, "the request cannot be JSON (%w); mend its value, metadata or times", err)
	}
	// encoding/json puts this escape in the place of bytes that are not UTF-8, which a local store refuses.
	if bytes.Contains(body.Bytes(), []byte(`\ufffd`)) && !validText(reflect.ValueOf(in)) {
		return nil, fault.New(fault.Invalid, "the text is not valid UTF-8; convert it first")
	}
	if body.Len() > route.MaxBody {
		return nil, route.TooLarge()
	}
	return body.Bytes(), nil
}

func validText(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.String:
		return utf8.ValidString(v.String())
	case reflect.Pointer, reflect.Interface:
		return validText(v.Elem())
	case reflect.Struct:
		for f, value := range v.Fields() {
			if f.IsExported() && !validText(value) {
				return false
			}
		}
	case reflect.Slice, reflect.Map:
		for key, value := range v.Seq2() {
			if !validText(key) || !validText(value) {
				return false
			}
		}
	}
	return true
}
