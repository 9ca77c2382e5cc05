package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Array is one column of a table that is stored column by column.
type Array struct {
	Values []float64 // nil for an optional column that the table lacks
	Names  []string  // the cells that are names for [Column.Nodes], and otherwise empty; it may be shorter than Values
}

// AppendName appends a cell that is the name of a node.
func (a *Array) AppendName(name string) {
	a.Names = append(append(a.Names, make([]string, len(a.Values)-len(a.Names))...), name)
	a.Values = append(a.Values, math.NaN())
}

// VisitArrays is [Read] for a table in memory, with an array for each column.
func VisitArrays(columns []Column, arrays []Array, visit func(row []float64) error) (err error) {
	first := slices.IndexFunc(arrays, func(a Array) bool { return len(a.Values) > 0 })
	if first < 0 {
		return ErrNoRows
	}
	rowCount := len(arrays[first].Values)
	for i, a := range arrays {
		if a.Values != nil && len(a.Values) != rowCount {
			return fmt.Errorf("%s has %d values and %s has %d: expected arrays of one length", columns[first].Name, rowCount, columns[i].Name, len(a.Values))
		}
	}
	row := padWithNaN(nil, len(columns))
	for n := range rowCount {
		for i, a := range arrays {
			if n < len(a.Names) && a.Names[n] != "" {
				row[i] = columns[i].Nodes.addName(a.Names[n])
			} else if a.Values != nil && err == nil {
				row[i], err = columns[i].convert(a.Values[n])
			}
		}
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return fmt.Errorf("row %d: %w", n+1, err)
		}
	}
	return nil
}

// locateArrays returns the index of each column among the names of arrays, where a missing one is an error.
func (q query) locateArrays(names []string) ([]int, error) {
	l := q.locateColumns(names)
	if l.duplicateErr == nil && (l.missingNames != nil || l.matchCount == 0) {
		return nil, l.newMissingError(strings.Join(names, ","))
	}
	return l.indices, cmp.Or(l.duplicateErr, l.checkWeightColumn(func(int) bool { return true }))
}

func padWithNaN(values []float64, length int) []float64 {
	for len(values) < length {
		values = append(values, math.NaN())
	}
	return values
}
