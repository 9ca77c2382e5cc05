package table

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A rowReader reads the rows of delimited text.
type rowReader struct {
	header
	visit         func([]float64) error
	numbers       numberParser
	row           []float64
	rowCount      int  // rows so far
	firstLine     int  // of the first row
	isolatedCount int  // the nodes of the first edge, or 0 once another edge has one of them
	labelWidth    int  // 1 if each row starts with a label that the header does not name
	isAmbiguous   bool // those labels could also be data, in rows that have a cell too many
}

func (q query) readDelimited(path string, visit func([]float64) error) error {
	text, err := openText(path)
	if err != nil {
		return err
	}
	defer text.Close()
	head, err := io.ReadAll(io.LimitReader(text, 2*maxRowSize)) // enough for the header and the first row
	if err != nil {
		return err
	}
	if q.isEdgeTable() {
		q.expected += "; without a header, every line must be an edge such as a b 0.5"
	}
	h, err := q.findHeader(head)
	r := rowReader{header: h, visit: visit, numbers: numberParser{separator: h.separator}, row: padWithNaN(nil, len(q.columns))}
	if r.query = q; q.isEdgeTable() && !h.isComplete && (h.matchCount == 0 || h.isCommented) {
		return r.readEdgeList(io.MultiReader(bytes.NewReader(head), text), err)
	}
	if err == nil {
		err = r.readRows(io.MultiReader(bytes.NewReader(h.remainder), text))
	}
	switch {
	case err != nil:
		return err
	case r.rowCount == 0:
		return annotateLine(h.line, ErrNoRows)
	case r.isAmbiguous && h.separator == ',' && !r.numbers.isConfirmed[point]:
		return r.newWidthError(h.line, h.width+1)
	}
	return cmp.Or(r.checkUnitsRow(), r.numbers.resolveDecimalMark(h.line))
}

// readRows reads the rows under the header.
func (r *rowReader) readRows(rows io.Reader) error {
	limited := &io.LimitedReader{R: rows}
	reader := newCSVReader(limited, r.separator)
	for line := r.line; ; {
		limited.N = maxRowSize
		cells, err := reader.Read()
		switch parseErr, isMalformed := errors.AsType[*csv.ParseError](err); {
		case isMalformed:
			return newLineError(r.line+parseErr.StartLine, "%w: a cell that holds a quote must be quoted, with that quote doubled", parseErr.Err)
		case limited.N == 0:
			return fmt.Errorf("the row after line %d is longer than the limit of 1 MB", line)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
		line, _ = reader.FieldPos(0)
		line += r.line
		if err := r.readRow(cells, line); err != nil {
			return err
		}
	}
}

// readRow checks the cells of a row against the header, and visits it unless it is blank or a comment.
func (r *rowReader) readRow(cells []string, line int) error {
	holdsNumber := func(index int) bool { return index+r.labelWidth < len(cells) && isNumber(cells[index+r.labelWidth]) }
	first, filledCount := cells[0], countFilledCells(cells)
	if filledCount == 0 || strings.HasPrefix(first, "#") && (first == "#" || first[1] == ' ' || len(cells) < r.width) { // a full row may start with #N/A
		if len(cells) >= r.width+r.labelWidth && !slices.ContainsFunc(r.indices, func(index int) bool { return index >= 0 && !holdsNumber(index) }) {
			return newLineError(line, "this could be a comment, or a row whose first cell starts with #: remove the line or the #")
		}
		return nil
	}
	if slices.EqualFunc(cells, r.names, strings.EqualFold) {
		return newLineError(line, "this line repeats the header: remove it")
	}
	if r.rowCount++; r.rowCount == 1 {
		r.detectRowLabels(cells, line)
		if err := r.checkWeightColumn(holdsNumber); err != nil {
			return annotateLine(r.line, err)
		}
	}
	if width := r.width + r.labelWidth; len(cells) < width || filledCount > width+r.unnamedCount {
		return r.newWidthError(line, filledCount)
	}
	if r.isAmbiguous && !r.isRowNumber(first) {
		return r.newWidthError(line, len(cells))
	}
	return r.visitRow(cells[r.labelWidth:], line)
}

// detectRowLabels looks at the first row for row names as R's write.table saves them: under a header
// that is one cell short. Names in quotes or in words cannot be data. Bare numbers could, so they
// must count the rows; and "1,2,0,5" may still be a decimal comma, unless the file has points.
func (r *rowReader) detectRowLabels(cells []string, line int) {
	if r.unnamedCount > 0 || countFilledCells(cells) != r.width+1 {
		return
	}
	var raw []byte
	for raw = range bytes.Lines(r.remainder) {
		if line--; line == r.line {
			break
		}
	}
	isQuoted := bytes.HasPrefix(raw, []byte(`"`)) && bytes.Count(raw, []byte(`"`)) < 2*len(cells) // and not just like every cell
	if mayBeWeight := r.isEdgeTable() && r.indices[2] < 0; isQuoted || !mayBeWeight {
		r.labelWidth, r.isAmbiguous = 1, !isQuoted && isNumber(cells[0])
	}
}

// visitRow parses the cells of the requested columns, and visits the row.
func (r *rowReader) visitRow(cells []string, line int) (err error) {
	for i, index := range r.indices {
		if index >= 0 && err == nil {
			r.row[i], err = r.parseCell(&r.columns[i], cells[index], line)
		}
	}
	if err == nil {
		err = r.visit(r.row)
	}
	switch {
	case err != nil: // a thousands separator read as a decimal mark would be the real cause
		return cmp.Or(r.numbers.resolveDecimalMark(line), annotateLine(line, err))
	case r.rowCount == 1 && r.isEdgeTable():
		r.firstLine, r.isolatedCount = line, int(r.row[1])+1
	case r.isolatedCount > 0 && int(min(r.row[0], r.row[1])) < r.isolatedCount:
		r.isolatedCount = 0
	}
	return nil
}

func (r *rowReader) parseCell(column *Column, cell string, line int) (float64, error) {
	value, ok := parseSmallInteger(cell)
	if ok && (cell[0] != '0' || len(cell) == 1) {
		return column.convert(value)
	}
	cell = strings.TrimSpace(cell)
	isName := column.Nodes != nil && !isMissing(cell) && !strings.EqualFold(cell, "NaN") && (cell[0] != '#' || !strings.ContainsAny(cell, "!?")) // as in #DIV/0!
	if !isName || cell[0] > unicode.MaxASCII || !unicode.IsLetter(rune(cell[0])) {
		value, ok = r.numbers.parse(cell, cellPosition{line, column.Name})
	}
	switch {
	case isName && strings.Contains(cell, "\ufffd"): // the decoder's replacement, which would merge or split nodes
		return 0, fmt.Errorf("%s = %.40q has a byte that is not UTF-8: save the file as UTF-8", column.Name, cell)
	case isName && (!ok || strings.Trim(cell, "0123456789+-.eE") == ""):
		return column.Nodes.addName(cell), nil
	case ok:
		return column.convert(value)
	case column.AllowNaN && isMissing(cell):
		return math.NaN(), nil
	case cell == "":
		return 0, fmt.Errorf("%s is empty: expected a number", column.Name)
	}
	return 0, fmt.Errorf("%s = %.40q: expected a number", column.Name, cell)
}

func isMissing(cell string) bool {
	return cell == "" || cell == "NA" || strings.EqualFold(strings.TrimPrefix(cell, "#"), "N/A")
}

// isRowNumber reports whether a label is the number of the current row, from 0 or from 1.
func (r *rowReader) isRowNumber(label string) bool {
	n, err := strconv.Atoi(strings.TrimSpace(label))
	return err == nil && (n == r.rowCount || n == r.rowCount-1)
}

func (r *rowReader) newWidthError(line, cellCount int) error {
	remedy := "give every row a cell for each column"
	if cellCount > r.width {
		remedy = "name every column"
		if r.separator == ',' {
			remedy += ", and write numbers with a decimal point and no commas"
		}
	}
	if r.labelWidth > 0 && cellCount <= r.width {
		return newLineError(line, "this row has %d cells and the first has %d: %s", cellCount, r.width+1, remedy)
	}
	return newLineError(line, "the header names %d columns, but a row has %d: %s", r.width, cellCount, remedy)
}
