package modelfile

import (
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// defaultNeighbours is the weight with which a ring of one type receives from itself.
const defaultNeighbours = 2

var (
	weightKeys  = []string{"neighbours", "edges", "matrix", "kernel", "lattice"} // at most one of them gives the weights
	graphKeys   = slices.Concat([]string{"types", "labels"}, weightKeys, []string{"periodic", "directed", "transpose"})
	networkKeys = append(slices.Clip(graphKeys), "gain")
)

// readNetwork reads the key "network". Without types or weights the graph stays nil, which a model may reject.
func (r *reader) readNetwork() {
	network := r.root.get("network")
	if network == nil {
		return
	}
	r.checkTable(network, networkKeys...)
	isChanged := func(key string) bool { return !r.isUnchanged("network." + key) }
	if slices.ContainsFunc(graphKeys, isChanged) || network.get("kernel") != nil && !r.isUnchanged("constants") {
		r.readGraph(network)
	} else {
		r.network, r.Labels = r.parent.unscaledNetwork, r.parent.Labels
	}
	r.unscaledNetwork = r.network
	switch gain := network.get("gain"); {
	case gain == nil || r.err != nil || r.network == nil && r.syntax.requiresNetwork:
	case !isChanged("gain") && r.unscaledNetwork == r.parent.unscaledNetwork:
		r.network = r.parent.network
	default:
		scaled, err := r.network.Scale(r.readFloat(gain))
		r.network = scaled
		r.reportError(err)
	}
}

func (r *reader) readGraph(network *value) {
	for _, pair := range [][2]string{{"periodic", "lattice"}, {"directed", "edges"}, {"transpose", "matrix"}} {
		if option := network.get(pair[0]); option != nil && network.get(pair[1]) == nil {
			r.reportExpected(option, "it only with %s", pair[1])
		}
	}
	var weights *value
	for _, key := range weightKeys {
		if v := network.get(key); v != nil && weights != nil {
			r.reportExpected(v, "only one of %s and %s", weights.key, key)
		} else if v != nil {
			weights = v
		}
	}
	types, labels := network.get("types"), network.get("labels")
	typeCount := r.readInteger(types)
	if labels != nil && labels.kind != listValue && (labels.kind != booleanValue || network.get("edges") == nil) {
		r.reportExpected(labels, "a list with a label for each type, or true or false with edges")
	}
	if r.err == nil && (weights != nil || types != nil) {
		graph, err := r.buildGraph(network, weights, typeCount)
		r.network = graph
		if r.reportError(err); r.readBoolean(network.get("transpose"), false) && r.err == nil {
			r.network = graph.Transpose()
		}
	}
	if types != nil && typeCount != r.TypeCount() {
		r.reportExpected(types, "%d, the number of rows in the matrix or of sites in the lattice", r.TypeCount())
	}
	if r.err == nil && labels != nil && labels.kind == listValue {
		r.Labels = r.readLabels(labels)
	}
}

func (r *reader) buildGraph(network, weights *value, typeCount int) (*coupling.Graph, error) {
	hasManyTypes := network.get("types") != nil && typeCount != 1
	switch {
	case weights == nil && hasManyTypes:
		return coupling.Ring(typeCount)
	case weights == nil:
		return coupling.Single(defaultNeighbours)
	case weights.key == "neighbours":
		if hasManyTypes {
			r.reportExpected(weights, "one type, not %v: on a ring each type has two neighbours", network.get("types"))
		}
		return coupling.Single(r.readFloat(weights))
	case weights.key == "lattice":
		return coupling.Lattice(readEach(r.readList(weights), r.readInteger), r.readBoolean(network.get("periodic"), true))
	case weights.key == "matrix" && weights.isText():
		return r.readMatrixFile(weights)
	case weights.key == "matrix":
		return coupling.FromMatrix(readEach(r.readList(weights), r.readMatrixRow))
	case weights.key == "kernel":
		kernel := r.readFormula(weights, "xi", "zeta")
		if r.requireKey(network, "types"); r.err != nil {
			return nil, r.err
		}
		if typeCount <= coupling.MaxKernelTypes && typeCount > 0 {
			if err := r.document.checkMemory("building the kernel network", graphWeightBytes*int64(typeCount*typeCount)); err != nil {
				return nil, err
			}
		}
		return coupling.FromKernel(typeCount, kernel.Binary())
	}
	if hasManyTypes { // reject an invalid count before a long file is read
		if _, err := coupling.FromEdges(typeCount, nil); err != nil {
			return nil, err
		}
	}
	return r.readEdges(network, typeCount)
}

func (r *reader) readMatrixRow(row *value) []float64 {
	if row.kind != listValue {
		r.reportExpected(row, "a list of rows, such as [[0, 1], [1, 0]], or the path of a file")
	}
	return r.readFloats(row)
}

// readLabels reads a list with a distinct name or number for each type.
func (r *reader) readLabels(list *value) []string {
	seen := map[string]bool{}
	labels := readEach(list.listItems(), func(v *value) string {
		if v.kind != stringValue && v.kind != numberValue || v.text == "" || seen[v.text] {
			r.reportExpected(v, "a name or a number that labels no other type")
		}
		seen[v.text] = true
		return v.text
	})
	if len(labels) != r.TypeCount() {
		r.reportExpected(list, "a label for each of %d types, not %d", r.TypeCount(), len(labels))
	}
	return labels
}

func (r *reader) encodeNetwork() object {
	network, graph := r.root.get("network"), r.unscaledNetwork
	o := object{"types": graph.TypeCount()}
	if r.Labels != nil {
		o["labels"] = r.Labels
	}
	if gain := network.get("gain"); gain != nil && r.readFloat(gain) != 1 {
		o["gain"] = r.readFloat(gain)
	}
	switch {
	case network.get("lattice") != nil:
		o["lattice"], o["periodic"] = readEach(network.get("lattice").listItems(), r.readInteger), r.readBoolean(network.get("periodic"), true)
	case network.get("kernel") != nil:
		o["kernel"] = network.get("kernel").text
	case network.get("matrix") != nil && !network.get("matrix").isText():
		if o["matrix"] = readEach(network.get("matrix").listItems(), r.readFloats); r.IsTransposed() {
			o["transpose"] = true
		}
	case network.get("matrix") != nil || network.get("edges") != nil:
		n := graph.EdgeCount()
		sources, targets, weights := make([]int32, 0, n), make([]int32, 0, n), make([]float64, 0, n)
		for target := range graph.TypeCount() {
			rowSources, rowWeights := graph.Inputs(target)
			for _, source := range rowSources {
				sources, targets = append(sources, source+1), append(targets, int32(target+1))
			}
			weights = append(weights, rowWeights...)
		}
		o["edges"] = object{"source": sources, "target": targets, "weight": weights}
	case graph.TypeCount() == 1:
		o["neighbours"] = graph.Input(0, []float64{1})
	}
	return o
}
