package modelfile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A syntax declares the keys of one kind of model, and converts between them and the library's model.
type syntax struct {
	name            string // the value of the key "model"
	keys            []key
	requiresNetwork bool // the model has no default network
	// initialFields are the keys of "initial" that --initial lists, and initialExpected describes that list.
	initialFields   []string
	initialExpected string
	read            func(*reader) any // returns a checked [Model.Definition]
	record          func(*reader, object)
}

// syntaxes starts with that of the default model.
var syntaxes = []*syntax{newElephantSyntax(), newVlasovSyntax()}

func findSyntax(name string) int {
	return slices.IndexFunc(syntaxes, func(s *syntax) bool { return s.name == name })
}

// IsKind reports whether name is a value of the key "model", such as "vlasov".
func IsKind(name string) bool { return findSyntax(name) >= 0 }

// A key declares a top-level key, or a nested key that holds a number.
type key struct {
	path             string // dotted, without list indices
	defaultText      string // a TOML value; empty if there is no default
	description      string // of the key's flag; set for the parameters of a schema
	isPerType        bool   // one number stands for a list with an entry for each type
	isFormula        bool   // a string is a formula
	isAlwaysRecorded bool   // as in [meanfield.Parameter]
	Domain                  // zero unless the key holds a number
}

// A Domain is the set of values that a number may take.
type Domain struct {
	meanfield.Range
	IsInteger bool
	IsExact   bool // the number is not rounded, because the model is discontinuous in it
	IsOption  bool // the number controls the run, and is not a parameter of the dynamics
}

var (
	integers = Domain{Range: meanfield.Reals, IsInteger: true}
	options  = Domain{Range: meanfield.NonNegative, IsOption: true}
)

// listSharedKeys returns the keys of every model.
func listSharedKeys(defaultTol float64) []key {
	return []key{
		{path: "model"},
		{path: "start", defaultText: "0", Domain: options},
		{path: "until", defaultText: "100", Domain: options},
		{path: "every", defaultText: "1", Domain: options},
		{path: "times"},
		{path: "tol", defaultText: strconv.FormatFloat(defaultTol, 'g', -1, 64), Domain: options},
		{path: "constants"},
		{path: "constants.*", Range: meanfield.Reals},
		{path: "network"},
		{path: "network.types", Domain: integers},
		{path: "network.neighbours", defaultText: strconv.Itoa(defaultNeighbours), Range: meanfield.Reals},
		{path: "network.matrix", Range: meanfield.Reals},
		{path: "network.kernel", isFormula: true, Range: meanfield.Reals},
		{path: "network.gain", defaultText: "1", Range: meanfield.Reals},
		{path: "network.lattice", Domain: integers},
	}
}

// findKey returns the declaration of a path, which may hold list indices, or the zero key.
func (s *syntax) findKey(path ...string) key {
	name := strings.Join(slices.DeleteFunc(slices.Clone(path), isIndex), ".")
	if len(path) == 2 && path[0] == "constants" {
		name = "constants.*"
	}
	if i := slices.IndexFunc(s.keys, func(k key) bool { return k.path == name }); i >= 0 {
		return s.keys[i]
	}
	return key{}
}

// expandName returns the path of a dotted name, in which "network." and "initial." may be left out.
func expandName(name string) []string {
	path := strings.Split(name, ".")
	switch {
	case slices.Contains(networkKeys, path[0]):
		return slices.Insert(path, 0, "network")
	case slices.Contains(gaussianKeys, path[0]):
		return slices.Insert(path, 0, "initial")
	}
	return path
}

func (s *syntax) listTopLevelKeys() []string {
	names := make([]string, 0, len(s.keys))
	for _, k := range s.keys {
		if !strings.Contains(k.path, ".") {
			names = append(names, k.path)
		}
	}
	return names
}

// findOwner returns the first syntax that declares a top-level key, or nil.
func findOwner(name string) *syntax {
	for _, s := range syntaxes {
		if slices.Contains(s.listTopLevelKeys(), name) {
			return s
		}
	}
	return nil
}

func (k key) isNumber() bool { return k.Expected != "" }

func isIndex(step string) bool { return step != "" && strings.Trim(step, "0123456789") == "" }
