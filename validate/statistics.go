package validate

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Level bounds the probability that a correct solution fails any check of a report.
const Level = 1e-3

// The levels of each check against particles, of which a report has at most six, and of the external curves.
// Each check divides its level among its comparisons.
const checkLevel, externalLevel = Level / 10, 4 * Level / 10

// A distribution summarises a sum of independent terms, such as one observable of a neuron that is drawn from a law.
// maxDeviation is the largest distance of one term from its mean.
type distribution struct{ mean, absMean, variance, maxDeviation float64 }

// addToMean adds one of count independent terms to their mean.
func (d distribution) addToMean(term distribution, count float64) distribution {
	weight := 1 / count
	return distribution{
		d.mean + term.mean/count, d.absMean + term.absMean/count, d.variance + term.variance*weight*weight, max(d.maxDeviation, term.maxDeviation*weight),
	}
}

// computeBound returns the distance x from d.mean that the mean of n samples exceeds with probability at most level.
// It solves Bernstein's inequality, which holds for any n and for rare events too:
//
//	P(|sample mean − mean| ≥ x) ≤ 2 exp(−n x² / (2 variance + 2 maxDeviation x / 3)).
func (d distribution) computeBound(n, level float64) float64 {
	log := math.Log(2 / level)
	skew := d.maxDeviation / n * log / 3
	return skew + math.Sqrt(skew*skew+2*(d.variance/n)*log)
}

// computeStudentQuantile returns the number of standard errors that the mean of runCount runs exceeds, in either
// direction, with probability level, which is at most 0.1.
func computeStudentQuantile(level float64, runCount int) float64 {
	// This bisects the tail probability, since gonum's inverse of it is wrong for many runs or a small level.
	// Above maxNu the quantile changes by less than 2e-6 of itself, and the tail probability loses accuracy.
	const maxNu = 1e7
	nu, low, high := min(float64(runCount-1), maxNu), 1.0, 1/level
	for range 50 {
		if x := math.Sqrt(low * high); mathext.RegIncBeta(nu/2, 0.5, nu/(nu+x*x)) > level {
			low = x
		} else {
			high = x
		}
	}
	return high
}

// computeChiSquaredQuantile returns the value that a χ² variable exceeds with probability level.
func computeChiSquaredQuantile(level float64, degreesOfFreedom int) float64 {
	return 2 * mathext.GammaIncRegCompInv(float64(degreesOfFreedom)/2, level)
}

// A cell of a histogram has an expected and an observed count.
type cell struct{ expected, observed float64 }

func (c cell) add(other cell) cell {
	return cell{c.expected + other.expected, c.observed + other.observed}
}

// computePearsonStatistic pools adjacent cells until each expects at least minCount, and returns
// Σ (observed − expected)² / expected.
func computePearsonStatistic(cells []cell, minCount float64) (statistic float64, degreesOfFreedom int) {
	var pools []cell
	for _, c := range cells {
		if len(pools) == 0 || pools[len(pools)-1].expected >= minCount {
			pools = append(pools, cell{})
		}
		pools[len(pools)-1] = pools[len(pools)-1].add(c)
	}
	if last := len(pools) - 1; last > 0 && pools[last].expected < minCount {
		pools = append(pools[:last-1], pools[last-1].add(pools[last]))
	}
	for _, c := range pools {
		statistic += (c.observed - c.expected) * (c.observed - c.expected) / c.expected
	}
	return statistic, len(pools) - 1
}
