package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

const (
	// separators are tried in this order. A space stands for any run of spaces.
	separators = ",;\t| "
	// maxRowSize bounds a row, and the lines above the header together, in bytes.
	maxRowSize = 1 << 20
	// maxHeaderLine is the last line that is searched for the header.
	maxHeaderLine = 10_000
)

// A header is a line of the file, read with one of the separators.
type header struct {
	layout
	line         int
	text         string
	remainder    []byte // what follows it in the text that was searched
	separator    rune
	isCommented  bool // it starts with #, as NumPy writes it
	isComplete   bool // it names all the required columns
	width        int  // cells, up to the last name
	unnamedCount int  // empty cells after that, as above a spreadsheet's side notes
}

// findHeader returns the line that names the columns. A title may name them too ("t, rate and
// more"), so the search goes on to the first row of data, and the best candidate is used.
// Excel's "sep=;" is just another title: the header itself shows its separator.
// With an error it returns the best candidate, if there is one.
func (q query) findHeader(text []byte) (header, error) {
	var best header
	var unknown header // the last line of text above the first row of numbers
	line, offset, inBody := 0, 0, false
	for content := range bytes.Lines(text) {
		line++
		if offset += len(content); offset > maxRowSize || line > maxHeaderLine {
			break
		}
		if best.isComplete && (isDataRow(content, best.separator) || best.describesRow(content)) {
			break
		}
		inBody = inBody || best.matchCount == 0 && strings.ContainsFunc(separators, func(separator rune) bool { return isDataRow(content, separator) })
		for _, separator := range separators {
			h := q.parseHeader(content, separator)
			h.line, h.remainder = line, text[offset:]
			if h.matchCount > 0 && h.isBetterThan(&best) {
				best = h
			}
			if !inBody && h.width > 0 && !isNumber(h.text) {
				unknown = h
			}
		}
	}
	switch {
	case best.isComplete:
		return best, annotateLine(best.line, best.duplicateErr)
	case best.matchCount > 0:
		return best, annotateLine(best.line, best.newMissingError(best.text))
	case unknown.line > 0:
		return best, annotateLine(unknown.line, unknown.newMissingError(unknown.text))
	case len(bytes.TrimSpace(text)) == 0:
		return best, errors.New("it is empty")
	}
	return best, errors.New("no header: expected the columns " + q.expected)
}

// isBetterThan reports whether h is likelier to be the header than an earlier candidate.
func (h *header) isBetterThan(earlier *header) bool {
	switch {
	case h.isComplete != earlier.isComplete:
		return h.isComplete
	case h.isComplete && h.isCommentText() != earlier.isCommentText():
		return earlier.isCommentText()
	case h.isComplete && h.line > earlier.line:
		return true
	}
	return h.matchCount > earlier.matchCount
}

func (h *header) isCommentText() bool { return h.isCommented || h.separator == ' ' }

func (q query) parseHeader(content []byte, separator rune) header {
	content = bytes.TrimLeft(content, "\ufeff") // a second byte-order mark, or one under a title
	uncommented, commented := bytes.CutPrefix(content, []byte("#"))
	names := splitLine(uncommented, separator)
	h := header{text: string(bytes.TrimSpace(content)), layout: q.locateColumns(names), separator: separator, width: countFilledCells(names)}
	if separator != ' ' {
		h.unnamedCount = len(names) - h.width
	}
	h.isCommented = commented && h.width > 0 && names[0] != "" // a bare # heads a column of row numbers
	// If every column is optional, one known name is too weak a sign of a header.
	hasRequired := slices.ContainsFunc(q.columns, func(c Column) bool { return !c.Optional })
	h.isComplete = (hasRequired || h.matchCount >= 2) && h.missingNames == nil
	return h
}

// describesRow reports whether a line has a cell for each name, and a number or a node in each requested column.
func (h *header) describesRow(content []byte) bool {
	row := h.parseHeader(content, h.separator)
	for i, index := range h.indices {
		if row.width != h.width || index >= 0 && h.columns[i].Nodes == nil && !isNumber(row.names[index]) {
			return false
		}
	}
	return row.matchCount == 0 && !row.isCommented
}

// isDataRow reports whether a line is a row of data: one with two numbers or more.
func isDataRow(content []byte, separator rune) bool {
	count := 0
	for _, cell := range splitLine(content, separator) {
		if isNumber(cell) {
			count++
		}
	}
	return count >= 2 && content[0] != '#'
}

// splitLine returns the cells of one line, or nil if it is not valid with this separator.
func splitLine(content []byte, separator rune) []string {
	if bytes.IndexByte(content, '"') < 0 && !bytes.ContainsRune(content, separator) { // the common case, without allocating a reader
		return []string{strings.TrimSpace(string(content))}
	}
	cells, err := newCSVReader(bytes.NewReader(content), separator).Read()
	if err != nil {
		return nil
	}
	return cells
}

func newCSVReader(source io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(source)
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.TrimLeadingSpace = separator != '\t' // it would skip the empty cells between tabs
	reader.ReuseRecord = true
	return reader
}

// countFilledCells counts the cells up to the last one that is not blank.
func countFilledCells(cells []string) int {
	n := len(cells)
	for n > 0 && strings.TrimSpace(cells[n-1]) == "" {
		n--
	}
	return n
}
