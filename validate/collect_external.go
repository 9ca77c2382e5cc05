package validate

import (
	"context"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// An externalSeries holds the values of one column of an external curve, and the reference solution at the same times.
type externalSeries struct {
	column, typeIndex      int
	from, to               []float64 // the bins of a rate; otherwise both are the times
	values, standardErrors []float64
	runCount               int
	tol                    float64 // of a deterministic curve

	solution    []float64
	solutionTol float64
}

// listSeries returns the columns that have values, without the missing ones.
func (c Curve) listSeries(v *validation) (series []externalSeries) {
	values, standardErrors := [][]float64{c.Beta, c.Rate, c.Firings}, [7][]float64{c.BetaSE, c.RateSE, c.FiringsSE}
	for _, column := range v.columns[firstModelColumn:] {
		values = append(values, c.Moments[column.name])
	}
	for column := range values {
		s := externalSeries{column: column, typeIndex: c.Type, runCount: c.Runs, tol: c.Tol}
		for n, value := range values[column] {
			from, to := c.T[n], c.T[n]
			if column == rateColumn {
				from, to = c.getBin(n)
			}
			if math.IsNaN(value) || from < v.Start || column == rateColumn && to <= from {
				continue
			}
			if column >= firingsColumn && c.Tol == 0 { // only the last is used
				s.from, s.to, s.values, s.standardErrors = nil, nil, nil, nil
			}
			s.from, s.to, s.values = append(s.from, from), append(s.to, to), append(s.values, value)
			if standardErrors[column] != nil {
				s.standardErrors = append(s.standardErrors, standardErrors[column][n])
			}
		}
		if len(s.values) > 0 {
			series = append(series, s)
		}
	}
	return series
}

// collectExternal solves at the times of all external curves, more accurately than any deterministic one if possible.
func (v *validation) collectExternal(ctx context.Context) (all []externalSeries, err error) {
	tolerances := []float64{v.defaultTol}
	for _, c := range v.Against {
		if c.Tol > 0 {
			tolerances = append(tolerances, min(max(c.Tol/100, v.minTol), v.defaultTol), min(max(c.Tol/10, v.minTol), v.defaultTol))
		}
	}
	// The mean over types has rows of its own, since a variance is not the mean of the types' variances.
	for _, perType := range []bool{true, false} {
		series := slices.DeleteFunc(slices.Clone(v.external), func(s externalSeries) bool { return perType == (s.typeIndex == meanfield.AllTypes) })
		times := []float64{v.Start}
		if len(series) == 0 {
			continue
		}
		for _, s := range series {
			times = append(append(times, s.from...), s.to...)
		}
		if times = mergeSorted(times); len(times) == 1 {
			times = append(times, v.Until)
		}
		options := v.newOptions(times)
		options.PerType = perType
		reference, err := v.solveAtFirstFeasible(ctx, options, mergeSorted(tolerances))
		if err != nil {
			return nil, err
		}
		for _, s := range series {
			s.solutionTol = reference.tol
			for n, t := range s.to {
				if s.column == rateColumn {
					s.solution = append(s.solution, reference.computeMeanRate(s.typeIndex, s.from[n], t))
				} else {
					s.solution = append(s.solution, reference.computeMean(s.column, s.typeIndex, t))
				}
			}
			all = append(all, s)
		}
	}
	return all, nil
}
