package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
)

// maxPoints is the maximum number of points of a grid.
const maxPoints = modelfile.MaxValueCount

// An Axis is one parameter and its values.
type Axis struct {
	Name string
	modelfile.Values
}

// parseAxis reads NAME=VALUES.
func parseAxis(text string) (axis Axis, err error) {
	name, items, _ := strings.Cut(text, "=")
	if axis.Name = strings.TrimSpace(name); axis.Name == "" || items == "" {
		return axis, newVaryError(text, "a parameter and its values, as in p=0.1,0.5 or gamma=0.1:0.8:8")
	}
	axis.Values, err = modelfile.ParseValues(items)
	if inputError, ok := errors.AsType[*fault.Input](err); ok {
		err = newVaryError(text, inputError.Expected)
	}
	return axis, err
}

func newVaryError(text, expected string) error {
	return &fault.Input{Field: "--vary", Value: text, Expected: expected}
}

// A Grid holds every combination of the values of its axes. The last axis changes fastest.
type Grid []Axis

// ParseGrid reads one axis from each text, such as "p=0.1,0.5" or "gamma=0.1:0.8:8".
// A range from:to:count includes both ends, and its values are exact fractions.
func ParseGrid(vary ...string) (Grid, error) {
	var grid Grid
	for _, text := range vary {
		axis, err := parseAxis(text)
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(grid, func(a Axis) bool { return a.Name == axis.Name }):
			return nil, newVaryError(text, "each parameter once")
		case axis.Len() > maxPoints/grid.Len():
			return nil, newVaryError(text, fmt.Sprintf("a grid of at most %d points", maxPoints))
		}
		grid = append(grid, axis)
	}
	return grid, nil
}

// Len returns the number of points.
func (g Grid) Len() int {
	pointCount := 1
	for _, axis := range g {
		pointCount *= axis.Len()
	}
	return pointCount
}

// Varies reports whether an axis sets one of these keys of the model or its network, or an entry of one.
func (g Grid) Varies(keys ...string) bool {
	return slices.ContainsFunc(g, func(a Axis) bool {
		key, _, _ := strings.Cut(strings.TrimPrefix(a.Name, "network."), ".")
		return slices.Contains(keys, key)
	})
}

// Point returns the point with the given index, for 0 <= index < Len.
func (g Grid) Point(index int) Point {
	p := Point{Index: index, Assignments: make([]modelfile.Assignment, len(g))}
	for n, axis := range slices.Backward(g) {
		p.Assignments[n] = modelfile.Assignment{Name: axis.Name, Value: axis.At(index % axis.Len())}
		index /= axis.Len()
	}
	return p
}

// A Point is one combination of values.
type Point struct {
	Index       int                    // in the grid
	Assignments []modelfile.Assignment // one for each axis
}

// Values returns the point's values to within rounding.
func (p Point) Values() []float64 {
	values := make([]float64, len(p.Assignments))
	for i, assignment := range p.Assignments {
		values[i], _ = assignment.Value.Float64()
	}
	return values
}

// String returns the exact values, as in "p = 0.7, alpha = 1/3".
func (p Point) String() string {
	parts := make([]string, len(p.Assignments))
	for i, assignment := range p.Assignments {
		parts[i] = assignment.Name + " = " + kolmogorov.FromRat(assignment.Value).String()
	}
	return strings.Join(parts, ", ")
}

// A Shard is every Count-th point of a grid, from point Index on. The zero value is the whole grid.
type Shard struct{ Index, Count int }

// ParseShard reads "i/n", where i counts from 1. An empty text is the whole grid.
func ParseShard(text string) (Shard, error) {
	if text == "" {
		return Shard{}, nil
	}
	indexText, countText, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(indexText)
	n, countErr := strconv.Atoi(countText)
	if indexErr != nil || countErr != nil || i < 1 || i > n || n > maxPoints {
		return Shard{}, &fault.Input{Field: "--shard", Value: text, Expected: fmt.Sprintf("i/n with 1 <= i <= n <= %d, such as 3/8", maxPoints)}
	}
	return Shard{i - 1, n}, nil
}

func (s Shard) stride() int { return max(s.Count, 1) }
