package table

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A mark is a character that may be the decimal mark, or separate thousands.
type mark int

const (
	point mark = iota
	comma
)

const marks = ".,"

// A cellPosition is the line and column of a cell.
type cellPosition struct {
	line   int
	column string
}

// An ambiguousNumber is a cell such as 1,234, which is a little over one or over a thousand.
type ambiguousNumber struct {
	cellPosition
	cell string
}

// A numberParser parses the numbers of one file. Most determine their decimal mark: 0,5 and 1.25 and 1,234.5 have one
// reading each. Ambiguous ones are parsed as decimals, which resolveDecimalMark verifies at the end of the file.
type numberParser struct {
	separator        rune
	isConfirmed      [2]bool            // some number proves that this is a decimal mark
	ambiguousNumbers [2]ambiguousNumber // the latest with this mark
}

// parse returns the value of a cell, and whether it is a number. It records the evidence about the decimal mark.
func (n *numberParser) parse(cell string, position cellPosition) (float64, bool) {
	if value, ok := parseSmallInteger(cell); ok {
		return value, true
	}
	used := point
	value, ok := parseFloat(cell)
	if !ok {
		var standardized string
		standardized, used = standardizeNumber(cell)
		if value, ok = parseFloat(standardized); !ok {
			return 0, false
		}
	}
	switch i := strings.IndexByte(cell, marks[used]); {
	case i < 0:
	case len(cell)-i == len(".000") && isGrouped(strings.TrimLeft(cell, "+-−"), cell[i:i+1]):
		n.ambiguousNumbers[used] = ambiguousNumber{position, cell}
	default:
		n.isConfirmed[used] = true
	}
	return value, true
}

// resolveDecimalMark returns an error unless every ambiguous number from the given line on was a decimal. It was if
// the file uses no other decimal mark, and this one is confirmed by another number or is conventional for the
// separator.
func (n *numberParser) resolveDecimalMark(line int) error {
	conventional := point
	if n.separator == ';' {
		conventional = comma
	}
	for _, m := range []mark{point, comma} {
		d := n.ambiguousNumbers[m]
		if d.line >= line && (n.isConfirmed[1-m] || !n.isConfirmed[m] && m != conventional) {
			integerPart := strings.Replace(d.cell, marks[m:m+1], "", 1)
			return annotateLine(d.line, fmt.Errorf("%s = %s is ambiguous: write %s without the thousands separator, or %s0 if it is a decimal, and use one decimal mark throughout",
				d.column, d.cell, integerPart, d.cell))
		}
	}
	return nil
}

// standardizeNumber rewrites a number for strconv, with a decimal point and no thousands separators.
// It also returns the decimal mark that the number has, or would have.
func standardizeNumber(cell string) (string, mark) {
	cell = strings.ReplaceAll(cell, "−", "-")
	unsigned := strings.TrimLeft(cell, "+-")
	used := point
	if last := strings.LastIndexAny(unsigned, marks); last >= 0 {
		if unsigned[last] == ',' {
			used = comma
		}
		if strings.IndexByte(unsigned, unsigned[last]) < last { // a decimal mark comes only once
			used = 1 - used
		}
	}
	integerPart, fraction, _ := strings.Cut(unsigned, marks[used:used+1])
	for _, separator := range [...]string{",", ".", " ", "'", "’", "\u00a0", "\u202f", "\u2009"} {
		if isGrouped(integerPart, separator) {
			integerPart = strings.ReplaceAll(integerPart, separator, "")
			break
		}
	}
	sign := cell[:len(cell)-len(unsigned)]
	if fraction == "" {
		return sign + integerPart, used
	}
	return sign + integerPart + "." + fraction, used
}

// isGrouped reports whether text is an integer with separator between its thousands.
func isGrouped(text, separator string) bool {
	head, rest, found := strings.Cut(text, separator)
	if !found || len(head) > 3 || !isDigits(head) || head[0] == '0' {
		return false
	}
	for group := range strings.SplitSeq(rest, separator) {
		if len(group) != 3 || !isDigits(group) {
			return false
		}
	}
	return true
}

func isDigits(text string) bool {
	_, ok := parseSmallInteger(text)
	return ok
}

// parseSmallInteger is the fast path for types and states, which are most of the cells of a large table.
func parseSmallInteger(cell string) (float64, bool) {
	const exactDigits = 15
	if cell == "" || len(cell) > exactDigits {
		return 0, false
	}
	var value int64
	for i := range len(cell) {
		digit := cell[i] - '0'
		if digit > 9 {
			return 0, false
		}
		value = 10*value + int64(digit)
	}
	return float64(value), true
}

// parseFloat reads a number with a decimal point. One that is out of range reads as infinite.
func parseFloat(text string) (float64, bool) {
	if strings.IndexByte(text, ',') >= 0 || strings.IndexByte(text, '_') >= 0 { // strconv allows 1_0
		return 0, false
	}
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil || errors.Is(err, strconv.ErrRange)
}

func isNumber(cell string) bool {
	_, ok := new(numberParser).parse(strings.TrimSpace(cell), cellPosition{})
	return ok
}

func areNumbers(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isNumber(cell) })
}
