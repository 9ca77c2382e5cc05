// Package table reads the tables of numbers that rmf takes as input: edges, stimuli, laws and curves.
//
// A table is found by its header, so the order and letter case of the columns, other columns, and
// lines above the header do not matter. Neither does the way a spreadsheet, R or pandas saved it.
// Ambiguous input is an [*Error] with the line and the cause.
package table

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// Read calls visit with each row of the table at path: the values of the columns, in the order
// given. The slice is reused. Every value is finite, except as [Column] says. An error from visit
// ends the reading, and is returned with the row's position in front.
//
// A file named .npz holds an array for each column, and one named .json its columns or rows. Any other is delimited text.
// Some errors show only at the end of a file, so the visited rows are valid only if Read succeeds.
func Read(path string, columns []Column, visit func(row []float64) error) error {
	return query{columns, describeColumns(columns)}.read(path, visit)
}

// A query is the set of columns to read from a table.
type query struct {
	columns  []Column
	expected string // describes the columns in an error message
}

func (q query) read(path string, visit func(row []float64) error) (err error) {
	var arrays []Array
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npz":
		arrays, err = readArchive(path, q.decodeArrays)
	case ".json":
		arrays, err = q.readJSON(path)
	default:
		return annotatePath(path, q.readDelimited(path, visit))
	}
	if err == nil {
		err = VisitArrays(q.columns, arrays, visit)
	}
	return annotatePath(path, err)
}

// ErrNoRows is the cause of the error for a table that has its columns and no rows.
var ErrNoRows = errors.New("the table has no rows")

// An Error is an error in an input file. It counts as invalid input: [errors.As] finds a [*fault.Input] in it.
type Error struct {
	Path string
	Line int // from 1, or 0 for the file as a whole
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Path, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.Path, e.Line, e.Err)
}

// Unwrap returns the cause and, in case that is not a [*fault.Input], one that names the file.
func (e *Error) Unwrap() []error {
	return []error{e.Err, &fault.Input{Field: e.Path, Expected: "a valid file"}}
}

// newLineError returns an error at a line. annotatePath adds the path.
func newLineError(line int, format string, args ...any) error {
	return &Error{Line: line, Err: fmt.Errorf(format, args...)}
}

// annotateLine adds a line number to err, unless it is nil.
func annotateLine(line int, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Line: line, Err: err}
}

func annotatePath(path string, err error) error {
	if annotated, ok := errors.AsType[*Error](err); ok {
		annotated.Path = path
	} else if err != nil {
		return &Error{Path: path, Err: err}
	}
	return err
}
