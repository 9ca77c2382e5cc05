package fit

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// A sample holds the rows of a curve that are fitted. Each value is multiplied by its row's weight, which makes
// the problem unweighted, and divided by unit, so that its square neither overflows nor underflows.
type sample struct {
	Settings
	start, end []float64 // of each row's window; equal for a value at one time
	weights    []float64 // proportional to 1/σ, with geometric mean 1
	weightSum  float64   // of their squares
	unit       float64
	y          []float64   // the mean over runs
	deviations [][]float64 // of each run from y; nil for a single curve
}

// newSample checks a curve that is to determine parameterCount parameters.
func newSample(curve Curve, settings Settings, parameterCount int) (*sample, error) {
	runs := curve.Runs
	if curve.Y != nil || len(runs) == 0 {
		runs = [][]float64{curve.Y}
	}
	if err := cmp.Or(curve.check(runs), settings.resolve()); err != nil {
		return nil, err
	}
	s, hasWindows := &sample{Settings: settings}, curve.Windows || curve.WindowStart != nil
	var rows []int
	minStart := s.Start * cmp.Or(curve.TimeScale, 1) * (1 - 4*epsilon)
	for i, end := range curve.T {
		start := end
		if curve.WindowStart != nil {
			start = curve.WindowStart[i]
		} else if curve.Windows {
			start = curve.T[max(i-1, 0)]
		}
		hasValue := slices.ContainsFunc(runs, func(run []float64) bool { return !math.IsNaN(run[i]) })
		if hasValue && start >= minStart && end >= s.From && end <= s.Until && (start < end || !hasWindows) {
			rows, s.start, s.end = append(rows, i), append(s.start, start), append(s.end, end)
		}
	}
	if len(rows) <= parameterCount {
		expected := fmt.Sprintf("at least %d rows from then on to fit %d parameters, but the curve has %d", parameterCount+1, parameterCount, len(rows))
		return nil, fault.NewFloatError("from", s.From, expected)
	}
	s.averageRuns(runs, rows)
	return s, s.applyWeights(curve.SE, rows)
}

// averageRuns sets y and the deviations. A row's mean is over the runs that have a value there, and its deviations
// are scaled so that a resample has the variance of that mean.
func (s *sample) averageRuns(runs [][]float64, rows []int) {
	s.y = make([]float64, len(rows))
	counts := make([]float64, len(rows))
	for _, run := range runs {
		for i, row := range rows {
			if !math.IsNaN(run[row]) {
				counts[i]++
				s.y[i] += (run[row] - s.y[i]) / counts[i]
			}
		}
	}
	if s.AllowNegativeAsymptote = s.AllowNegativeAsymptote || floats.Min(s.y) < 0; len(runs) == 1 {
		return
	}
	for _, run := range runs {
		deviation := make([]float64, len(rows))
		for i, row := range rows {
			if !math.IsNaN(run[row]) {
				deviation[i] = (run[row] - s.y[i]) * (float64(len(runs)) / counts[i])
			}
		}
		s.deviations = append(s.deviations, deviation)
	}
}

// applyWeights sets the weights and the unit, applies them to y and the deviations, and resolves s.Weights.
func (s *sample) applyWeights(standardErrors []float64, rows []int) error {
	const maxWeightRatio = 1e60 // keeps squared weights in range
	sigmas, minSigma := make([]float64, len(rows)), math.Inf(1)
	for i, row := range rows {
		switch {
		case s.Weights == RelativeWeights:
			sigmas[i] = math.Abs(s.y[i])
		case s.Weights != NoWeights && standardErrors != nil:
			sigmas[i] = standardErrors[row]
		case s.Weights == StandardErrorWeights: // up to a common factor
			for _, run := range s.deviations {
				sigmas[i] = math.Hypot(sigmas[i], run[i])
			}
		}
		if math.IsNaN(sigmas[i]) {
			return fault.NewFloatError("curve", sigmas[i], "a standard error for every value").WithIndex(row)
		}
		if sigmas[i] > 1e-13*math.Abs(s.y[i]) { // more than the rounding of identical runs
			minSigma = min(minSigma, sigmas[i])
		}
	}
	s.weights = slices.Repeat([]float64{1}, len(rows))
	switch {
	case !math.IsInf(minSigma, 1):
		s.Weights = cmp.Or(s.Weights, StandardErrorWeights)
		minSigma = max(minSigma, floats.Max(sigmas)/maxWeightRatio)
		meanLog := 0.0
		for i, sigma := range sigmas {
			s.weights[i] = minSigma / max(sigma, minSigma)
			meanLog += math.Log(s.weights[i]) / float64(len(rows))
		}
		floats.Scale(math.Exp(-meanLog), s.weights)
	case s.Weights == StandardErrorWeights:
		return &fault.Input{Field: "weights", Value: "se", Expected: "a curve with positive standard errors, or with several runs"}
	default:
		s.Weights = NoWeights
	}
	s.weightSum = floats.Dot(s.weights, s.weights)
	columns := append([][]float64{s.y}, s.deviations...)
	for _, column := range columns {
		for i, y := range column {
			s.unit = max(s.unit, math.Abs(y)*s.weights[i])
		}
	}
	s.unit = math.Ldexp(1, math.Ilogb(cmp.Or(s.unit, 1))) // a power of 2 divides without rounding
	for _, column := range columns {
		s.normalize(column)
	}
	return nil
}

// normalize converts values from the curve's units to the sample's, in place.
func (s *sample) normalize(values []float64) {
	for i := range values {
		values[i] = values[i] / s.unit * s.weights[i]
	}
}

// denormalize returns values in the curve's units.
func (s *sample) denormalize(values []float64) []float64 {
	converted := floats.DivTo(make([]float64, len(values)), values, s.weights)
	floats.Scale(s.unit, converted)
	return converted
}

// subtractMean removes the weighted mean from y, which makes it orthogonal to the weights, and returns that mean.
func (s *sample) subtractMean(y []float64) float64 {
	mean := floats.Dot(y, s.weights) / s.weightSum
	floats.AddScaled(y, -mean, s.weights)
	return mean
}

func (s *sample) computeRSS(curve []float64) float64 {
	distance := floats.Distance(s.y, curve, 2)
	return distance * distance
}
