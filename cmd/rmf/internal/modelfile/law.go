package modelfile

import (
	"errors"
	"fmt"
	"sync"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/statespace"
)

// readLaws reads the key "initial" of an Elephant model: one law for all types, or one for each.
func (r *reader) readLaws(initial *value) []statespace.Law {
	if !initial.isText() && initial.get("probability") == nil {
		return r.readMixtures(initial)
	}
	var laws []statespace.Law
	for i, atoms := range r.readLastSnapshots(initial, lawColumns, parseLawRow) {
		law, err := statespace.NewLaw(atoms)
		if err != nil && r.err == nil {
			checkRow := func(row []float64) error { return checkAtom(parseLawRow(row)) }
			r.err = r.findInvalidRow(initial, lawColumns, fmt.Errorf("type %d: %w", i+1, err), checkRow)
		}
		laws = append(laws, law)
	}
	return laws
}

// readMixtures gives each type the atoms that list it or, if none does, those that list no type.
func (r *reader) readMixtures(initial *value) []statespace.Law {
	var defaultAtoms []statespace.Atom
	atomsByType := map[int][]statespace.Atom{}
	for _, v := range r.readList(initial) {
		atom := r.readAtom(v)
		if v.get("types") == nil {
			defaultAtoms = append(defaultAtoms, atom)
		}
		for _, i := range r.readTypeIndices(v.get("types")) {
			atomsByType[i] = append(atomsByType[i], atom)
		}
	}
	if len(atomsByType) == 0 {
		return []statespace.Law{r.buildMixture(initial, defaultAtoms)}
	}
	laws := make([]statespace.Law, r.TypeCount())
	getDefaultLaw := sync.OnceValue(func() statespace.Law { return r.buildMixture(initial, defaultAtoms) })
	for i := 0; i < len(laws) && r.err == nil; i++ {
		switch {
		case atomsByType[i] != nil:
			laws[i] = r.buildMixture(initial, atomsByType[i])
		case defaultAtoms != nil:
			laws[i] = getDefaultLaw()
		default:
			r.reportExpected(initial, "an atom for type %d: add one that names it, or one without types", i+1)
		}
	}
	return laws
}

// buildMixture normalises the weights, unless they are the probabilities that a result records:
// those lack the mass that a saved law had lost.
func (r *reader) buildMixture(initial *value, atoms []statespace.Atom) statespace.Law {
	if initial.isRecorded {
		if law, err := statespace.NewLaw(atoms); err == nil {
			return law
		}
	}
	law, err := statespace.Mixture(atoms...)
	if inputError, ok := errors.AsType[*fault.Input](err); ok && r.err == nil {
		r.err = r.document.rewriteError(initial, *inputError)
	}
	return law
}

func (r *reader) readAtom(v *value) statespace.Atom {
	r.checkTable(v, "v", "s", "k", "weight", "types")
	readKey := func(key string) int { return r.readInteger(r.requireKey(v, key)) }
	atom := statespace.Atom{V: readKey("v"), S: readKey("s"), K: readKey("k"), P: 1}
	if weight := v.get("weight"); weight != nil {
		atom.P = r.readFloat(weight)
	}
	if err, ok := errors.AsType[*fault.Input](checkAtom(atom)); ok {
		err.Field, err.Entry = v.name(), int(v.entry)
		r.reportErrorAt(v, err)
	}
	return atom
}

// checkAtom checks one atom in isolation, so that an error can be given its line.
func checkAtom(atom statespace.Atom) error {
	if atom.P == 0 { // valid among other atoms
		atom.P = 1
	}
	_, err := statespace.Mixture(atom)
	return err
}

var lawColumns = appendSnapshotColumns([]table.Column{{Name: "v", Integer: true}, {Name: "s", Integer: true}, {Name: "k", Integer: true}, {Name: "probability"}}...)

func parseLawRow(row []float64) statespace.Atom {
	return statespace.Atom{V: int(row[0]), S: int(row[1]), K: int(row[2]), P: row[3]}
}

type encodedAtom struct {
	V      int     `json:"v"`
	S      int     `json:"s"`
	K      int     `json:"k"`
	Weight float64 `json:"weight"`
	Types  []int   `json:"types,omitempty"`
}

// encodeLaws lists atoms as a model file does. The majority law lists no types, so it is written once.
func encodeLaws(laws []statespace.Law) (atoms []encodedAtom) {
	appendLaw := func(law statespace.Law, typeNumbers ...int) {
		for x, p := range law.All() {
			atoms = append(atoms, encodedAtom{V: x.V, S: x.S, K: x.K, Weight: p, Types: typeNumbers})
		}
	}
	majority, voteCount := laws[0], 0
	for _, law := range laws { // Boyer-Moore majority vote
		if voteCount == 0 {
			majority = law
		}
		if voteCount--; law.Equal(majority) {
			voteCount += 2
		}
	}
	appendLaw(majority)
	for i, law := range laws {
		if !law.Equal(majority) {
			appendLaw(law, i+1)
		}
	}
	return atoms
}
