package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A marketReader reads the Matrix Market format (https://math.nist.gov/MatrixMarket/formats.html).
type marketReader struct {
	*Matrix
	isCoordinate, isPattern bool
	mirrorSign              int // of the entry (j, i) that (i, j) implies; 0 if none
	remainingCount          int // of entries
	row, column             int // of the next entry of an array, which is in column-major order
}

var mirrorSigns = map[string]int{"general": 0, "symmetric": 1, "skew-symmetric": -1}

// readMatrixMarket reads text whose first line has the given words after %%MatrixMarket.
func (m *Matrix) readMatrixMarket(text []byte, banner []string) error {
	banner = append(banner, "", "", "", "")[:4]
	sign, isKnownSymmetry := mirrorSigns[banner[3]]
	r := marketReader{Matrix: m, isCoordinate: banner[1] == "coordinate", isPattern: banner[2] == "pattern", mirrorSign: sign}
	if !isKnownSymmetry || banner[0] != "matrix" || !r.isCoordinate && (banner[1] != "array" || r.isPattern) ||
		!slices.Contains([]string{"real", "double", "integer", "unsigned-integer", "pattern"}, banner[2]) {
		return newLineError(1, "it holds a %q: expected a matrix, coordinate or array, real, integer or pattern, and general, symmetric or skew-symmetric", strings.Join(banner, " "))
	}
	splitter := lineSplitter{separator: ' '}
	for line, content := range listDataLines(text) {
		read := r.readEntry
		if m.Size == 0 {
			read = r.readSizes
		}
		if err := read(splitter.split(content)); err != nil {
			return annotateLine(line, err)
		}
	}
	if m.Size == 0 || r.remainingCount > 0 {
		return fmt.Errorf("it ends early: expected %d more lines", max(r.remainingCount, 1))
	}
	return nil
}

func (r *marketReader) readSizes(cells []string) error {
	var sizes []int
	for _, cell := range cells {
		if size, err := strconv.Atoi(cell); err == nil && size >= 0 {
			sizes = append(sizes, size)
		}
	}
	if len(sizes) != len(cells) || r.isCoordinate && len(sizes) != 3 || !r.isCoordinate && len(sizes) != 2 {
		return fmt.Errorf("%.40q: expected the numbers of rows and columns and, for coordinates, of entries", strings.Join(cells, " "))
	}
	if err := r.setShape(sizes[:2]...); err != nil {
		return err
	}
	switch {
	case r.isCoordinate:
		r.remainingCount = sizes[2]
	case r.mirrorSign == 0:
		r.remainingCount = r.Size * r.Size
	default: // the lower triangle, without the diagonal if that is 0
		r.remainingCount, r.row = r.Size*(r.Size+r.mirrorSign)/2, max(0, -r.mirrorSign)
	}
	return nil
}

func (r *marketReader) readEntry(cells []string) error {
	if r.remainingCount--; r.remainingCount < 0 {
		return errors.New("expected no more entries than the line of sizes declares")
	}
	if r.isPattern {
		cells = append(cells, "1")
	}
	if r.isCoordinate && len(cells) != 3 || !r.isCoordinate && len(cells) != 1 {
		return errors.New("this line has too few or too many cells: expected one entry, of the kind that line 1 declares")
	}
	indices := [2]int{r.row, r.column}
	for i, cell := range cells[:len(cells)-1] {
		index, err := strconv.Atoi(cell)
		if indices[i] = index - 1; err != nil || index < 1 || index > r.Size {
			return fmt.Errorf("index = %.40s: expected an integer from 1 to %d", cell, r.Size)
		}
	}
	if r.row++; r.row == r.Size {
		if r.column, r.row = r.column+1, 0; r.mirrorSign != 0 {
			r.row = r.column + max(0, -r.mirrorSign)
		}
	}
	value, ok := parseFloat(cells[len(cells)-1])
	if !ok {
		return fmt.Errorf("weight = %.40q: expected a number with a decimal point", cells[len(cells)-1])
	}
	if err := r.addEntry(indices[0], indices[1], value); err != nil || indices[0] == indices[1] {
		return err
	}
	return r.addEntry(indices[1], indices[0], float64(r.mirrorSign)*value)
}
