package stationary

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// Tabulate is [Continue] for a parameter in which the model is discontinuous. It finds the states at each of the values,
// and joins those of nearest mean β into branches. Where the states at adjacent values differ in number or stability, it
// bisects down to the resolution, and reports a bifurcation. A resolution of +Inf prevents that.
func Tabulate(ctx context.Context, buildModel func(value float64) (Model, error), values []float64, resolution float64, settings Settings) (*Diagram, error) {
	if len(values) < 2 {
		return nil, &fault.Input{Field: "range", Expected: "at least two values"}
	}
	findColumn := func(value float64) (column, error) {
		model, err := buildModel(value)
		if err != nil {
			return column{}, err
		}
		result, err := FindStates(ctx, model, settings)
		if err == nil && result.Search.Err != nil { // the branches would be joined wrongly
			err = fmt.Errorf("states may be missing at %g: %w", value, result.Search.Err)
		}
		return column{result, value}, err
	}
	columns := make([]column, len(values))
	for i, value := range values {
		var err error
		if columns[i], err = findColumn(value); err != nil {
			return nil, err
		}
	}
	for i := 1; i < len(columns); {
		left, right := columns[i-1], columns[i]
		if left.hasSameStability(right) || math.Abs(right.value-left.value) <= resolution {
			i++
			continue
		}
		middle, err := findColumn((left.value + right.value) / 2)
		if err != nil {
			return nil, err
		}
		columns = slices.Insert(columns, i, middle)
	}
	diagram := &Diagram{Searches: [2]Search{columns[0].Search, columns[len(columns)-1].Search}, IsDiscrete: true}
	var open []int // the branches of the previous column
	for i, c := range columns {
		if slices.Contains(values, c.value) || !c.hasSameStability(columns[i-1]) || !c.hasSameStability(columns[i+1]) { // of a bisection, only the final bracket
			open = diagram.extendBranches(open, c, i > 0 && !math.IsInf(resolution, 1))
		}
	}
	slices.SortStableFunc(diagram.Bifurcations, func(a, b Bifurcation) int { return cmp.Compare(a.Value, b.Value) })
	return diagram, nil
}

// A column holds the states at one value.
type column struct {
	*Result
	value float64
}

func (c column) hasSameStability(other column) bool {
	return slices.EqualFunc(c.States, other.States, func(a, b *State) bool { return a.UnstableCount == b.UnstableCount })
}

// extendBranches adds a column to the open branches, and returns the branch of each of its states.
func (d *Diagram) extendBranches(open []int, c column, hasBifurcations bool) (branches []int) {
	getLast := func(branch int) Point { return d.Branches[branch].Points[len(d.Branches[branch].Points)-1] }
	measureGap := func(branch int, s *State) float64 { return math.Abs(getLast(branch).MeanBeta() - s.MeanBeta()) }
	report := func(kind BifurcationKind, beta []float64, frequency float64, branch int) {
		if hasBifurcations {
			d.Bifurcations = append(d.Bifurcations, Bifurcation{kind, c.value, beta, computeMean(beta), frequency, branch, len(d.Branches[branch].Points) - 1})
		}
	}
	var unmatched []int // the branches that end before this column, or begin in it
	for n, state := range c.States {
		// Both lists are ordered by mean β. The longer one skips an entry if its next is a better match.
		for len(open) > len(c.States)-n && measureGap(open[1], state) < measureGap(open[0], state) {
			unmatched, open = append(unmatched, open[0]), open[1:]
		}
		if len(open) == 0 || len(open) < len(c.States)-n && measureGap(open[0], c.States[n+1]) < measureGap(open[0], state) {
			unmatched, branches = append(unmatched, len(d.Branches)), append(branches, len(d.Branches))
			d.Branches = append(d.Branches, Branch{Points: []Point{{state, c.value}}})
			continue
		}
		branch, previous := open[0], getLast(open[0])
		d.Branches[branch].Points, branches, open = append(d.Branches[branch].Points, Point{state, c.value}), append(branches, branch), open[1:]
		if change := state.UnstableCount - previous.UnstableCount; change%2 != 0 {
			report(BranchPoint, state.Beta, 0, branch)
		} else if change != 0 {
			report(Hopf, state.Beta, max(imag(state.Eigenvalue), imag(previous.Eigenvalue)), branch)
		}
	}
	for pair := range slices.Chunk(append(unmatched, open...), 2) {
		if a, b := getLast(pair[0]).Beta, getLast(pair[len(pair)-1]).Beta; len(pair) == 2 && len(a) == len(b) {
			report(Fold, scaleVector(0.5, floats.AddTo(slices.Clone(a), a, b)), 0, pair[0])
		}
	}
	return branches
}
