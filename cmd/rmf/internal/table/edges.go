package table

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A NodeSet numbers the distinct nodes of a table of edges from 0, in order of first appearance.
type NodeSet struct {
	Names []string // as spelt in the table, after normalizeSpaces; the name "2" and the number 2 are one node

	indices      map[string]float64
	smallIndices [1 << 17]int32 // 1 + the index of each small number, which avoids map lookups in a large table
}

// ListColumns returns the columns source, target and weight. The values of the first two are indices into s.Names.
func (s *NodeSet) ListColumns() []Column {
	return []Column{{Name: "source", Integer: true, Nodes: s}, {Name: "target", Integer: true, Nodes: s}, {Name: "weight", Optional: true}}
}

func (s *NodeSet) addName(spelling string) float64 {
	index, found := s.indices[spelling]
	if found {
		return index
	}
	if s.indices == nil {
		s.indices = map[string]float64{}
	}
	spelling = strings.Clone(spelling)
	name := cmp.Or(normalizeSpaces(spelling), spelling)
	if index, found = s.indices[name]; !found {
		index, s.Names = float64(len(s.Names)), append(s.Names, name)
	}
	s.indices[name], s.indices[spelling] = index, index
	return index
}

// normalizeSpaces replaces no-break and other typographic spaces by U+0020, and removes outer and zero-width ones.
func normalizeSpaces(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\u200b' || r == '\u2060' || r == '\ufeff':
			return -1
		case unicode.IsSpace(r):
			return ' '
		}
		return r
	}, name))
}

func (s *NodeSet) addNumber(n int) float64 {
	if n < 0 || n >= len(s.smallIndices) {
		return s.addName(strconv.Itoa(n))
	}
	if s.smallIndices[n] == 0 {
		s.smallIndices[n] = 1 + int32(s.addName(strconv.Itoa(n)))
	}
	return float64(s.smallIndices[n] - 1)
}

func (q query) isEdgeTable() bool { return q.columns[0].Nodes != nil }

// checkWeightColumn rejects edges without weights if mayHoldNumbers is true of another named column,
// which could be the weights under another name.
func (l *layout) checkWeightColumn(mayHoldNumbers func(index int) bool) error {
	for index, name := range l.names {
		if l.isEdgeTable() && l.indices[2] < 0 && strings.TrimSpace(name) != "" && !slices.Contains(l.indices, index) && mayHoldNumbers(index) {
			return fmt.Errorf("no column weight in %.80q: rename the column %.40q to weight, or remove it", strings.Join(l.names, ","), name)
		}
	}
	return nil
}

// listIsolatedNames returns the nodes of the first of several rows if they are not numbers and are in no other row.
// Without weights, such a row could be a header or a row of units.
func (r *rowReader) listIsolatedNames() []string {
	if !r.isEdgeTable() || r.rowCount == 1 {
		return nil
	}
	names := r.columns[0].Nodes.Names[:r.isolatedCount]
	if slices.ContainsFunc(names, isNumber) {
		return nil
	}
	return names
}

// checkUnitsRow rejects isolated names under a header if they are equal, are written as units, or are the only names.
func (r *rowReader) checkUnitsRow() error {
	names := r.listIsolatedNames()
	if len(names) == 0 || r.indices[2] >= 0 || len(names) == 2 && !slices.ContainsFunc(names, isUnitNotation) && !areNumbers(r.columns[0].Nodes.Names[2:]) {
		return nil
	}
	return newLineError(r.firstLine, "%.40q and %.40q are in no other row, so this could be a row of units or an edge: remove the row, or add the column weight", names[0], names[len(names)-1])
}

// isUnitNotation reports whether a cell is like (id), [1] or -. A tuple such as (0, 1) is a node of a lattice.
func isUnitNotation(cell string) bool {
	isBracketed := strings.IndexAny(cell, "([") == 0 && !strings.Contains(cell, ",")
	return isBracketed || !strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// readEdgeList reads the lines "source target", "source target weight" or, as NetworkX writes them,
// "source target {'weight': 0.5}". It returns headerErr if the first row is not an edge.
func (r *rowReader) readEdgeList(source io.Reader, headerErr error) error {
	text, err := io.ReadAll(source)
	if err != nil {
		return err
	}
	const spaceRemedy = "if names contain spaces, quote them or separate the cells with commas or tabs"
	var splitter lineSplitter
	var isWeighted bool // the first row has a weight or attributes
	for line, content := range listDataLines(text) {
		if r.rowCount++; r.rowCount == 1 && !splitter.selectSeparator(content, splitter.isEdge) {
			if _, attributes := splitter.splitEdge(content); attributes != "" {
				return newLineError(line, "%.80q: expected two nodes before the attributes; %s", content, spaceRemedy)
			}
			return headerErr
		}
		cells, attributes := splitter.splitEdge(content)
		if r.rowCount == 1 {
			r.numbers.separator, r.width, r.indices, isWeighted = splitter.separator, len(cells), []int{0, 1, 2}, len(cells) > 2 || attributes != ""
		}
		if len(cells) != r.width {
			return newLineError(line, "this row has %d cells and the first has %d: expected source, target and optionally weight in every row; %s", len(cells), r.width, spaceRemedy)
		}
		if r.width == 2 || attributes != "" {
			cells = append(cells[:2], findWeightAttribute(attributes))
		}
		if err := r.visitRow(cells, line); err != nil {
			return err
		}
	}
	if names := r.listIsolatedNames(); len(names) > 0 && !isWeighted {
		return newLineError(r.firstLine, "%.40q and %.40q are in no other row, so this could be a header or an edge: expected a header with the columns source and target", names[0], names[len(names)-1])
	} else if r.rowCount == 0 {
		return headerErr
	}
	return r.numbers.resolveDecimalMark(1)
}

// splitEdge returns the cells of a line, and the dict of attributes that ends it, if any.
func (s *lineSplitter) splitEdge(content []byte) (cells []string, attributes string) {
	if start := bytes.IndexByte(content, '{'); start > 0 && bytes.HasSuffix(bytes.TrimRight(content, `"`), []byte("}")) {
		content, attributes = bytes.TrimSuffix(content[:start], []byte(`"`)), string(content[start:])
	}
	return s.joinTuples(s.split(content)), attributes
}

// joinTuples joins the cells of each node such as (0, 1), as NetworkX names the sites of a lattice.
func (s *lineSplitter) joinTuples(cells []string) []string {
	if !slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "(") }) {
		return cells
	}
	joined, start, depth := cells[:0], 0, 0
	for i, cell := range cells {
		if depth > 0 || strings.HasPrefix(cell, "(") {
			depth += strings.Count(cell, "(") - strings.Count(cell, ")")
		}
		if depth <= 0 {
			joined, start, depth = append(joined, strings.Join(cells[start:i+1], strings.TrimSpace(string(s.separator))+" ")), i+1, 0
		}
	}
	return append(joined, cells[start:]...)
}

func (s *lineSplitter) isEdge(content []byte) bool {
	cells, attributes := s.splitEdge(content)
	return (len(cells) == 2 || len(cells) == 3 && attributes == "" && isNumber(cells[2])) && !s.splitsName(content, cells[:2])
}

// findWeightAttribute returns the text of the weight in a Python dict: 1 if it has none, and the whole dict,
// which is not a number, if it has several.
func findWeightAttribute(attributes string) string {
	const key = "'weight':"
	_, value, found := strings.Cut(strings.ReplaceAll(strings.ToLower(attributes), `"`, "'"), key)
	switch {
	case !found:
		return "1"
	case strings.Contains(value, key):
		return attributes
	}
	value = strings.TrimSpace(value[:strings.IndexAny(value, ",}")+1])
	if strings.HasPrefix(value, "np.") { // np.float64(0.5)
		_, value, _ = strings.Cut(value, "(")
	}
	return strings.TrimRight(value, ",})")
}
