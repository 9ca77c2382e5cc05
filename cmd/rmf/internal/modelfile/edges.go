package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// readEdges reads a table of edges, and sets the labels if its node identifiers are labels.
// typeCount is 0 if the network does not have the key types.
func (r *reader) readEdges(network *value, typeCount int) (*coupling.Graph, error) {
	v, labels, nodes := network.get("edges"), network.get("labels"), new(table.NodeSet)
	r.checkColumns(v, nodes.ListColumns())
	edges := edgeList{document: r.document, isUndirected: !r.readBoolean(network.get("directed"), true)}
	err := r.readTable(v, nodes.ListColumns(), func(row []float64) error {
		if len(nodes.Names) > coupling.MaxTypes {
			return errors.New("expected at most 100,000 distinct nodes, the limit on types")
		}
		return edges.add(int(row[1]), int(row[0]), replaceNaN(row[2], 1))
	})
	if isUncoupled := typeCount > 0 && errors.Is(err, table.ErrNoRows); err != nil && !isUncoupled {
		return nil, cmp.Or(edges.checkMemory(), err)
	}
	areLabels := labels != nil && labels.text == "true"
	numbers := parseNodeNumbers(nodes.Names, areLabels)
	if i := slices.IndexFunc(numbers, func(x float64) bool { return x != math.Trunc(x) }); i >= 0 {
		return nil, r.locateNode(v, nodes, i, "an integer")
	}
	if areLabels || labels == nil && (numbers == nil || slices.Contains(numbers, 0)) {
		if edges.typeIndices, r.Labels = assignLabels(nodes.Names, numbers, typeCount); typeCount > 0 && typeCount != len(r.Labels) {
			return nil, r.annotateTableError(v, fmt.Errorf("its node identifiers are labels, %d in all: expected types = %[1]d or no types, not %d", len(r.Labels), typeCount))
		}
		return edges.buildGraph(len(r.Labels))
	}
	if typeCount == 0 && labels != nil && labels.kind == listValue {
		typeCount = len(labels.listItems())
	}
	for i, name := range nodes.Names {
		if expected := checkTypeNumber(name, typeCount); expected != "" {
			return nil, r.locateNode(v, nodes, i, expected)
		}
	}
	edges.typeIndices = readEach(numbers, func(x float64) int32 { return int32(x) - 1 })
	if typeCount == 0 {
		typeCount = int(slices.Max(numbers))
		if usedCount := len(slices.Compact(slices.Sorted(slices.Values(numbers)))); usedCount < typeCount {
			r.reportExpected(v, "types or labels in the network, since the table has only %d of the node identifiers 1 to %d: "+
				"types = %[2]d keeps the others as types without edges, and labels = true makes %[1]d types", usedCount, typeCount)
		}
	}
	return edges.buildGraph(typeCount)
}

// locateNode returns the error for an invalid node, at the first row that has it.
func (r *reader) locateNode(v *value, nodes *table.NodeSet, index int, expected string) error {
	newError := func(column string) error {
		return fmt.Errorf("%s = %s: expected %s", column, truncateText(nodes.Names[index]), expected)
	}
	columns := nodes.ListColumns()
	return r.findInvalidRow(v, columns, newError("node"), func(row []float64) error {
		if i := slices.Index(row[:2], float64(index)); i >= 0 {
			return newError(columns[i].Name)
		}
		return nil
	})
}

// readMatrixFile reads a matrix whose rows are targets, and sets the labels if it has any.
func (r *reader) readMatrixFile(v *value) (*coupling.Graph, error) {
	edges, path := edgeList{document: r.document}, r.readPath(v)
	if r.err != nil {
		return nil, r.err
	}
	matrix := table.Matrix{MaxSize: coupling.MaxTypes, Visit: edges.add}
	if err := matrix.Read(path); err != nil {
		return nil, cmp.Or(edges.checkMemory(), err)
	}
	r.Labels = matrix.Labels
	return edges.buildGraph(matrix.Size)
}

type packedEdge struct {
	source, target int32
	weight         float64
}

// An edgeList grows by blocks. For ten million edges, one growing slice would take more memory than the run.
type edgeList struct {
	document     *document
	blocks       [][]packedEdge
	count        int64
	isUndirected bool
	typeIndices  []int32 // of each node; nil if the nodes are type indices
}

func (l *edgeList) add(target, source int, weight float64) error {
	const blockSize = 4096
	if l.count%blockSize == 0 {
		l.blocks = append(l.blocks, make([]packedEdge, 0, blockSize))
	}
	last := &l.blocks[len(l.blocks)-1]
	*last, l.count = append(*last, packedEdge{int32(source), int32(target), weight}), l.count+1
	return l.checkMemory()
}

// checkMemory is also called after a failed read, because a table reports every error as invalid input.
func (l *edgeList) checkMemory() error {
	return l.document.checkMemory("reading the edges", edgeListWeightBytes*l.count)
}

func (l *edgeList) buildGraph(typeCount int) (*coupling.Graph, error) {
	return coupling.FromEdgeSeq(typeCount, func(yield func(coupling.Edge) bool) {
		for _, block := range l.blocks {
			for _, e := range block {
				source, target := int(e.source), int(e.target)
				if l.typeIndices != nil {
					source, target = int(l.typeIndices[source]), int(l.typeIndices[target])
				}
				if !yield(coupling.Edge{Source: source, Target: target, Weight: e.weight}) ||
					l.isUndirected && source != target && !yield(coupling.Edge{Source: target, Target: source, Weight: e.weight}) {
					return
				}
			}
		}
	})
}
