package policy

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/memvouch/memvouch/internal/fault"
)

// A decoder lays YAML over a preset. It walks the nodes itself so that every mistake has its line and key.
type decoder struct {
	budget int // nodes left to visit, since aliases can multiply a small file
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, name string, tag reflect.StructTag) error {
	if d.budget--; d.budget < 0 {
		return mistake(n, name, errors.New("repeats too much through aliases; write it out"))
	}
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	var err error
	switch t := v.Type(); {
	case t.Kind() == reflect.Slice:
		err = d.list(n, v, name)
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct && t.Field(0).IsExported():
		err = d.mapping(n, v, name)
	default:
		err = mistake(n, name, scalar(n, v, tag))
	}
	if value, ok := v.Addr().Interface().(interface{ validate() error }); ok && err == nil {
		return mistake(n, name, value.validate())
	}
	return err
}

func (d *decoder) list(n *yaml.Node, v reflect.Value, name string) error {
	items := n.Content
	if n.Kind != yaml.SequenceNode && !isNull(n) {
		if n.Kind == yaml.ScalarNode && strings.Contains(n.Value, ",") {
			return mistake(n, name, fmt.Errorf("is not a list; write [%s]", n.Value))
		}
		items = []*yaml.Node{n}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	names := map[string]bool{}
	for i, item := range items {
		value := v.Index(i).Addr().Interface()
		if value, ok := value.(interface{ setDefaults() }); ok {
			value.setDefaults()
		}
		if err := d.decode(item, v.Index(i), "an item of "+name, ""); err != nil {
			return err
		}
		if value, ok := value.(interface{ name() string }); ok {
			if names[value.name()] {
				return mistake(item, name, fmt.Errorf("names %s twice; rename one", value.name()))
			}
			names[value.name()] = true
		}
	}
	return nil
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, name string) error {
	if n.Kind != yaml.MappingNode && !isNull(n) {
		return mistake(n, name, errors.New("is not a set of keys; write lines of the form key: value"))
	}
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		folded := strings.ToLower(key.Value)
		if first, ok := lines[folded]; ok {
			return mistake(key, key.Value, fmt.Errorf("is already set on line %d; keep one", first))
		}
		lines[folded] = key.Line
		if err := d.entry(key, value, v); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) entry(key, value *yaml.Node, v reflect.Value) error {
	if v.Kind() == reflect.Map {
		item := reflect.New(v.Type().Elem()).Elem()
		err := d.decode(value, item, key.Value, "")
		v.SetMapIndex(reflect.ValueOf(key.Value), item)
		return err
	}
	var known []string
	for field, item := range v.Fields() {
		if field.Tag.Get("yaml") == key.Value {
			return d.decode(value, item, key.Value, field.Tag)
		}
		known = append(known, field.Tag.Get("yaml"))
	}
	return mistake(key, strconv.Quote(key.Value), fmt.Errorf("is not a key here; use one of %s", strings.Join(known, ", ")))
}

func scalar(n *yaml.Node, v reflect.Value, tag reflect.StructTag) error {
	if n.Kind != yaml.ScalarNode || isNull(n) || n.Value == "" {
		return errors.New("needs one value; give it one or remove it")
	}
	switch to := v.Addr().Interface().(type) {
	case *Daily:
		return to.UnmarshalText([]byte(n.Value))
	case *time.Time:
		if plain := (yaml.Node{Kind: yaml.ScalarNode, Value: n.Value}); plain.Decode(to) != nil {
			return fmt.Errorf("is %q; write a time such as 2026-03-01 or 2026-03-01T02:00:00Z", n.Value)
		}
	case *time.Duration:
		if days, err := strconv.ParseUint(strings.TrimSuffix(n.Value, "d"), 10, 16); err == nil && days > 0 && strings.HasSuffix(n.Value, "d") {
			*to = time.Duration(days) * 24 * time.Hour
		} else if n.Decode(to) != nil || *to <= 0 {
			return fmt.Errorf("is %q; write a length of time such as 2s, 30m, 8h or 90d", n.Value)
		}
	case *bool:
		if n.Decode(to) != nil {
			return fmt.Errorf("is %q; write true or false", n.Value)
		}
	case *int, *float64:
		return number(n.Value, v, tag)
	default:
		v.SetString(n.Value)
	}
	return nil
}

func number(text string, v reflect.Value, tag reflect.StructTag) error {
	low, _ := strconv.ParseFloat(tag.Get("min"), 64)
	high, _ := strconv.ParseFloat(tag.Get("max"), 64)
	x, err := strconv.ParseFloat(text, 64)
	inRange := err == nil && low <= x && x <= high
	switch {
	case inRange && v.CanFloat():
		v.SetFloat(x)
	case inRange && x == float64(int64(x)):
		v.SetInt(int64(x))
	case v.CanFloat():
		return fmt.Errorf("is %q; write a number from %s to %s", text, tag.Get("min"), tag.Get("max"))
	default:
		return fmt.Errorf("is %q; write a whole number from %s to %s", text, tag.Get("min"), tag.Get("max"))
	}
	return nil
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func oneOf[T ~string](value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, a := range allowed {
		names[i] = string(a)
	}
	return fmt.Errorf("is %q; use one of %s", value, strings.Join(names, ", "))
}

// mistake gives err its line and subject, and is nil if err is.
func mistake(n *yaml.Node, subject string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.Invalid, "line %d: %s %w", n.Line, subject, err)
}
