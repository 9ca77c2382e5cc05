// Package modelfile reads a model from a file, a JSON request and flags, and records it as JSON.
//
// Every source becomes a tree of values that know their origin. Defaults, flags and the assignments of a sweep
// or a fit are inserted into that tree, so one reader builds every model, and every error names a line or a flag.
// The parameters of a model and their ranges come from its [meanfield.Schema]; this package checks only syntax.
package modelfile

import (
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A Model is a checked model and its row times. It is immutable: [Model.With] makes copies that share its parts.
// Its methods are safe for concurrent use.
type Model struct {
	Kind       string // the value of the key "model"
	Definition any    // a kolmogorov.Model or a vlasov.Model
	// Options has Start, Until, and either Every or Times.
	meanfield.Options
	Tol    float64
	Labels []string // of each type; nil unless the network has labels

	syntax           *syntax
	document         *document
	root             *value
	unscaledNetwork  *coupling.Graph // before the gain
	network          *coupling.Graph
	constants        map[string]float64
	encodedDensities object         // the table of the initial Vlasov densities, if any
	functions        map[string]any // see [reader.shareFunction]
	timeCount        int
	tablePaths       []string
}

// Inputs returns the paths of all the files that were read, the model file first.
func (m *Model) Inputs() []string {
	if m.document.path == "" {
		return slices.Clone(m.tablePaths)
	}
	return append([]string{m.document.path}, m.tablePaths...)
}

// TimeCount returns the number of row times.
func (m *Model) TimeCount() int { return m.timeCount }

// TypeCount returns the number of types.
func (m *Model) TypeCount() int { return m.network.TypeCount() }

// IsTransposed reports whether the rows of the network's matrix are sources.
func (m *Model) IsTransposed() bool {
	transpose := m.root.get("network", "transpose")
	return transpose != nil && transpose.text == "true"
}

// NetworkBytes returns the memory that the weights occupy.
func (m *Model) NetworkBytes() int64 { return graphWeightBytes * int64(m.network.EdgeCount()) }

// buildModel reads a tree. It reuses the unchanged networks, laws and tables of parent, which may be nil.
func buildModel(s *syntax, doc *document, root *value, parent *Model) (*Model, error) {
	m := &Model{Kind: s.name, syntax: s, document: doc, root: root, functions: map[string]any{}}
	if parent != nil {
		m.tablePaths = slices.Clip(parent.tablePaths)
	}
	r := &reader{Model: m, parent: parent}
	for _, read := range []func(*reader){(*reader).checkTopLevelKeys, (*reader).readConstants, (*reader).readTimes, (*reader).readNetwork} {
		if read(r); r.err != nil {
			return nil, r.err
		}
	}
	m.Tol = r.readNonZero(root.get("tol"))
	if m.Definition = s.read(r); r.err != nil {
		return nil, r.err
	}
	return m, nil
}
