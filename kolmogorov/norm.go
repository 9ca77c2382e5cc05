package kolmogorov

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/integrate"
)

// A localTolerance is the error allowed in one step, in units of the pass's tolerance.
// The values make the first pass meet Tol unless errors are amplified; the global estimate decides whether it did.
type localTolerance struct {
	beta        float64 // times the smaller of max(1, β) and scaleFactor · the error scale
	scaleFactor float64
	means       float64 // times max(1, value)
}

var (
	embeddedTolerance = localTolerance{beta: 0.15, scaleFactor: 10, means: 3}
	outputTolerance   = localTolerance{beta: 0.3, scaleFactor: 4, means: 12}
)

const (
	// minErrorScale is the smallest error scale, and onsetFraction the same as a fraction of the external input.
	minErrorScale, onsetFraction = 1e-200, 1e-12
	// minRelativeBeta is the smallest β that truncation must preserve, as a fraction of the input rate or of 1.
	minRelativeBeta = 1e-105
	// postPeakToleranceFactor is how much the relative error of β may grow once β has fallen from an earlier peak.
	postPeakToleranceFactor = 30
)

// A norm holds the scales against which the error of a step is measured.
type norm struct {
	tol          float64
	controlsLaws bool // whole laws must be accurate
	isCurrent    bool // errorScale belongs to the last stage

	// By class, for the last trial step.
	errorScale    []float64 // A_i
	before, after []float64 // β_i at its two ends
	localError    []float64 // the [integrate.OutputEstimate] of β_i

	peak            []float64 // the largest β_i so far
	maxSourceFactor []float64 // the largest min(1, w_ij)/2
	order           []int     // of the classes in propagateErrorScales
}

func (s *system) newNorm(tol float64) norm {
	n := norm{tol: max(tol, roundingTol)}
	allocateByClass(s.classCount(), &n.errorScale, &n.before, &n.after, &n.localError, &n.peak, &n.maxSourceFactor)
	for class := range s.classCount() {
		n.order = append(n.order, class)
		if _, weights := s.excitation.Inputs(class); len(weights) > 0 && s.external.prescribed == nil {
			n.maxSourceFactor[class] = min(slices.Max(weights), 1) / 2
		}
	}
	return n
}

// MeasureError implements [integrate.System]. The error of β is relative to the error scale of its class: an absolute
// tolerance would lose a small perturbation that grows, the leading edge of a front and a decaying tail.
func (s *system) MeasureError(kind integrate.EstimateKind, e, from, to []float64) float64 {
	if !s.norm.isCurrent {
		s.updateErrorScales(from, to)
	}
	if kind == integrate.EmbeddedEstimate {
		return max(s.measureObservableError(e, from, embeddedTolerance), s.space.measureLawError(e, from)) / s.norm.tol
	}
	for class, value := range s.column(e, beta) {
		s.norm.localError[class] = math.Abs(value)
	}
	maxError := s.measureObservableError(e, from, outputTolerance)
	if kind == integrate.TaylorEstimate {
		maxError = max(maxError, s.space.measureLawError(e, from))
	}
	return maxError / s.norm.tol
}

// computeBetaScale returns the value to which the error of β is relative.
func (s *system) computeBetaScale(class int, beta, scaleFactor float64) float64 {
	scale := s.norm.errorScale[class]
	if beta == 0 && s.norm.after[class] == 0 { // only the estimate, which reaches one jump further than the step, sees an onset
		scale = max(scale, onsetFraction)
	}
	if s.rates.isMonotone { // a later growth was then started more strongly by the peak
		scale = max(scale, min(s.norm.peak[class], postPeakToleranceFactor*beta))
	}
	return min(scaleFactor*scale, max(1, beta))
}

func (s *system) measureObservableError(e, from []float64, tolerance localTolerance) float64 {
	var betaError, meanError float64
	for class, value := range s.column(e, beta) {
		betaError = max(betaError, math.Abs(value)/s.computeBetaScale(class, from[class], tolerance.scaleFactor))
	}
	for i := int(meanV) * s.paddedClassCount; i < int(meanK+1)*s.paddedClassCount; i++ {
		meanError = max(meanError, math.Abs(e[i])/max(1, math.Abs(from[i])))
	}
	return max(betaError/tolerance.beta, meanError/tolerance.means)
}
