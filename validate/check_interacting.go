package validate

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/validate/ensemble"
)

const (
	// interactingRunCount is the number of independent runs of interacting particles.
	interactingRunCount = 32
	// minEventCount is the count, over all runs, below which a mean is too skewed for Student's test.
	minEventCount = 200
)

// A runComparer compares the solution with independent runs of Q interacting particles of each class.
//
// Let σ be the standard deviation of a quantity over neurons. Its mean in one run has the variance A² σ² / Q, where A is
// the amplification of noise by the interaction, taken as the largest so far. Nonlinear dynamics turn that variance into
// a bias of the order of variance / scale. The scale is σ or, near a critical point, the far smaller mean of a rate.
// Where the bias could exceed the noise, the particles say nothing about the mean field.
type runComparer struct {
	size          float64 // Q
	amplification float64 // A²
	// growthFactor is a lower bound on A² that follows from the solution. It holds also if no run has the rare event from
	// which the activity grows.
	growthFactor float64
}

// An estimate is a comparison with a mean over runs.
type estimate struct {
	comparison
	standardError float64
	sigma         float64 // of one neuron, under the solution
	// A count is a mean of nonnegative terms, and may depend on few of them.
	isCount bool
	// A rate feeds back on itself, so it has a critical point.
	isRate bool
}

func newEstimate(column ensemble.Column, rowIndex int, c comparison, variance float64) estimate {
	c.quantity, c.other = column.Name, column.Mean[rowIndex]
	isRate := column.Name == "beta" || column.Name == "rate"
	return estimate{c, column.SE[rowIndex], math.Sqrt(max(0, variance)), isRate, isRate}
}

// computeCriticalValue returns the limit, in standard errors, of each of the comparisons of one check.
func computeCriticalValue(comparisonCount int) float64 {
	return computeStudentQuantile(checkLevel/float64(comparisonCount), interactingRunCount)
}

func (r *runComparer) hasTooFewEvents(x estimate) bool {
	return x.isCount && r.size*interactingRunCount*x.solution*x.solution < minEventCount*x.sigma*x.sigma
}

func (r *runComparer) updateAmplification(x estimate) {
	if !r.hasTooFewEvents(x) && x.sigma > x.tolerance {
		r.amplification = max(r.amplification, x.standardError*x.standardError*interactingRunCount*r.size/(x.sigma*x.sigma))
	}
}

// compareEstimate adds the noise and the bias to the numerical tolerance of the estimate, and adds it to the check.
// It returns that tolerance, or NaN if it skips the estimate.
func (r *runComparer) compareEstimate(a *checkAccumulator, x estimate, criticalValue float64) float64 {
	noise := criticalValue * max(x.standardError, x.sigma*math.Sqrt(r.growthFactor/(r.size*interactingRunCount)))
	curvature := 4.0 // in units of 1/σ
	if x.isRate && x.sigma > 2*x.solution {
		curvature = 2 * x.sigma / x.solution
	}
	bias := curvature * max(r.amplification, r.growthFactor) * x.sigma / r.size
	if r.hasTooFewEvents(x) || bias > noise {
		a.skipComparison()
		return math.NaN()
	}
	x.tolerance += noise + bias
	a.add(x.comparison)
	return x.tolerance
}

// checkInteracting compares the candidate's β with interacting Elephant particles.
func (v *validation) checkInteracting(x *interactingEvidence) []Check {
	a := v.newCheck(Interacting, x.reason)
	if x.growthTime <= v.Until {
		a.addNote("activity grows from a perturbation too small for particles to follow past t = %.3g", x.growthTime)
	}
	if x.result == nil {
		return a.build()
	}
	a.noteSampleSize(x.result.Settings)
	a.noteEndTime(x.times[len(x.times)-1])
	initialLoss := 0.0 // the solution lacks this mass, and the particles renormalise it
	for _, i := range v.FirstType {
		initialLoss = max(initialLoss, v.reference.getRows(0)[i].lost)
	}
	r, criticalValue, estimates := runComparer{size: float64(x.result.Settings.Size)}, computeCriticalValue(len(x.times)*v.classCount), make([]estimate, v.classCount)
	for n, t := range x.times {
		r.growthFactor = x.growthFactors[n]
		for class, i := range v.FirstType {
			beta, _ := v.candidate.evaluateBeta(i, t)
			c := comparison{t: t, typeIndex: i, solution: beta, tolerance: v.computeErrorBound(betaColumn, i, beta, v.candidate.tol+10*initialLoss)}
			estimates[class] = newEstimate(x.result.Column("beta"), (n+1)*v.classCount+class, c, beta*(x.intensityBounds[n][class]-beta))
			r.updateAmplification(estimates[class])
		}
		for _, estimate := range estimates {
			r.compareEstimate(a, estimate, criticalValue)
		}
	}
	return a.build()
}

// checkSpiking compares rates, moments and histograms with integrate-and-fire neurons that are coupled all to all.
func (v *vlasovValidation) checkSpiking(s *spikingEvidence) []Check {
	rates, means, density := v.newCheck(ParticleRates, s.reason), v.newCheck(ParticleMeans, s.reason), v.newCheck(ParticleDensity, s.reason)
	if s.result == nil {
		return slices.Concat(rates.build(), means.build(), density.build())
	}
	settings := s.result.Settings
	for _, a := range []*checkAccumulator{rates, means, density} {
		a.noteSampleSize(settings)
		a.noteEndTime(settings.Until)
	}
	r, criticalValue := runComparer{size: float64(settings.Size), growthFactor: 1}, computeCriticalValue(2*len(s.checkpoints)*v.classCount)
	for n, point := range s.checkpoints {
		estimates := make([][4]estimate, v.classCount)
		for class := range estimates {
			estimates[class] = v.listEstimates(s, n, class)
			r.updateAmplification(estimates[class][0])
			r.updateAmplification(estimates[class][2])
		}
		for class := range estimates {
			for k, a := range [...]*checkAccumulator{rates, rates, means, means} {
				r.compareEstimate(a, estimates[class][k], criticalValue)
			}
		}
		if k := slices.Index(settings.DensityAt, point.T); k >= 0 {
			s.compareHistograms(density, v.validation, &r, point, k)
		}
	}
	return slices.Concat(rates.build(), means.build(), density.build())
}

// listEstimates returns the estimates of beta, rate, mean_x and var_x for a class at checkpoint n.
func (v *vlasovValidation) listEstimates(s *spikingEvidence, n, class int) [4]estimate {
	point := s.checkpoints[n]
	x, from, firings := point.integrals[class], v.Start, v.laws.reported[point.firstSummary+class].values[firingsColumn]
	if n > 0 {
		from, firings = s.checkpoints[n-1].T, firings-v.laws.reported[s.checkpoints[n-1].firstSummary+class].values[firingsColumn]
	}
	estimateColumn := func(name string, solution, variance float64) estimate {
		c := comparison{t: point.T, typeIndex: v.FirstType[class], solution: solution, tolerance: 10 * v.defaultTol * max(1, math.Abs(solution))}
		return newEstimate(s.result.Column(name), (n+1)*v.classCount+class, c, variance)
	}
	window := point.T - from
	return [...]estimate{
		estimateColumn("beta", x.nu, x.nuSquared-x.nu*x.nu),
		estimateColumn("rate", firings/window, firings/(window*window)), // as for a Poisson count
		estimateColumn("mean_x", x.mean, x.variance),
		estimateColumn("var_x", x.variance, x.fourthMoment-x.variance*x.variance),
	}
}

// compareHistograms compares the fraction of each class's neurons in each bin of a snapshot.
func (s *spikingEvidence) compareHistograms(a *checkAccumulator, v *validation, r *runComparer, point densityCheckpoint, snapshotIndex int) {
	sample, criticalValue := s.result.Snapshots[snapshotIndex], computeCriticalValue(binCount*len(s.result.Snapshots)*v.classCount)
	for class, histogram := range sample.Histograms {
		for k, density := range histogram.Density {
			left, right := sample.Edges[k], sample.Edges[k+1]
			mass, width := point.Densities[class].Mass(left, right), right-left
			c := comparison{
				quantity: "fraction in a bin", t: point.T, typeIndex: v.FirstType[class],
				solution: mass, other: density * width, tolerance: 100 * v.defaultTol, isUnplotted: true,
			}
			tolerance := r.compareEstimate(a, estimate{c, histogram.SE[k] * width, math.Sqrt(max(0, mass*(1-mass))), true, false}, criticalValue)
			if snapshotIndex == len(s.result.Snapshots)-1 && c.typeIndex == a.plottedType {
				a.addPoint("x", (left+right)/2, mass/width, density, tolerance/width)
			}
		}
	}
}
