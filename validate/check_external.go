package validate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/ensemble"
)

const (
	// pooledRunCount is the number of runs that pooling the errors of adjacent rows adds. Their counting noise is independent.
	pooledRunCount = 3
	// maxEstimatedRunCount is the estimate for standard errors that are too smooth to come from a sample.
	maxEstimatedRunCount = 10_000
)

// checkExternal returns the check of the external curves, or none if there are none.
func (v *validation) checkExternal(series []externalSeries) []Check {
	if len(series) == 0 {
		return nil
	}
	a := v.newCheck(ExternalCurve, "")
	if !slices.ContainsFunc(series, func(s externalSeries) bool { return s.typeIndex == a.plottedType }) {
		a.plottedType = series[0].typeIndex
	}
	var (
		sampled                []externalSeries
		distances              []comparison
		maxError, sumOfSquares float64
	)
	for _, s := range series {
		if s.standardErrors != nil {
			sampled = append(sampled, s)
		} else if s.tol > 0 {
			s.compareDeterministic(a, v)
		}
		for n := 0; n < len(s.values) && s.column < firingsColumn; n++ {
			absError := math.Abs(s.values[n] - s.solution[n])
			distances, maxError, sumOfSquares = append(distances, s.newComparison(v, n)), max(maxError, absError), sumOfSquares+absError*absError
		}
	}
	a.addNote("distance %.3g at most, %.3g root mean square", maxError, math.Sqrt(sumOfSquares/float64(len(distances))))
	if compareSampled(a, v, sampled); a.Comparisons == 0 {
		a.Verdict = Information
		a.addNote("a verdict requires standard errors or a tolerance")
		for _, c := range distances {
			a.add(c)
		}
	}
	return a.build()
}

// newComparison returns value n as a distance without a bound.
func (s externalSeries) newComparison(v *validation, n int) comparison {
	return comparison{
		quantity: v.columns[s.column].name, t: s.to[n], typeIndex: s.typeIndex,
		solution: s.solution[n], other: s.values[n], tolerance: math.Inf(1), isUnplotted: s.column >= firingsColumn,
	}
}

// compareDeterministic applies the error bounds of the model's solver to an external solution.
func (s externalSeries) compareDeterministic(a *checkAccumulator, v *validation) {
	a.addNote("error bounds of tol = %g", s.tol)
	for n, expected := range s.solution {
		c := s.newComparison(v, n)
		c.tolerance = v.computeErrorBound(s.column, s.typeIndex, expected, s.tol+s.solutionTol)
		a.add(c)
		v.compareTail(a, s.column, s.solution[max(n-1, 0)], max(s.tol, s.solutionTol), c)
	}
}

// compareSampled divides the level among series that have standard errors. The firings of a curve follow its rates.
func compareSampled(a *checkAccumulator, v *validation, series []externalSeries) {
	estimatedRunCount, relativeBiases := estimateRunCountFromErrors(series), map[int]float64{}
	for _, s := range series {
		switch {
		case s.runCount > 0:
		case s.column == firingsColumn: // it has no other rows to stabilise its error, so the estimate must not be too high
			s.runCount = max(2, estimatedRunCount/3)
		default:
			if s.runCount = estimatedRunCount; estimatedRunCount < maxEstimatedRunCount {
				a.addNote("errors taken to come from %d runs", estimatedRunCount)
			}
		}
		relativeBiases[s.typeIndex] = max(relativeBiases[s.typeIndex], s.estimateRelativeBias(v.typeCount))
		s.compareSample(a, v, relativeBiases[s.typeIndex], externalLevel/float64(len(series)))
	}
}

// compareSample applies Student's test to each row, and to the mean of the rows' z-scores. That mean has a variance of at most 1
// however the rows are correlated, and reveals a small constant offset sooner than any one row.
func (s externalSeries) compareSample(a *checkAccumulator, v *validation, relativeBias, level float64) {
	runCount := s.runCount + min(len(s.values)/3, pooledRunCount)
	if len(s.values) > 1 {
		level /= 2 // half is for the mean
	}
	criticalValue := computeStudentQuantile(level/float64(len(s.values)), runCount)
	var scoreSum, biasSum, magnitudeSum, count float64 // in standard errors
	for n, eventWeight := range s.estimateEventWeights() {
		if eventWeight == 0 { // the curve has no noise to test against
			a.skipComparison()
			continue
		}
		c := s.newComparison(v, n)
		magnitude := max(c.solution, c.other)
		standardError := max(s.standardErrors[n], math.Sqrt(eventWeight*magnitude))
		bias := relativeBias*c.solution + v.computeErrorBound(s.column, s.typeIndex, magnitude, s.solutionTol)
		c.tolerance = criticalValue*standardError + criticalValue*criticalValue*eventWeight/3 + bias
		c.isWeak = c.tolerance > magnitude
		if a.add(c); c.solution > minEventCount*eventWeight {
			scoreSum, biasSum = scoreSum+(c.other-c.solution)/standardError, biasSum+bias/standardError
			magnitudeSum, count = magnitudeSum+magnitude/standardError, count+1
		}
	}
	if count > 1 {
		tolerance := computeStudentQuantile(level, runCount) + biasSum/count
		a.add(comparison{
			quantity: "mean z-score of " + v.columns[s.column].name, t: math.NaN(), typeIndex: s.typeIndex,
			other: scoreSum / count, tolerance: tolerance, isWeak: tolerance > magnitudeSum/count, isUnplotted: true,
		})
	}
}

// estimateEventWeights returns for each row what one event adds to the mean: se² / mean, as for a count, over the adjacent
// rows. It gives a standard error to a row in which no run fired, and stabilises one that is small by chance.
func (s externalSeries) estimateEventWeights() []float64 {
	radius, weights := max(2, 12/(s.runCount-1)), make([]float64, len(s.values))
	for n := range weights {
		var variance, mean float64
		for m := max(0, n-radius); m < min(len(weights), n+radius+1); m++ {
			variance, mean = variance+s.standardErrors[m]*s.standardErrors[m], mean+s.values[m]
		}
		if variance > 0 && mean > 0 {
			weights[n] = variance / mean
		} else if n > 0 {
			weights[n] = weights[n-1]
		}
	}
	for n := len(weights) - 2; n >= 0; n-- {
		weights[n] = cmp.Or(weights[n], weights[n+1])
	}
	return weights
}

// estimateRunCountFromErrors returns the number of runs R behind the standard errors, whose logarithm has a variance of
// about 1 / 2(R − 1).
func estimateRunCountFromErrors(series []externalSeries) int {
	var variances []float64
	for _, s := range series {
		if variance, ok := s.estimateLogErrorVariance(); ok {
			variances = append(variances, variance)
		}
	}
	if len(variances) == 0 {
		return ensemble.DefaultRuns
	}
	return int(min(2+0.5/stat.Mean(variances, nil), maxEstimatedRunCount))
}

// estimateLogErrorVariance returns the variance of log se from its second differences, which remove the trend. Adjacent
// rows are correlated, so it also tries larger strides. It reports whether enough rows had enough events.
func (s externalSeries) estimateLogErrorVariance() (variance float64, ok bool) {
	const minRowEventCount, chiSquaredMedian = 30, 0.455
	s.runCount = 2 // the widest pooling, so that the selection of rows hardly depends on their own errors
	logs := s.estimateEventWeights()
	for n, eventWeight := range logs {
		if logs[n] = math.NaN(); s.standardErrors[n] > 0 && s.values[n] > minRowEventCount*eventWeight {
			logs[n] = math.Log(s.standardErrors[n])
		}
	}
	for stride := 1; stride <= max(1, len(logs)/16); stride *= 4 {
		var squares []float64
		for n := stride; n+stride < len(logs); n++ {
			if difference := logs[n-stride] - 2*logs[n] + logs[n+stride]; !math.IsNaN(difference) {
				squares = append(squares, difference*difference)
			}
		}
		if slices.Sort(squares); len(squares) > 2 {
			variance, ok = max(variance, squares[len(squares)/2]/(6*chiSquaredMedian)), true
		}
	}
	return variance, ok
}

// estimateRelativeBias returns the bias that finite size may explain. Q particles of each type are biased by a few times
// A² / Q, as in [runComparer], and the noise of one run gives that ratio. The maximum keeps a small network, which is
// as noisy, from passing as the mean field.
func (s externalSeries) estimateRelativeBias(typeCount int) float64 {
	const factor, maxBias = 3, 0.02
	var variance, mean float64
	for n := 1; n < len(s.values); n++ {
		window := 1.0
		if s.column == rateColumn { // the noise of a count falls with its window, but not that of β
			window = min(1, s.to[n]-s.from[n])
		}
		variance, mean = variance+s.standardErrors[n]*s.standardErrors[n]*window, mean+s.values[n]
	}
	if mean <= 0 || s.runCount == maxEstimatedRunCount {
		return 0
	}
	if s.typeIndex != meanfield.AllTypes {
		typeCount = 1
	}
	return min(factor*float64(s.runCount*typeCount)*variance/mean, maxBias)
}
