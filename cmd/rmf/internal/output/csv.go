package output

import (
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	// batchCells is the number of cells that are buffered and formatted together.
	batchCells = 1 << 13
	// flushInterval bounds the time for which rows are buffered while more arrive, so that a pipe's reader sees the
	// progress of a slow run and a closed pipe is detected.
	flushInterval = 200 * time.Millisecond
)

// flushLines writes the buffered rows as complete lines, so a failed run leaves no truncated number in a pipe.
func (t *Table) flushLines() {
	t.writeItems(t.countBufferedRows(), len(t.columns), t.appendLines)
	t.cells, t.flushCount, t.lastFlush = t.cells[:0], t.flushCount+1, time.Now()
}

// appendLines formats the buffered rows [from, to). It reuses the text of a cell that equals the one in the
// previous row, which is common for times and equivalent types.
func (t *Table) appendLines(lines []byte, from, to int) []byte {
	if from == 0 && t.flushCount == 0 {
		for _, column := range t.columns {
			lines = append(appendCell(lines, column.Name), ',')
		}
		lines[len(lines)-1] = '\n'
	}
	width := len(t.columns)
	previous := make([][]byte, width)
	for row := from; row < to; row++ {
		for i, x := range t.cells[row*width:][:width] {
			start := len(lines)
			switch kind := t.columns[i].Kind; {
			case row > from && x == t.cells[(row-1)*width+i]:
				lines = append(lines, previous[i]...)
			case kind == Text:
				lines = appendCell(lines, t.texts[int(x)])
			default:
				lines = appendNumber(lines, x, kind)
			}
			previous[i], lines = lines[start:], append(lines, ',')
		}
		lines[len(lines)-1] = '\n'
	}
	return lines
}

// appendCell appends text, quoted according to RFC 4180. Text that a spreadsheet would evaluate as a formula gets a
// leading apostrophe.
func appendCell(line []byte, text string) []byte {
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		text = "'" + text
	}
	if strings.ContainsAny(text, "\",;\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(line, text...)
}

// appendNumber appends the shortest decimal that parses to x. Non-finite values use spellings that NumPy, pandas and
// R all accept.
func appendNumber(text []byte, x float64, kind Kind) []byte {
	minFixedNotation := 1e-4
	if kind == Time {
		minFixedNotation = 1e-9
	}
	switch magnitude := math.Abs(x); {
	case magnitude < 1e16 && x == math.Trunc(x):
		return strconv.AppendInt(text, int64(x), 10)
	case magnitude < 1e16 && magnitude >= minFixedNotation:
		return strconv.AppendFloat(text, x, 'f', -1, 64)
	case kind == Optional && math.IsNaN(x):
		return text
	case math.IsInf(x, 1):
		return append(text, "Inf"...)
	default:
		return strconv.AppendFloat(text, x, 'e', -1, 64)
	}
}
