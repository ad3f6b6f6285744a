package search

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// operand is a value in a filter, prepared for comparing with raw JSON.
type operand struct {
	value                     any
	text                      []byte // for a number, boolean or null, its JSON
	number                    float64
	time                      time.Time
	isText, isNumber, isClock bool // text that spells a number or a time is both
}

func newOperand(value any) operand {
	o := operand{value: value}
	switch v := value.(type) {
	case nil:
		o.text = []byte("null")
	case bool:
		o.text = strconv.AppendBool(nil, v)
	case json.Number:
		o.text = []byte(v)
	case string:
		o.text, o.isText = []byte(v), true
		o.isClock = o.time.UnmarshalText(o.text) == nil
	}
	o.number, o.isNumber = parseNumber(o.text)
	return o
}

// parseNumber reads decimals only, so that "inf" and "0x10" stay words.
func parseNumber(text []byte) (float64, bool) {
	for _, c := range text {
		if (c < '0' || c > '9') && strings.IndexByte("+-.eE", c) < 0 {
			return 0, false
		}
	}
	n, err := strconv.ParseFloat(string(text), 64)
	return n, err == nil
}

// order compares a value with the operand, if the two can be compared.
func (o *operand) order(value []byte) (int, bool) {
	text, quoted := unquote(value)
	if quoted && o.isText {
		if t := (time.Time{}); o.isClock && t.UnmarshalText(text) == nil {
			return t.Compare(o.time), true
		}
		return bytes.Compare(text, o.text), true
	}
	if !o.isNumber {
		return 0, false
	}
	n, ok := parseNumber(text)
	const exactDigits = 15
	if ok && n == o.number && max(len(text), len(o.text)) > exactDigits { // long ids differ beyond a float64
		a, _, errA := big.ParseFloat(string(text), 10, 512, big.ToNearestEven)
		b, _, errB := big.ParseFloat(string(o.text), 10, 512, big.ToNearestEven)
		if errA == nil && errB == nil {
			return a.Cmp(b), true
		}
	}
	return cmp.Compare(n, o.number), ok
}

func (o *operand) equals(value []byte) bool {
	switch want := o.value.(type) {
	case nil:
		return bytes.Equal(value, o.text)
	case bool:
		text, _ := unquote(value)
		return bytes.EqualFold(text, o.text)
	case []any:
		if value[0] != '[' {
			return false
		}
		item, rest := nextValue(value[1:])
		for _, wanted := range want {
			if inner := newOperand(wanted); item == nil || !inner.equals(item) {
				return false
			}
			item, rest = nextValue(rest)
		}
		return item == nil
	case map[string]any:
		count := 0
		for key, field := range fields(value) {
			wanted, ok := want[string(key)]
			if inner := newOperand(wanted); !ok || !inner.equals(field) {
				return false
			}
			count++
		}
		return value[0] == '{' && count == len(want)
	}
	order, ok := o.order(value)
	return ok && order == 0
}
