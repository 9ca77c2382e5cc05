package validate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A Curve is firing against time, from a simulation or a solver of the user's own.
// Each slice is as long as T, or nil, and NaN is a missing value. At least one of Beta and Rate is required.
// A curve gets a verdict if it has standard errors or Tol, and otherwise a distance.
type Curve struct {
	Type int // from 0, or [meanfield.AllTypes] for the mean over types
	T    []float64

	Beta, Rate []float64
	// Rate[n] is the mean over [BinStart[n], BinEnd[n]], by default [T[n-1], T[n]].
	// A bin that is empty or begins before [Settings.Start] is ignored.
	BinStart, BinEnd []float64
	BetaSE, RateSE   []float64
	// Firings are the mean per neuron since the start. With standard errors only the last is used: its error
	// includes the correlation in time, so it reveals a constant offset far sooner than those of Rate.
	Firings, FiringsSE []float64
	// Runs is the number of independent runs behind the standard errors. If 0, it is estimated from their variation.
	Runs int

	// Tol, if above 0, declares the curve a deterministic solution with the error bounds of that tolerance.
	Tol float64
	// Moments holds further columns of such a solution by name, such as "mean_v" or "var_x".
	Moments map[string][]float64
}

// getBin returns the interval of Rate[n].
func (c Curve) getBin(n int) (from, to float64) {
	if c.BinStart != nil {
		return c.BinStart[n], c.BinEnd[n]
	}
	return c.T[max(n-1, 0)], c.T[n]
}

// addExternal checks a curve, and appends its columns to v.external.
func (v *validation) addExternal(c Curve) error {
	expected := ""
	switch {
	case c.Runs < 0 || c.Runs == 1:
		return fault.NewIntError("against-runs", c.Runs, "at least 2 runs")
	case !fault.IsNonNegative(c.Tol) || c.Tol > 0 && (c.BetaSE != nil || c.RateSE != nil):
		return fault.NewFloatError("against-tol", c.Tol, "a finite tolerance above 0, for a curve without standard errors")
	case c.Type < meanfield.AllTypes || c.Type >= v.typeCount:
		expected = fmt.Sprintf("types from 1 to %d, as in the model, not %d", v.typeCount, c.Type+1)
	case (c.BinStart == nil) != (c.BinEnd == nil) || slices.ContainsFunc(slices.Concat(c.BinStart, c.BinEnd), math.IsNaN):
		expected = "a start and an end of each bin"
	}
	for n, t := range c.T {
		if !fault.IsFinite(t) || t < v.Start && c.BinStart == nil || n > 0 && t <= c.T[n-1] {
			expected = fmt.Sprintf("times that increase from %g or later, not t = %g in row %d", v.Start, t, n+1)
		}
	}
	columns := [][]float64{c.Beta, c.Rate, c.Firings, c.BetaSE, c.RateSE, c.FiringsSE, c.BinStart, c.BinEnd}
	for name, values := range c.Moments {
		if columns = append(columns, values); !slices.ContainsFunc(v.columns[firstModelColumn:], func(c column) bool { return c.name == name }) {
			expected = "only moments that this model has"
		}
	}
	for _, values := range columns {
		if values != nil && len(values) != len(c.T) || slices.ContainsFunc(values, func(x float64) bool { return math.IsInf(x, 0) }) {
			return &fault.Input{Field: "against", Expected: "a finite value or NaN for each time"}
		}
	}
	series := c.listSeries(v)
	v.external = append(v.external, series...)
	if !slices.ContainsFunc(series, func(s externalSeries) bool { return s.column < firingsColumn }) {
		expected = cmp.Or(expected, fmt.Sprintf("at least one value of beta, or one bin of rate, from t = %g on", v.Start))
	}
	for _, s := range series {
		if slices.ContainsFunc(s.standardErrors, func(x float64) bool { return !(x >= 0) }) {
			expected = "a standard error of at least 0 for each value"
		}
	}
	if expected != "" {
		return &fault.Input{Field: "against", Expected: expected}
	}
	return nil
}

// AverageRuns returns the mean of independent runs with its standard errors. There must be at least two runs, with the
// same times, bins and columns. A row that is missing from any run is missing from the result.
// The firings are integrated from the rate of each run, from the time start.
func AverageRuns(runs []Curve, start float64) Curve {
	average := func(getColumn func(Curve) []float64) (means, standardErrors []float64) {
		columns, values := make([][]float64, len(runs)), make([]float64, len(runs))
		for n, run := range runs {
			columns[n] = getColumn(run)
		}
		for rowIndex := range columns[0] {
			for n := range runs {
				values[n] = columns[n][rowIndex]
			}
			mean, sd := stat.MeanStdDev(values, nil)
			means, standardErrors = append(means, mean), append(standardErrors, stat.StdErr(sd, float64(len(runs))))
		}
		return means, standardErrors
	}
	c := Curve{Type: runs[0].Type, T: runs[0].T, BinStart: runs[0].BinStart, BinEnd: runs[0].BinEnd, Runs: len(runs)}
	c.Beta, c.BetaSE = average(func(run Curve) []float64 { return run.Beta })
	c.Rate, c.RateSE = average(func(run Curve) []float64 { return run.Rate })
	c.Firings, c.FiringsSE = average(func(run Curve) []float64 { return run.integrateRate(start) })
	return c
}

// integrateRate returns the firings from start to each time, or nil without a Rate.
// They are NaN from the first row whose bin is missing, does not follow the previous one, or does not end at T.
func (c Curve) integrateRate(start float64) (firings []float64) {
	total, end := 0.0, start
	for n, rate := range c.Rate {
		from, to := c.getBin(n)
		if math.Abs(from-end)+math.Abs(to-c.T[n]) > 1e-9*(to-from) {
			total = math.NaN()
		} else if to > from {
			total += rate * (to - from)
		}
		firings, end = append(firings, total), to
	}
	return firings
}

// EstimateRunCount returns the number of runs R behind the quartiles of a rate and the standard errors of its mean,
// or 0 if they do not determine it. The quartiles are about 1.349 √(R − 1.5) standard errors apart.
func EstimateRunCount(lowerQuartiles, upperQuartiles, standardErrors []float64) int {
	var ratios []float64
	for n := range min(len(lowerQuartiles), len(upperQuartiles), len(standardErrors)) {
		if lowerQuartiles[n] > 0 && standardErrors[n] > 1e-9*lowerQuartiles[n] { // most runs fired, and they differ
			ratios = append(ratios, (upperQuartiles[n]-lowerQuartiles[n])/(1.349*standardErrors[n]))
		}
	}
	if len(ratios) == 0 {
		return 0
	}
	ratio := stat.Mean(ratios, nil)
	return max(2, int(math.Round(min(ratio*ratio+1.5, 1e6))))
}
