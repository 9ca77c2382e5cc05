package modelfile

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
)

// An Assignment gives one number of a model a new value.
//
// Name is the path of the number in the model file, with lists counted from 1: gamma, gamma.2, phi.1,
// network.matrix.1.2, initial.2.weight, stimulus.1.rate, constants.I. The prefix "network.", the prefix "initial."
// of a Gaussian law, and the index in a list of one table may be left out. A number replaces a whole list,
// so gamma sets the leak of every type. It never replaces a formula.
type Assignment struct {
	Name  string
	Value *big.Rat
}

// A Number is the current value of a name, and the values that an [Assignment] may give it.
type Number struct {
	Value *big.Rat
	Domain
}

// With returns a copy of the model with the assignments made, and checked together.
// The copy shares the networks, laws and tables that do not change.
func (m *Model) With(assignments ...Assignment) (*Model, error) {
	root := m.root
	for _, a := range assignments {
		var err error
		e := edit{name: a.Name, leaf: &value{text: kolmogorov.FromRat(a.Value).String(), origin: fromAssignment}}
		if root, err = m.assignNumber(root, &e); err != nil {
			return nil, err
		}
	}
	return buildModel(m.syntax, m.document, root, m)
}

// LookupNumber returns the number that an [Assignment] with this name would replace.
func (m *Model) LookupNumber(name string) (Number, error) {
	e := edit{name: name, leaf: new(value)}
	_, err := m.assignNumber(m.root, &e)
	switch {
	case err != nil:
		return Number{}, err
	case e.path == "network.types":
		return Number{big.NewRat(int64(m.TypeCount()), 1), e.Domain}, nil
	case e.replaced == nil && e.defaultText == "":
		return Number{}, m.newUnknownNameError(name)
	case e.replaced == nil:
		e.replaced = parseValue(e.defaultText)
	}
	v, items := e.replaced, e.replaced.listItems()
	x, err := kolmogorov.ParseRational(items[0].text)
	if err != nil || len(items) > 1 || items[0].kind == listValue || len(v.fields) > 0 {
		return Number{}, m.document.annotatePosition(v, &fault.Input{Field: name, Value: v.String(), Expected: "a single number; name one entry of a list, as in " + name + ".1"})
	}
	return Number{x.Rat(), e.Domain}, nil
}

// assignNumber returns root with the edit applied, if that names a number of the model.
func (m *Model) assignNumber(root *value, e *edit) (*value, error) {
	path := expandName(e.name)
	e.key = m.syntax.findKey(path...)
	if root = e.applyAtPath(root, path); root == nil || !e.isNumber() || e.isPerType && int(e.leaf.entry) > m.TypeCount() {
		return nil, m.newUnknownNameError(e.name)
	}
	if v := e.replaced; e.isFormula && slices.ContainsFunc(v.listItems(), (*value).isFormula) {
		return nil, m.document.annotatePosition(v, v.newError("a number for "+e.name+" to vary, but this is a formula; "+
			"name a number in it with constants = { a = 1 }, and vary constants.a"))
	}
	return root, nil
}

// An edit replaces the value of a key.
type edit struct {
	name string
	key
	leaf     *value
	replaced *value // set by apply
}

// applyAtPath returns a copy of v that has the leaf at path, or nil if the path is invalid.
// It copies only the values along the path, and creates missing tables.
func (e *edit) applyAtPath(v *value, path []string) *value {
	switch {
	case len(path) == 0:
		e.replaced = v
		return e.leaf
	case isIndex(path[0]):
		n, _ := strconv.Atoi(path[0])
		return e.applyToItem(v, n, path[1:])
	case v == nil:
		v = &value{kind: tableValue, origin: e.leaf.origin}
	case v.kind == listValue && len(v.items) == 1:
		return e.applyToItem(v, 1, path)
	case v.kind != tableValue:
		return nil
	}
	field := e.applyAtPath(v.get(path[0]), path[1:])
	if field == nil {
		return nil
	}
	v = v.copyShallow()
	v.setField(path[0], field)
	return v
}

// applyToItem is apply for item n of v, counted from 1.
func (e *edit) applyToItem(v *value, n int, path []string) *value {
	_, isNumber := v.parseFloat()
	items := v.listItems()
	switch {
	case n < 1 || n > math.MaxInt32 || len(path) > 0 && isIndex(path[0]) && e.isPerType:
		return nil
	case e.path == "network.matrix" && v != nil && v.isText(): // a file
		return nil
	case len(path) == 0 && e.isPerType && (isNumber || e.isFormula && v.isText()): // an exception to a shared value
		if v == nil {
			v = parseValue(e.defaultText).setOrigin("", "", fromDefault)
		}
		shared, step := *v, strconv.Itoa(n)
		shared.fields = nil
		e.replaced, v = cmp.Or(v.get(step), &shared), v.copyShallow()
		e.leaf.key, e.leaf.entry, v.fields[step] = e.path[strings.LastIndex(e.path, ".")+1:], int32(n), e.leaf
		return v
	case n > len(items):
		return nil
	}
	item := e.applyAtPath(items[n-1], path)
	if item == nil || v.kind == tableValue { // a single table remains one
		return item
	}
	if e.path == "phi" && isPhiByType(v) && item.kind != listValue && !item.isFormula() { // the list must stay one by type
		item = &value{kind: listValue, origin: item.origin, prefix: item.prefix, items: []*value{item}}
		e.leaf.key = v.key
	}
	list := *v
	list.kind, list.text, list.items, list.isRecorded = listValue, "", slices.Clone(items), v.isRecorded && e.path != "initial.weight"
	item.key, item.entry, list.items[n-1] = v.key, int32(n), item
	return &list
}

func (m *Model) newUnknownNameError(name string) error {
	var names []string
	for _, k := range m.syntax.keys {
		if k.isNumber() && !strings.Contains(k.path, ".") {
			names = append(names, k.path)
		}
	}
	names = append(names, "types", "neighbours")
	for _, constant := range sortFields(m.root.get("constants")) {
		names = append(names, "constants."+constant.key)
	}
	expected := "a number that this model has: " + strings.Join(names, ", ") + ", or the path of another, such as matrix.1.2"
	if matrix := m.root.get("network", "matrix"); matrix != nil && matrix.isText() && strings.Contains(name, "matrix") {
		expected = "a matrix written in the model file, to name one of its weights; network.gain multiplies all those of a file"
	} else if owner := findOwner(name); owner != nil && m.syntax.findKey(name).path == "" {
		expected = m.describeKeyOfOtherModel(name, owner)
	} else if _, isConstant := m.constants[name]; isConstant {
		expected += "; did you mean constants." + name + "?"
	} else if suggestion := findNearest(name, names); suggestion != "" && suggestion != name {
		expected += "; did you mean " + suggestion + "?"
	}
	return &fault.Input{Field: "unknown parameter " + strconv.Quote(name), Expected: expected}
}
