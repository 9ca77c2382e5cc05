package table

import (
	"bytes"
	"iter"
	"slices"
	"strings"
)

// listDataLines yields the number and the content of each line that is neither blank nor a comment.
// A comment starts with # or %, and a row of empty cells is blank.
func listDataLines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		line := 0
		for content := range bytes.Lines(text) {
			line++
			content = bytes.TrimRight(bytes.TrimPrefix(content, []byte("\ufeff")), " \t\r\n")
			filled := bytes.TrimLeft(content, separators+`"`)
			isComment := len(filled) > 0 && (filled[0] == '#' || filled[0] == '%') && !bytes.HasPrefix(filled, []byte("#N/A"))
			if len(filled) > 0 && !isComment && !bytes.HasPrefix(filled, []byte("sep=")) && !yield(line, content) {
				return
			}
		}
	}
}

// A lineSplitter splits the lines of a file without a header.
type lineSplitter struct {
	separator rune // a space stands for any run of white space
	cells     []string
}

// selectSeparator sets the first separator with which a line is valid, and reports whether there is one.
func (s *lineSplitter) selectSeparator(content []byte, isValid func([]byte) bool) bool {
	return strings.ContainsFunc(" ;\t|,", func(separator rune) bool {
		s.separator = separator
		return isValid(content)
	})
}

// splitsName reports whether the separator is white space, and may have cut a line of another separator within a name.
func (s *lineSplitter) splitsName(content []byte, names []string) bool {
	return s.separator == ' ' && slices.ContainsFunc(names, func(name string) bool {
		isTuple := strings.HasPrefix(name, "(") && strings.HasSuffix(name, ")")
		return !isTuple && strings.ContainsAny(name, ",;|") || !isNumber(name) && bytes.IndexByte(content, '\t') >= 0
	})
}

// split returns the trimmed cells of a line, up to the last that is not blank. It reuses the slice.
// It returns none for a line that exceeds the limit on rows, or has a misplaced quote.
func (s *lineSplitter) split(content []byte) []string {
	switch {
	case len(content) > maxRowSize:
		return nil
	case bytes.IndexByte(content, '"') >= 0:
		s.cells = splitLine(content, s.separator)
	case s.separator == ' ':
		s.cells = slices.AppendSeq(s.cells[:0], strings.FieldsSeq(string(content)))
	default:
		s.cells = slices.AppendSeq(s.cells[:0], strings.SplitSeq(string(content), string(s.separator)))
	}
	for i, cell := range s.cells {
		s.cells[i] = strings.TrimSpace(cell)
	}
	return s.cells[:countFilledCells(s.cells)]
}
