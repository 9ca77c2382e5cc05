package modelfile

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/formula"
)

// readFormula compiles v with the model's constants. It returns nil after an error.
func (r *reader) readFormula(v *value, variables ...string) *formula.Formula {
	if r.err != nil {
		return nil
	}
	f, err := formula.Compile(v.text, r.constants, variables...)
	if names := strings.Join(variables, " and "); !v.isText() && v.kind != numberValue {
		r.reportExpected(v, "a formula in %s, in quotes", names)
	} else if err != nil {
		r.reportExpected(v, "a formula in %s: %v", names, err)
	}
	return f
}

// identifyFormula returns an id that depends on the key, the text of the formula and the values of its constants.
func (r *reader) identifyFormula(key string, v *value) string {
	id := key + " " + v.text
	for _, name := range v.listNames() {
		if x, found := r.constants[name]; found {
			id += "\x00" + strconv.FormatFloat(x, 'g', -1, 64)
		}
	}
	return id
}

// shareFunction returns the function with this id in the model or its parent, or else compiles it.
// The solvers identify equal types, and models with equal dynamics, by their functions.
func (r *reader) shareFunction[T any](id string, compile func() T) T {
	if r.functions[id] == nil && r.parent != nil {
		r.functions[id] = r.parent.functions[id]
	}
	if r.functions[id] == nil {
		r.functions[id] = compile()
	}
	return r.functions[id].(T)
}

func (r *reader) readConstants() {
	constants := r.root.get("constants")
	if constants != nil && constants.kind != tableValue {
		r.reportExpected(constants, "a table of names and numbers, such as { I = 1.5 }")
	}
	r.constants = map[string]float64{}
	for _, v := range sortFields(constants) {
		name := v.key
		if err := formula.CheckConstant(name, "x", "v", "xi", "zeta"); err != nil {
			r.reportExpected(v, "another name: %v", err)
		} else if v.origin >= fromOverride && !r.usesConstant(name) { // probably misspelt, and without effect
			r.reportExpected(v, "a constant that a formula of this model uses")
		}
		r.constants[name] = r.readFloat(v)
	}
}

func (r *reader) usesConstant(name string) bool {
	return slices.ContainsFunc(r.syntax.keys, func(k key) bool {
		v := r.root.get(strings.Split(k.path, ".")...)
		return k.isFormula && slices.ContainsFunc(slices.Concat(v.listItems(), sortFields(v)), func(v *value) bool { return slices.Contains(v.listNames(), name) })
	})
}

// isFormula reports whether v is text other than a number.
func (v *value) isFormula() bool {
	_, isNumber := v.parseFloat()
	return !isNumber && v.isText()
}

// listNames returns the variables, constants, functions and numbers in the formula v.
func (v *value) listNames() []string {
	return strings.FieldsFunc(v.text, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '_' })
}
