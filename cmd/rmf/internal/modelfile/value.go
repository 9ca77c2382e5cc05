package modelfile

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
)

type valueKind uint8

const (
	numberValue valueKind = iota
	stringValue
	bareValue // the text of a flag that is not TOML
	booleanValue
	dateValue
	nullValue
	listValue
	tableValue
)

// An origin is where a value was given. Each overrides those before it.
type origin uint8

const (
	fromDefault origin = iota
	fromFile
	fromRequest
	fromOverride
	fromAssignment
)

// A value is a node in the tree of a model. A complete tree is immutable, so models can share nodes,
// and equal pointers imply equal contents.
type value struct {
	kind       valueKind
	origin     origin
	isRecorded bool   // this is the list of atoms in the model of a result
	entry      int32  // the index in a list, counted from 1; else 0
	offset     uint32 // in the model file, in bytes
	key        string // the nearest key above the value
	prefix     string // precedes key in messages, as "--" does for a flag
	// text is a scalar as typed, without quotes. A packed list has no items, and holds its numbers here,
	// separated by spaces, which takes a tenth of the memory.
	text  string
	items []*value
	// fields are those of a table. For a number that all types share, they are the exceptions, by type number.
	fields map[string]*value
}

func newTable() *value { return &value{kind: tableValue} }

// get returns the field at a path of keys, or nil.
func (v *value) get(path ...string) *value {
	for _, key := range path {
		if v != nil {
			v = v.fields[key]
		}
	}
	return v
}

func (v *value) setField(key string, field *value) {
	if v.fields == nil {
		v.fields = map[string]*value{}
	}
	field.key, v.fields[key] = key, field
}

// setOrigin sets the name and the origin of v and its descendants, and returns v.
func (v *value) setOrigin(key, prefix string, o origin) *value {
	v.key, v.prefix, v.origin = key, prefix, o
	for _, item := range v.items {
		item.setOrigin(key, prefix, o)
	}
	for name, field := range v.fields {
		field.setOrigin(name, prefix+key+".", o)
	}
	return v
}

// listItems returns the items of a list. Any other value is a list of itself, and nil is empty.
func (v *value) listItems() []*value {
	switch {
	case v == nil:
		return nil
	case v.kind != listValue:
		return []*value{v}
	case v.text == "":
		return v.items
	}
	texts := strings.Fields(v.text)
	values, items := make([]value, len(texts)), make([]*value, len(texts))
	for i, text := range texts {
		values[i] = value{key: v.key, prefix: v.prefix, entry: int32(i + 1), origin: v.origin, offset: v.offset, text: text}
		items[i] = &values[i]
	}
	return items
}

// copyShallow returns a copy whose fields may be replaced.
func (v *value) copyShallow() *value {
	c := *v
	c.fields = map[string]*value{}
	maps.Copy(c.fields, v.fields)
	return &c
}

// isText reports whether v may be a path or a formula.
func (v *value) isText() bool { return v.kind == stringValue || v.kind == bareValue }

// parseFloat returns the finite float nearest to a decimal or a fraction. Nil is 0.
func (v *value) parseFloat() (x float64, ok bool) {
	if v == nil {
		return 0, true
	}
	if x, err := strconv.ParseFloat(v.text, 64); err == nil && fault.IsFinite(x) {
		return x, true
	}
	if fraction, err := kolmogorov.ParseRational(v.text); err == nil && v.kind != listValue {
		if x, _ = fraction.Rat().Float64(); fault.IsFinite(x) {
			return x, true
		}
	}
	return 0, false
}

// parsePackedList returns the numbers of a packed list without creating its items. It returns nil for any other
// value, and if a number is not finite.
func (v *value) parsePackedList() []float64 {
	if v == nil || v.kind != listValue || v.text == "" {
		return nil
	}
	numbers := make([]float64, 0, strings.Count(v.text, " "))
	for text := range strings.FieldsSeq(v.text) {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !fault.IsFinite(x) {
			return nil
		}
		numbers = append(numbers, x)
	}
	return numbers
}

// name returns the key or the flag, for a message.
func (v *value) name() string { return v.prefix + v.key }

// newError reports that v is not what was expected.
func (v *value) newError(expected string) *fault.Input {
	return &fault.Input{Field: v.name(), Entry: int(v.entry), Value: v.String(), Expected: expected}
}

// String abbreviates the value for a message.
func (v *value) String() string {
	switch {
	case v.kind == listValue && len(v.items) == 0 && v.text == "":
		return "[]"
	case v.kind == listValue:
		return "[...]"
	case v.kind == tableValue:
		return "{...}"
	case v.kind == stringValue:
		return strconv.Quote(truncateText(v.text))
	}
	return truncateText(v.text)
}

func truncateText(text string) string {
	if truncated := fmt.Sprintf("%.70s", text); truncated != text {
		return truncated + "..."
	}
	return text
}
