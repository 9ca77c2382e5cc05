package kolmogorov

import "gonum.org/v1/gonum/floats"

// Fractions of the tolerance for the mass that truncation loses. The first three add up to less than 1.
const (
	initialFluxFraction = 0.05 // may cross the boundary at once
	fluxFraction        = 0.45 // may cross it evenly over the run
	dropFraction        = 0.4  // may be dropped from the ends of rows
	reindexFraction     = 0.3  // a new index is due when the boundary flux would reach this over the run
)

const (
	stepsPerIndex    = 6  // the target lifetime of an index
	maxFirings       = 64 // bounds its margin, and is far more than one step can cross
	minIndexLifetime = 12 // in steps, of an index without boundary flux; it grows with the steps of the pass
)

// A truncation decides when the state space needs a new index, and how far that must extend ahead of the mass.
type truncation struct {
	system          *system
	start, duration float64 // of the run
	disableLumping  bool

	lookahead    float64 // the time that a margin should last at the mean rates
	extraFirings int     // firings to add to every margin

	accumulatedLoss float64 // the integral of rate
	rate            float64 // the largest weighted boundary flux at the end of the last step
	stepCount       int     // since the last index
	elapsed         float64

	// By class.
	flux, loss  []float64 // the boundary flux, and the mass that has been truncated
	sensitivity []float64 // a bound on the β that one unit of that mass would contribute by now
	weights     []float64
}

func newTruncation(s *system) truncation {
	tr := truncation{system: s, start: s.solver.Start, duration: s.solver.Until - s.solver.Start, extraFirings: 2}
	allocateByClass(s.classCount(), &tr.flux, &tr.loss, &tr.sensitivity, &tr.weights)
	return tr
}

// advanceSensitivity takes the sensitivity B over a step of size h that ends in the state y. Truncated mass may be at
// its threshold, so B′ = a (φ_max − B) − (γ + φ_min) B. It returns the weights B/10β, by which a later pass
// must truncate less before this time.
func (tr *truncation) advanceSensitivity(h float64, y []float64) (weights []float64) {
	s := tr.system
	for class, value := range s.column(y, beta) {
		input := max(s.input[class], 0)
		decay := h * (input + s.parameters[class].Gamma + s.rates.minPositive)
		b := (tr.sensitivity[class]*max(1-decay/2, 0) + h*input*s.rates.max) / max(1+decay/2, decay)
		tr.sensitivity[class], tr.weights[class] = b, b/(10*max(value, minRelativeBeta*b, minErrorScale))
	}
	return tr.weights
}

// computeDropBudget returns the mass of a class that the next index may drop.
func (tr *truncation) computeDropBudget(class int, elapsed float64) float64 {
	return dropFraction * tr.system.tol * (elapsed / tr.duration) / tr.computeWeight(class)
}

// computeWeight returns the factor by which truncated mass of a class counts more than its probability. That mass may
// be all that is excitable, and then fires at up to the input rate, which must stay small relative to β.
func (tr *truncation) computeWeight(class int) float64 {
	s := tr.system
	weight := max(1, s.boundInputRate(class)/(10*s.computeTruncationScale(class)))
	if s.isRefinement() {
		return max(weight, s.reference.getWeights()[class])
	}
	return weight
}

// checkLoss reports whether the boundary flux of a step of size h, which ended at t,
// is small enough to accept the step, and whether a new index is due.
func (tr *truncation) checkLoss(t, h float64) (accepted, isReindexDue bool) {
	tr.system.space.measureBoundaryFlux(tr.flux)
	rate := 0.0
	for class, flux := range tr.flux {
		rate = max(rate, flux*tr.computeWeight(class))
	}
	if tr.accumulatedLoss+rate*h > tr.system.tol*(initialFluxFraction+fluxFraction*(t-tr.start)/tr.duration) {
		tr.lookahead, tr.extraFirings = 1.5*max(tr.lookahead, h), tr.extraFirings+1
		return false, true
	}
	growth := 1.0
	if tr.stepCount > 0 && tr.rate > 0 {
		growth = min(max(rate/tr.rate, 1), 100)
	}
	tr.accumulatedLoss, tr.rate, tr.stepCount, tr.elapsed = tr.accumulatedLoss+rate*h, rate, tr.stepCount+1, tr.elapsed+h
	floats.AddScaled(tr.loss, h, tr.flux)
	if rate*growth <= reindexFraction*tr.system.tol/tr.duration {
		// Levels that the mass has left cause no flux, but with an extension their rates may limit the step size.
		return true, tr.system.isExtended && tr.stepCount > minIndexLifetime+tr.system.stepper.Stats.Accepted/4
	}
	if tr.stepCount < stepsPerIndex {
		tr.lookahead = 1.3 * max(tr.lookahead, h)
	} else if tr.extraFirings = max(tr.extraFirings-1, 0); tr.stepCount > 2*stepsPerIndex {
		tr.lookahead /= 1.3
	}
	return true, true
}
