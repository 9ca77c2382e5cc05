package table

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// A Column specifies one column to read.
type Column struct {
	Name     string // matched in any letter case
	Optional bool   // the table may lack it, and its value is then NaN in every row
	Integer  bool   // its values are integers, and fit an int
	AllowNaN bool   // a cell may be empty, NA or NaN, and its value is then NaN

	Aliases []string // other names that a file may give it
	Nodes   *NodeSet // set by [NodeSet.ListColumns]
}

// matches reports whether name, from a file, is that of the column. A space, hyphen or point may replace an underscore.
func (c *Column) matches(name string) bool {
	name = strings.TrimSpace(name)
	underscored := underscoreReplacer.Replace(name)
	isEqual := func(known string) bool {
		return strings.EqualFold(name, known) || strings.EqualFold(underscored, known)
	}
	return c.Name != "" && isEqual(c.Name) || slices.ContainsFunc(c.Aliases, isEqual)
}

var underscoreReplacer = strings.NewReplacer(" ", "_", "-", "_", ".", "_")

// maxInteger is the largest value of an integer column: above it a float64 is not exact.
const maxInteger = min(1<<53, math.MaxInt)

// convert checks a number of the column, and returns its value in a row.
func (c *Column) convert(value float64) (float64, error) {
	switch {
	case math.IsNaN(value) && c.AllowNaN:
	case !fault.IsFinite(value):
		return 0, fmt.Errorf("%s = %v: expected a finite number", c.Name, value)
	case c.Integer && value != math.Trunc(value):
		return 0, fmt.Errorf("%s = %v: expected an integer", c.Name, value)
	case c.Integer && math.Abs(value) > maxInteger:
		return 0, fmt.Errorf("%s = %v: expected an integer of at most %d", c.Name, value, maxInteger)
	case c.Nodes != nil:
		return c.Nodes.addNumber(int(value)), nil
	}
	return value, nil
}

// A layout locates the columns of a query among the names in a file.
type layout struct {
	query
	names        []string
	indices      []int // of each column in names, or -1
	matchCount   int
	missingNames []string // of the required columns
	duplicateErr error    // a column is named twice
}

func (q query) locateColumns(names []string) layout {
	l := layout{query: q, names: names}
	for _, c := range q.columns {
		index := slices.IndexFunc(names, c.matches)
		if l.indices = append(l.indices, index); index >= 0 {
			l.matchCount++
			if offset := slices.IndexFunc(names[index+1:], c.matches); offset >= 0 {
				l.duplicateErr = fmt.Errorf("columns %d and %d are both named %s: rename or remove one", index+1, index+offset+2, c.Name)
			}
		} else if !c.Optional {
			l.missingNames = append(l.missingNames, c.Name)
		}
	}
	return l
}

func (l *layout) newMissingError(header string) error {
	problem := "too few known columns"
	if l.missingNames != nil {
		problem = "no column " + strings.Join(l.missingNames, " or ")
	}
	return fmt.Errorf("%s in %.80q: expected the columns %s", problem, header, l.expected)
}

// ColumnNames maps the standard name of a column to its name in a file.
type ColumnNames map[string]string

// renameColumns returns the columns under the file's names. A renamed column is required, and the only one of its name.
func (names ColumnNames) renameColumns(columns []Column) ([]Column, error) {
	renamed := slices.Clone(columns)
	for _, standard := range slices.Sorted(maps.Keys(names)) {
		name := strings.TrimSpace(names[standard])
		index := slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(standard)) })
		if index < 0 || name == "" {
			return nil, &fault.Input{Field: "--columns", Value: standard + "=" + name, Expected: "COLUMN=NAME for the columns " + describeColumns(columns)}
		}
		for i, other := range renamed {
			if other.Optional && strings.EqualFold(other.Name, name) {
				renamed[i].Name = ""
			}
		}
		renamed[index].Name, renamed[index].Aliases, renamed[index].Optional = name, nil, false
	}
	return renamed, nil
}

// describeColumns lists the columns for a message.
func describeColumns(columns []Column) string {
	var required, optional []string
	for _, column := range columns {
		if column.Optional {
			optional = append(optional, column.Name)
		} else {
			required = append(required, column.Name)
		}
	}
	if optional == nil || required == nil {
		return strings.Join(append(required, optional...), ", ")
	}
	return strings.Join(required, ", ") + " and any of " + strings.Join(optional, ", ")
}
