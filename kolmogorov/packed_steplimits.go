package kolmogorov

import (
	"math"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

func (s *packedSpace) setStepLimits(segmentTime, h float64, allowsLowStorage bool) {
	stepper := s.stepper
	if stepper.SpectralDiscRadius = s.computeDiscRadius(); h == 0 {
		clear(s.smoothness.inputCounts)
	}
	if h == 0 || s.norm.controlsLaws {
		return
	}
	limit, hasManyFirings := s.smoothness.computeLowStorageLimit(s, segmentTime, h)
	switch isSmooth := limit*stepper.SpectralDiscRadius > 2; { // the low-storage method is faster only with long steps
	case isSmooth && allowsLowStorage:
		stepper.StateControl, stepper.MaxStep = integrate.OutputOnlyControl, min(stepper.MaxStep, limit)
	case isSmooth || !hasManyFirings:
		stepper.StateControl = integrate.RelaxedControl
	}
}

// smoothness decides where the low-storage method may run. That method has an error estimate only for the observables,
// so it requires a law without a sharp front, in v or in s, that has yet to reach another firing rate.
type smoothness struct {
	inputCounts  []float64 // by class, ∫a since the segment began
	firingCounts []float64 // ∫β
}

func newSmoothness(classCount int) (m smoothness) {
	allocateByClass(classCount, &m.inputCounts, &m.firingCounts)
	return m
}

// computeLowStorageLimit records a step of size h that ended at segmentTime, and returns the longest low-storage step;
// 0 if there is none. It also reports whether some class has fired often enough for its law to have moved along s.
//
// After n inputs a front in v is √n levels wide. It is harmless once it spans the rows, or the leak has removed it.
//
// Mass that drifts along s at speed u accumulates an error of 0.055 u⁵h⁴ per unit time in its fifth cumulant.
// After n firings it is at least about √(n/3) wide, and β receives that error over the fifth power of the width.
func (m *smoothness) computeLowStorageLimit(s *packedSpace, segmentTime, h float64) (limit float64, hasManyFirings bool) {
	isSmooth, driftError := true, 0.0
	for _, batch := range s.batches {
		for _, class := range batch.classes {
			m.inputCounts[class] += h * s.input[class]
			m.firingCounts[class] += h * s.norm.after[class]
			inputCount, leak := m.inputCounts[class], s.parameters[class].Gamma
			spansRows := batch.depth <= deepRowLevelCount || 9*inputCount > float64(batch.depth*batch.depth)
			hasLeaked := leak*segmentTime > 8 && leak*inputCount >= 8*s.input[class]
			hasManyFirings = hasManyFirings || m.firingCounts[class] > 4
			variance := 1 + m.firingCounts[class]/3
			isSmooth, driftError = isSmooth && (spansRows || hasLeaked), max(driftError, 2e-3*batch.drift/(variance*math.Sqrt(variance)))
		}
	}
	return indicator(isSmooth) * math.Sqrt(math.Sqrt(s.norm.tol/max(driftError, minErrorScale))), hasManyFirings
}

// measureDrift returns E[|u|⁵] for the speed u = (2p − 1) (s/k) · rate along s, over the mass of a batch's laws x that
// can meet another threshold. rate gives the mean firing rate under a threshold.
func (b *classBatch) measureDrift(x []float64, rate func(threshold int) float64, unit float64) float64 {
	if b.firing.Threshold(math.MaxInt32) == b.firing.Threshold(0) {
		return 0
	}
	var bias, returnBias, sum float64
	for _, laneBias := range b.bias {
		bias, returnBias = max(bias, math.Abs(laneBias)), max(returnBias, -laneBias)
	}
	stride := 2.0 // of k, between consecutive entries of a firing array
	if b.index.IsShared() {
		stride /= kernel.Width
	}
	for i := range b.index.Rows {
		r, rowBias := &b.index.Rows[i], bias
		if r.S <= 0 {
			rowBias = returnBias
		}
		if rowBias == 0 {
			continue
		}
		var firing, moment float64
		for j, f := range x[r.FiringOffset : r.FiringOffset+r.VectorCount*kernel.Width] {
			firing, moment = firing+math.Abs(f), moment+float64(j)*math.Abs(f)
		}
		if firing > 0 {
			perFiring := rowBias * min(1, math.Abs(float64(r.S))/max(float64(r.K)+stride*moment/firing, 1))
			speed := perFiring * rate(r.Threshold)
			sum += unit * firing * perFiring * (speed * speed) * (speed * speed)
		}
	}
	return sum
}

// computeDiscRadius returns the [integrate.Stepper.SpectralDiscRadius] for the input rates of the last stage. A column of two levels
// has its eigenvalues within the circle on [−(a + γ + φ), 0]; a chain of levels extends to −(2a + γ), and to
// −(2a + γ + φ) where its levels fire. Near the edge of stability a long chain amplifies rounding errors from level to
// level, which would exceed a small β at its top; the radius is then doubled.
func (s *packedSpace) computeDiscRadius() float64 {
	diameter := 0.0
	for _, p := range s.batches {
		for _, class := range p.classes {
			input, otherRate := s.input[class], s.phi.max
			if p.hasSparseRows {
				otherRate += input
			} else if p.depth > 1 {
				otherRate = max(otherRate, input)
			}
			extent := input + s.parameters[class].Gamma + otherRate
			if p.depth > 8 && s.norm.after[class] < 1e-12 {
				extent *= 2
			}
			diameter = max(diameter, extent)
		}
	}
	return diameter / 2
}

// The local tolerances for sums of |e| over a law.
const (
	lawTolerance = 3 // over all states, and weighted by the firing rate relative to the error scale
	// Most of that error only moves mass along k, which changes no row. Unless laws are requested,
	// it merely guards against a signed error that passes through 0, and its tolerance is larger by this factor.
	guardFactor = 4
	// An error on the lower levels of a deep row reaches β only after further inputs.
	deepRowTolerance, deepRowLevelCount = 0.5, 3
)

func (s *packedSpace) measureLawError(e, from []float64) float64 {
	s.argument = e
	s.runTasks(len(s.tasks), s.errorTaskFunc)
	var lawError, deepRowError float64
	for _, batch := range s.batches {
		for lane, class := range batch.classes {
			var firing, shallow, deep float64
			for i := range batch.chunks {
				c := &batch.chunks[i]
				firing += batch.selectLane(&c.firingError, lane)
				shallow += batch.selectLane(&c.shallowError, lane)
				deep += batch.selectLane(&c.deepError, lane)
			}
			relativeFiring := s.phi.unit * firing / s.computeBetaScale(class, from[class], embeddedTolerance.scaleFactor)
			lawError, deepRowError = max(lawError, firing+shallow+deep, relativeFiring), max(deepRowError, deep)
		}
	}
	if s.norm.controlsLaws {
		return lawError / lawTolerance
	}
	return max(lawError/(lawTolerance*guardFactor), deepRowError/deepRowTolerance)
}

func (s *packedSpace) measureErrorTask(_, task int) {
	for _, c := range s.tasks[task] {
		e := c.batch.slice(s.argument)
		kernel.AbsSum(&c.firingError, e[c.Start:c.LevelsStart])
		kernel.AbsSum(&c.shallowError, e[c.LevelsStart:c.deepStart])
		kernel.AbsSum(&c.deepError, e[c.deepStart:c.End])
	}
}
