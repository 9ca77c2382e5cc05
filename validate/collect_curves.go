package validate

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A column of the rows has the error bound factor × tol × max(1, |value|).
type column struct {
	name   string
	factor float64
	// minScale, if set, replaces the 1 for each type.
	minScale func(typeIndex int) float64
}

// The columns that both models have. Those of a model follow from firstModelColumn.
const (
	betaColumn = iota
	rateColumn
	firingsColumn
	firstModelColumn
)

func (v *validation) computeErrorBound(column, typeIndex int, value, tol float64) float64 {
	c, minScale := v.columns[column], 1.0
	if c.minScale != nil {
		minScale = c.minScale(typeIndex)
	}
	return c.factor * tol * max(minScale, math.Abs(value))
}

// A row holds the lost mass and the columns of one type at one time.
type row struct {
	t, lost float64
	values  [7]float64
}

// curves are the result of one solve.
type curves struct {
	times                   []float64
	rows                    []row                // by time, then type
	beta                    meanfield.Trajectory // nil if the solver returns none
	tol                     float64
	unknownCount, stepCount int
	reason                  string // if set, why a check against these curves cannot pass
}

// A curveSolver solves one model. It returns the rows that precede an error too.
type curveSolver func(ctx context.Context, options meanfield.Options, tol float64) (*curves, error)

// addRow appends a row, unless the solve has been cancelled.
func (c *curves) addRow(ctx context.Context, r row) error {
	if ctx.Err() == nil {
		c.rows = append(c.rows, r)
	}
	return ctx.Err()
}

// setSolution stores what a solve returns. Where rounding prevents the requested tolerance, a solver may deliver up
// to 100 times that, so tol rises to its estimate of the error.
func (c *curves) setSolution(beta meanfield.Trajectory, errorEstimate float64, unknownCount, stepCount int) {
	if c.beta, c.unknownCount, c.stepCount = beta, unknownCount, stepCount; errorEstimate > c.tol {
		c.tol = min(errorEstimate, 100*c.tol)
	}
}

// forwardAll passes each value to the observer, if there is one.
func forwardAll[T any](values []T, observer func(T) error) (err error) {
	for i := 0; i < len(values) && observer != nil && err == nil; i++ {
		err = observer(values[i])
	}
	return err
}

// getRows returns the row of each type at a time.
func (c *curves) getRows(timeIndex int) []row {
	typeCount := len(c.rows) / len(c.times)
	return c.rows[timeIndex*typeCount:][:typeCount]
}

// getRowsFrom returns the rows at time t and later.
func (c *curves) getRowsFrom(t float64) []row {
	return c.rows[sort.Search(len(c.rows), func(n int) bool { return c.rows[n].t >= t }):]
}

// evaluateBeta returns the β of a type at time t. Without a trajectory it is known only at the times of the rows.
func (c *curves) evaluateBeta(typeIndex int, t float64) (beta float64, ok bool) {
	if c.beta != nil {
		return c.beta.At(typeIndex, t), true
	}
	if n, ok := slices.BinarySearch(c.times, t); ok {
		return c.getRows(n)[typeIndex].values[betaColumn], true
	}
	return 0, false
}

// interpolateFirings returns the firings per neuron of a type up to time t, linear between the rows.
func (c *curves) interpolateFirings(typeIndex int, t float64) float64 {
	next := min(max(sort.SearchFloat64s(c.times, t), 1), len(c.times)-1)
	before, after := c.getRows(next - 1)[typeIndex].values[firingsColumn], c.getRows(next)[typeIndex].values[firingsColumn]
	return before + (after-before)*(t-c.times[next-1])/(c.times[next]-c.times[next-1])
}

// computeMean returns a column at the time of a row, for one type or as the mean over meanfield.AllTypes.
func (c *curves) computeMean(column, typeIndex int, t float64) (mean float64) {
	rows := c.getRows(sort.SearchFloat64s(c.times, t))
	if typeIndex != meanfield.AllTypes {
		return rows[typeIndex].values[column]
	}
	for _, r := range rows {
		mean += r.values[column] / float64(len(rows))
	}
	return mean
}

// computeMeanRate returns the rate between the times of two rows. A difference of firings would cancel in a tail.
func (c *curves) computeMeanRate(typeIndex int, from, to float64) (rate float64) {
	for n := sort.SearchFloat64s(c.times, to); c.times[n] > from; n-- {
		rate += c.computeMean(rateColumn, typeIndex, c.times[n]) * (c.times[n] - c.times[n-1]) / (to - from)
	}
	return rate
}

// collectCandidate runs the solve that is validated, and selects the type that fires most for the plots.
func (v *validation) collectCandidate(ctx context.Context) (*curves, error) {
	c, err := v.solveCandidate(ctx, v.newOptions(v.times), v.Tol)
	if err != nil {
		return nil, err
	}
	if expected := len(v.times) * v.typeCount; len(c.rows) != expected {
		return nil, fmt.Errorf("the solver returned %d rows: expected %d, one for each time and type", len(c.rows), expected)
	}
	for _, i := range v.FirstType {
		if c.interpolateFirings(i, v.Until) > c.interpolateFirings(v.plottedType, v.Until) {
			v.plottedType = i
		}
	}
	return c, nil
}

// collectReference tries tolerances from the tightest. The last is close to Tol: a large distance to that solve still
// proves an error.
func (v *validation) collectReference(ctx context.Context) (*curves, error) {
	var tolerances []float64
	for _, ratio := range []float64{100, 10} {
		if tol := max(v.minTol, min(v.Tol/ratio, v.defaultTol)); tol <= v.Tol/2 && (ratio == 10 || !v.isLarge()) {
			tolerances = append(tolerances, tol)
		}
	}
	c, err := v.solveAtFirstFeasible(ctx, v.newOptions(v.times), append(slices.Compact(tolerances), min(2*v.Tol, 1e-2)))
	if reason, _ := handleResourceLimit(err); reason != "" && v.candidate.beta != nil {
		v.candidate.reason = reason
		return v.candidate, nil
	}
	if c.tol > v.candidate.tol/9 {
		c.reason = fmt.Sprintf("no solve is ten times more accurate; this is the distance to one at tol = %.3g", c.tol)
	}
	if v.candidate.unknownCount == 0 { // the solver reports no work
		v.candidate.unknownCount, v.candidate.stepCount = c.unknownCount, c.stepCount
	}
	return c, err
}

// solveAtFirstFeasible runs the reference solver at each of tolerances, until it meets no resource limit.
func (v *validation) solveAtFirstFeasible(ctx context.Context, options meanfield.Options, tolerances []float64) (c *curves, err error) {
	for _, tol := range tolerances {
		c, err = v.solveReference(ctx, options, tol)
		if reason, _ := handleResourceLimit(err); reason == "" {
			break
		}
	}
	return c, err
}

// isLarge reports whether the model has so many unknowns that each further digit takes seconds.
func (v *validation) isLarge() bool { return float64(v.candidate.unknownCount) > 5e4*max(1, v.Effort) }

// evaluateReference returns the β of a class in the reference solve.
func (v *validation) evaluateReference(class int, t float64) float64 {
	return v.reference.beta.At(v.FirstType[class], t)
}

// isExtinctAt reports whether the firings after time t are too few for any number of particles to resolve.
func (v *validation) isExtinctAt(t float64) bool {
	firesLater := func(i int) bool {
		return v.reference.interpolateFirings(i, v.Until)-v.reference.interpolateFirings(i, t) > 1e-9
	}
	return !slices.ContainsFunc(v.FirstType, firesLater) && v.reference.interpolateFirings(v.plottedType, t) > 0
}
