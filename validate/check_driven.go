package validate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace"
)

// A pooled cell expects at least minExpectedCount particles, so that the χ² law holds far into its tail.
// There are at most about maxCellCount cells, so that an error in one of them is still significant.
const minExpectedCount, maxCellCount = 50, 500

// A projection keeps the coordinates of the state that are 1 in it, and sets the others to 0.
type projection struct {
	name    string
	v, s, k int
}

// checkDriven compares the laws with independent particles: the means of the observables, and histograms.
func (v *validation) checkDriven(d *drivenEvidence) (checks []Check) {
	for _, c := range []struct {
		name        string
		observables []int
		projections []projection
	}{
		{ParticleRates, []int{ofLambda}, nil},
		{ParticleMeans, []int{ofV, ofS, ofK}, nil},
		{ParticleMixed, []int{ofVLambda, ofLambdaSOverK}, nil},
		{ParticleDensity, nil, []projection{{"(v, s, k)", 1, 1, 1}}},
		{ParticleMarginals, nil, []projection{{"v", 1, 0, 0}, {"s", 0, 1, 0}, {"k", 0, 0, 1}}},
	} {
		a := v.newCheck(c.name, d.reason)
		if d.reason == "" {
			sampleSize := a.noteSampleSize(d.result.Settings)
			v.compareMeans(a, d, c.observables, sampleSize)
			v.compareLaws(a, d, c.projections, sampleSize)
			if t := d.checkpoints[len(d.checkpoints)-1].t; !v.isExtinctAt(t) {
				a.noteEndTime(t)
			}
		}
		checks = append(checks, a.build()...)
	}
	return checks
}

// compareMeans compares the mean of each observable at each checkpoint, for each class and over all.
func (v *validation) compareMeans(a *checkAccumulator, d *drivenEvidence, observables []int, sampleSize float64) {
	classCount, level := float64(v.classCount), checkLevel/float64(len(observables)*len(d.checkpoints))
	if v.classCount > 1 {
		level /= 2 // half is for the mean over classes
	}
	for _, o := range observables {
		compare := func(t float64, typeIndex int, law distribution, sampleMean, level float64) {
			tolerance := law.computeBound(sampleSize, level) + 100*v.defaultTol*max(1, law.absMean)
			isWeak := tolerance > law.absMean/2 && law.absMean > 0
			a.add(comparison{quantity: observableColumns[o], t: t, typeIndex: typeIndex, solution: law.mean, other: sampleMean, tolerance: tolerance, isWeak: isWeak})
		}
		sampleMeans := d.result.Column(observableColumns[o]).Mean
		for n, c := range d.checkpoints {
			pooled, pooledMean := distribution{}, 0.0
			for class, distributions := range c.distributions {
				law, sampleMean := distributions[o], sampleMeans[(n+1)*v.classCount+class]
				compare(c.t, v.FirstType[class], law, sampleMean, level/classCount)
				pooled, pooledMean = pooled.addToMean(law, classCount), pooledMean+sampleMean/classCount
			}
			if v.classCount > 1 {
				compare(c.t, meanfield.AllTypes, pooled, pooledMean, level)
			}
		}
	}
}

// compareLaws applies Pearson's test to each projection, for each class and for all together.
// The counts of independent particles are multinomial, and those of all classes together vary no more than that.
func (v *validation) compareLaws(a *checkAccumulator, d *drivenEvidence, projections []projection, sampleSize float64) {
	checkpoints := slices.DeleteFunc(slices.Clone(d.checkpoints), func(c checkpoint) bool { return c.laws == nil })
	level := checkLevel / float64(2*len(checkpoints)*len(projections))
	for _, p := range projections {
		for n, c := range checkpoints {
			pooled := histogram{}
			for class, law := range c.laws {
				h := newHistogram(p, law, d.result.Snapshots[n].Laws[class], sampleSize)
				h.compareCounts(a, comparison{quantity: "χ² of " + p.name, t: c.t, typeIndex: v.FirstType[class]}, sampleSize, level/float64(v.classCount))
				for x, counts := range h {
					pooled[x] = pooled[x].add(counts)
				}
				if v.FirstType[class] == a.plottedType && n == len(checkpoints)-1 {
					h.addPlot(a, p.name, sampleSize)
				}
			}
			if v.classCount > 1 {
				pooled.compareCounts(a, comparison{quantity: "χ² of " + p.name, t: c.t, typeIndex: meanfield.AllTypes}, sampleSize*float64(v.classCount), level)
			}
		}
		if len(checkpoints) == 0 {
			a.inconclusiveReason = reasonBudgetExceeded
		}
	}
}

// A histogram holds the expected and observed counts of a projection of the state.
type histogram map[statespace.State]cell

// newHistogram returns the counts that a law predicts and those of a sample. It skips states that no sample could hold.
func newHistogram(p projection, law, sample statespace.Law, sampleSize float64) histogram {
	const negligibleCount = 1e-6
	h, scale := histogram{}, sampleSize/law.Mass()
	add := func(x statespace.State, c cell) {
		x = statespace.State{V: p.v * x.V, S: p.s * x.S, K: p.k * x.K}
		h[x] = h[x].add(c)
	}
	for x, probability := range law.All() {
		if probability*scale > negligibleCount {
			add(x, cell{expected: probability * scale})
		}
	}
	for x, frequency := range sample.All() {
		add(x, cell{observed: math.Round(frequency * sampleSize)})
	}
	return h
}

// sortStates orders the states by v, then s, then k, so that a pooled cell holds states of similar firing rates.
func (h histogram) sortStates() []statespace.State {
	return slices.SortedFunc(maps.Keys(h), func(a, b statespace.State) int {
		return cmp.Or(cmp.Compare(a.V, b.V), cmp.Compare(a.S, b.S), cmp.Compare(a.K, b.K))
	})
}

func (h histogram) compareCounts(a *checkAccumulator, c comparison, sampleSize, level float64) {
	var cells []cell
	for _, x := range h.sortStates() {
		cells = append(cells, h[x])
	}
	statistic, degreesOfFreedom := computePearsonStatistic(cells, max(minExpectedCount, sampleSize/maxCellCount))
	if degreesOfFreedom < 1 {
		a.skipComparison()
		return
	}
	c.other, c.tolerance, c.isUnplotted = statistic, computeChiSquaredQuantile(level, degreesOfFreedom), true
	a.add(c)
}

// addPlot adds a series of probabilities with a band of three standard errors: a marginal against its coordinate, or the
// most probable states of the joint law against their rank.
func (h histogram) addPlot(a *checkAccumulator, name string, sampleSize float64) {
	const maxStateCount = 100
	states, isJoint := h.sortStates(), a.Name == ParticleDensity
	if isJoint {
		slices.SortStableFunc(states, func(x, y statespace.State) int { return cmp.Compare(h[y].expected, h[x].expected) })
		states = states[:min(len(states), maxStateCount)]
	}
	for rank, x := range states {
		abscissa := x.V + x.S + x.K // all but one are 0
		if isJoint {
			abscissa = rank + 1
		}
		if c := h[x]; c.expected >= 0.5 {
			a.addPoint(name, float64(abscissa), c.expected/sampleSize, c.observed/sampleSize, 3*math.Sqrt(c.expected)/sampleSize)
		}
	}
}
