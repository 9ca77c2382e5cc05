package table

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// A Matrix receives the square matrix in a file.
type Matrix struct {
	MaxSize int
	// Visit is called with each entry that is not 0. Indices count from 0, and an entry may be repeated.
	Visit func(row, column int, value float64) error

	Size       int      // set by Read
	Labels     []string // set by Read, if the file names its columns
	entryCount int
}

// Read reads a .npy array, a SciPy sparse matrix or a single array in a .npz file, Matrix Market, or dense text.
func (m *Matrix) Read(path string) error {
	var err error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".npy":
		err = m.readNPY(path)
	case ".npz":
		_, err = readArchive(path, func(archive *zip.Reader) (any, error) { return nil, m.readNPZ(archive) })
	default:
		err = m.readText(path)
	}
	return annotatePath(path, err)
}

func (m *Matrix) setShape(shape ...int) error {
	if len(shape) != 2 || shape[0] != shape[1] || shape[0] < 1 || shape[0] > m.MaxSize {
		return fmt.Errorf("its shape is %s: expected a square matrix with 1 to %d rows", formatShape(shape), m.MaxSize)
	}
	m.Size = shape[0]
	return nil
}

func (m *Matrix) addEntry(row, column int, value float64) error {
	if value == 0 {
		return nil
	}
	if !fault.IsFinite(value) {
		return fmt.Errorf("row %d, column %d = %v: expected a finite number", row+1, column+1, value)
	}
	if m.entryCount++; m.entryCount > maxValues {
		return fmt.Errorf("expected at most %d entries that are not 0", maxValues)
	}
	return m.Visit(row, column, value)
}

func (m *Matrix) readText(path string) error {
	text, err := ReadText(path)
	if err != nil {
		return err
	}
	const maxBannerOffset = 4096
	if _, rest, found := strings.Cut(strings.ToLower(string(text[:min(len(text), maxBannerOffset)])), "%matrixmarket"); found {
		banner, _, _ := strings.Cut(rest, "\n")
		return m.readMatrixMarket(text, strings.Fields(banner))
	}
	return m.readDense(text)
}

// A denseLayout describes dense text. Its rows may start with labels, under a header that names the columns.
type denseLayout struct {
	lineSplitter
	headerLine, firstLine, rowCount int
	width, labelWidth               int // cells in a row, and those before its numbers
	header                          []string
}

// findDenseLayout takes the first line of numbers for the first row. The header is the line above it, or an earlier one
// that names the label of that row, as above a row of units.
// Only a header may start with an empty cell, as those of pandas and R do.
func findDenseLayout(text []byte) (l denseLayout) {
	isRow := func(content []byte) bool {
		cells := l.split(content)
		if l.width, l.labelWidth = len(cells), 0; len(cells) > 1 && !isNumber(cells[0]) {
			l.labelWidth = 1
		}
		isHeader := len(cells) == 0 || cells[0] == "" || content[0] == '\t'
		isCommaSeparated := l.separator != ',' && len(cells) == 1 && strings.Contains(cells[0], ",") || l.separator == ' ' && bytes.Contains(content, []byte(", "))
		return !isHeader && !isCommaSeparated && !l.splitsName(content, cells[:l.labelWidth]) && areNumbers(cells[l.labelWidth:])
	}
	var firstCell string
	var skippedLines []int
	skippedContents, skippedSize := [][]byte{}, 0
	for line, content := range listDataLines(text) {
		switch {
		case l.rowCount > 0:
			l.rowCount++
		case line > maxHeaderLine || skippedSize > maxRowSize:
			return l
		case l.selectSeparator(content, isRow):
			l.firstLine, l.rowCount, firstCell = line, 1, l.split(content)[0]
		default:
			skippedLines, skippedContents, skippedSize = append(skippedLines, line), append(skippedContents, content), skippedSize+len(content)
		}
	}
	for i, content := range slices.Backward(skippedContents) {
		cells := l.split(content)
		namesLabel := l.width == l.rowCount+1 && (len(cells) == l.rowCount || len(cells) == l.width) &&
			slices.ContainsFunc(cells[len(cells)-l.rowCount:], func(cell string) bool { return areEqualLabels(cell, firstCell) })
		if namesLabel || l.headerLine == 0 {
			l.header, l.headerLine = slices.Clone(cells), skippedLines[i]
		}
		if namesLabel {
			break
		}
	}
	if l.width == l.rowCount+1 && (len(l.header) == l.rowCount || len(l.header) == l.width && (l.header[0] == "" || l.labelWidth == 1)) {
		l.labelWidth = 1
	}
	return l
}

func areEqualLabels(a, b string) bool {
	return strings.EqualFold(normalizeSpaces(a), normalizeSpaces(b))
}

func (m *Matrix) readDense(text []byte) error {
	l := findDenseLayout(text)
	if l.rowCount == 0 {
		return errors.New("it has no row of numbers of at most 1 MB: expected a square matrix as text, Matrix Market, .npy or .npz")
	}
	if err := m.setShape(l.rowCount, l.width-l.labelWidth); err != nil {
		return cmp.Or(l.checkHeaderIsText(nil), annotateLine(l.firstLine, fmt.Errorf("from this line on%s, %w", [...]string{"", ", without the first column, which is not all numbers"}[l.labelWidth], err)))
	}
	numbers, row := numberParser{separator: l.separator}, 0
	var rowLabels []string
	for line, content := range listDataLines(text) {
		if line < l.firstLine {
			continue
		}
		cells := l.split(content)
		if len(cells) != l.width {
			return newLineError(line, "this row has %d cells and the first has %d: expected a square matrix", len(cells), l.width)
		}
		if l.labelWidth > 0 {
			rowLabels = append(rowLabels, strings.Clone(normalizeSpaces(cells[0])))
		}
		for column, cell := range cells[l.labelWidth:] {
			value, ok := numbers.parse(cell, cellPosition{line, "weight"})
			if !ok {
				return newLineError(line, "column %d = %.40q: expected a number", column+1, cell)
			}
			if err := m.addEntry(row, column, value); err != nil {
				return annotateLine(line, err)
			}
		}
		row++
	}
	return cmp.Or(m.setLabels(rowLabels, l.header), l.checkHeaderIsText(m.Labels), numbers.resolveDecimalMark(1))
}

// checkHeaderIsText rejects a header that could be a row with an invalid cell: one of mostly numbers, unless they
// are the labels of the rows too.
func (l *denseLayout) checkHeaderIsText(labels []string) error {
	if labels != nil || len(l.header) < l.width {
		return nil
	}
	cells := l.header
	if !areNumbers(cells[l.labelWidth:]) { // the first cell may be the row's label
		cells = cells[l.labelWidth:]
	}
	others := slices.DeleteFunc(slices.Clone(cells), isNumber)
	if len(others) == 0 || 2*len(others) > len(cells) {
		return nil
	}
	return newLineError(l.headerLine, "this line has numbers and the cell %.40q: expected a row of numbers, or a header with the labels of the rows", others[0])
}

// setLabels keeps the labels of the rows if the header repeats them. Rows in another order than the columns are an error.
func (m *Matrix) setLabels(rowLabels, header []string) error {
	if rowLabels == nil || len(header) < m.Size {
		return nil
	}
	columnLabels, columnOfLabel := header[len(header)-m.Size:], map[string]int{}
	for column, label := range columnLabels {
		columnOfLabel[normalizeSpaces(label)] = column
	}
	for row, label := range rowLabels {
		if column, found := columnOfLabel[label]; found && column != row {
			return fmt.Errorf("%.40q labels row %d and column %d: expected distinct labels, in the same order for rows and columns", label, row+1, column+1)
		}
	}
	if slices.EqualFunc(rowLabels, columnLabels, areEqualLabels) && !slices.Contains(rowLabels, "") {
		m.Labels = rowLabels
	}
	return nil
}
