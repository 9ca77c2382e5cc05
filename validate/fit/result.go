package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A Parameter is one fitted number.
type Parameter struct {
	Name  string
	Value float64
	// Low and High bound the 95% interval. Without runs to resample they are NaN, except that a
	// threshold slope has the interval [Low, High) of values that give the same curve.
	Low, High float64
	// Unidentifiable, if not empty, says why the curve does not determine the parameter.
	// Value is then one of many that fit, and Low and High are the ends of its whole range.
	Unidentifiable string
}

// A Result is one description of a curve.
type Result struct {
	Form       string // "exponential", "power" or "model"
	Parameters []Parameter
	// Origin is the time t0 to which a refers: c + a exp(−(t−t0)/tau) or c + a ((t+1)/(t0+1))^−b.
	// It is 0, unless that would put a factor beyond exp(±100) into a.
	Origin  float64
	Weights Weighting // as applied

	WindowStart  []float64 // of each row that was fitted; T for a value at one time
	T, Y, Fitted []float64 // the rows that were fitted: time, mean over runs, and description

	RMS float64 // root mean square of Y − Fitted
	AIC float64 // n ln(RSS/n) + 2k, for n rows, k parameters and weights of geometric mean 1; lower is better

	// ResampledAIC holds the AIC on each resample of the runs. See [Result.Wins].
	ResampledAIC []float64

	Solves int // of the model, by [Calibrate]
}

// Parameter returns the parameter with the given name, or the zero Parameter if there is none.
func (r *Result) Parameter(name string) Parameter {
	if i := slices.IndexFunc(r.Parameters, func(p Parameter) bool { return p.Name == name }); i >= 0 {
		return r.Parameters[i]
	}
	return Parameter{}
}

// Wins returns the fraction of resamples on which r has a lower AIC than other, which must be a fit to the same curve
// with the same settings. Without resamples it is NaN.
func (r *Result) Wins(other *Result) float64 {
	winCount := 0.0
	for i, aic := range r.ResampledAIC {
		if aic < other.ResampledAIC[i] {
			winCount++
		}
	}
	return winCount / float64(len(r.ResampledAIC))
}

// newResult returns the Result for a fitted curve in the sample's unit, with no intervals yet.
func (s *sample) newResult(form string, names []string, values, fitted []float64) *Result {
	r := &Result{
		Form: form, Weights: s.Weights, T: slices.Clone(s.end), WindowStart: slices.Clone(s.start),
		Y: s.denormalize(s.y), Fitted: s.denormalize(fitted), AIC: s.computeAIC(s.computeRSS(fitted), len(names)),
	}
	r.RMS = floats.Distance(r.Y, r.Fitted, 2) / math.Sqrt(float64(len(r.Y)))
	for i, name := range names {
		r.Parameters = append(r.Parameters, Parameter{Name: name, Value: values[i], Low: math.NaN(), High: math.NaN()})
	}
	return r
}

// epsilon is the machine epsilon of float64.
const epsilon = 0x1p-52

// computeAIC returns the AIC for a sum of squares in the sample's unit. A fit is never better than rounding.
func (s *sample) computeAIC(rss float64, parameterCount int) float64 {
	n := float64(len(s.y))
	return n*(math.Log(max(rss/n, epsilon*epsilon))+2*math.Log(s.unit)) + 2*float64(parameterCount)
}

// markUnidentifiable marks a parameter as one that may lie anywhere from low to high.
func (p *Parameter) markUnidentifiable(reason string, low, high float64) {
	p.Unidentifiable, p.Low, p.High = reason, low, high
}
