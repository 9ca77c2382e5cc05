package modelfile

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
)

// readTable calls visit with each row of v, which is the path of a file or a table with a list for each column.
// Values are as for [table.Read].
func (r *reader) readTable(v *value, columns []table.Column, visit func(row []float64) error) error {
	if v.kind != tableValue {
		if path := r.readPath(v); r.err == nil {
			return table.Read(path, columns, visit)
		}
		return r.err
	}
	arrays := readEach(columns, func(c table.Column) table.Array { return r.readArray(v, c) })
	if r.err != nil {
		return r.err
	}
	if err := table.VisitArrays(columns, arrays, visit); err != nil {
		return r.annotateTableError(v, err)
	}
	return nil
}

// readArray reads a column of the inline table v.
func (r *reader) readArray(v *value, column table.Column) table.Array {
	list := v.get(column.Name)
	if !column.Optional {
		r.requireKey(v, column.Name)
	}
	a := table.Array{Values: list.parsePackedList()}
	if list != nil && a.Values == nil {
		a.Values = []float64{}
		for _, cell := range list.listItems() {
			if column.Nodes != nil && cell.kind == stringValue && cell.text != "" {
				a.AppendName(cell.text)
			} else {
				a.Values = append(a.Values, r.readFloat(cell))
			}
		}
	}
	return a
}

// checkColumns reports an inline table that has a key other than the columns.
func (r *reader) checkColumns(v *value, columns []table.Column) {
	if v.kind == tableValue {
		r.checkTable(v, readEach(columns, func(c table.Column) string { return c.Name })...)
	}
}

// annotateTableError prefixes err with the path of the table v, or with its key if it is inline.
func (r *reader) annotateTableError(v *value, err error) error {
	if v.kind != tableValue {
		return &table.Error{Path: r.readPath(v), Err: err}
	}
	return r.document.annotatePosition(v, &table.Error{Path: v.name(), Err: err})
}

// findInvalidRow reads a table again to give the line of the first row that fails check. It returns fallback if
// there is none, or if the table is a pipe. Valid tables thus never pay for check.
func (r *reader) findInvalidRow(v *value, columns []table.Column, fallback error, check func(row []float64) error) error {
	if v.kind != tableValue {
		if info, err := os.Stat(r.readPath(v)); err != nil || !info.Mode().IsRegular() {
			return r.annotateTableError(v, fallback)
		}
	}
	return cmp.Or(r.readTable(v, columns, check), r.annotateTableError(v, fallback))
}

// readPath reads the path of a table and lists it among the inputs. A path in the model file is relative to that file.
func (r *reader) readPath(v *value) string {
	if !v.isText() || v.text == "" {
		r.reportExpected(v, "the path of a file, in quotes")
	} else if strings.ContainsFunc(v.text, unicode.IsControl) { // "data\table.csv" holds a tab
		r.reportExpected(v, "a path with /, or in single quotes")
	}
	path := v.text
	if v.origin == fromFile && !filepath.IsAbs(path) {
		directory, _ := filepath.Split(r.document.path)
		path = directory + filepath.FromSlash(path) // Join would resolve ".." without regard to symbolic links
	}
	if !slices.Contains(r.tablePaths, path) {
		r.tablePaths = append(r.tablePaths, path)
	}
	return path
}

func newUnsortedError(t, previous float64) error {
	return fmt.Errorf("t = %v comes after t = %v: expected the rows sorted by time", t, previous)
}
