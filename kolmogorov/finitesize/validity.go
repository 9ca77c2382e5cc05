package finitesize

import "math"

// The constants of the validity test, calibrated against simulations of random models.
const (
	maxRelativeCorrection = 0.3  // bounds |x_c1|/(M x), at all times so far
	minResolvedValue      = 1e-6 // below this β/max φ or count, x_c1 has only absolute accuracy
	minInfluentialBeta    = 0.05 // of the largest β of any type
	// Activity is self-sustained once a neuron has fired minSustainedFirings times while ln β fell by less than
	// maxSustainedDecay per firing. It can then become extinct unless β² is minSignalToNoise times its variance, or the external
	// input of the whole population is minRestartRatio times the β of one neuron.
	minSustainedFirings = 0.5
	maxSustainedDecay   = 0.2
	minSignalToNoise    = 80
	minRestartRatio     = 2
)

// An Expansion gives the mean and the variance of a population average to first order in 1/M.
type Expansion struct {
	Limit       float64 // the mean field, to the tolerance of the correction
	Coefficient float64 // the mean is Limit + Coefficient/M
	Variance    float64 // the variance between runs is Variance/M
	Validity
}

// A Validity is the range of M in which an [Expansion] holds.
type Validity struct {
	MinSize float64
	Cause   Cause // of the failure below MinSize
}

// A Cause is a reason why the expansion fails.
type Cause int

// The causes.
const (
	LargeCorrection Cause = iota // as in growth from few active neurons, at criticality and in a decaying tail
	Extinction                   // whose probability is exponentially small in M, so no order in 1/M shows it
)

func (c Cause) String() string {
	if c == Extinction {
		return "the self-sustained activity can become extinct, which no order in 1/M describes"
	}
	return "the 1/M term has exceeded 30% of the mean field"
}

// Predict returns the mean and the standard deviation between runs for size neurons of each type,
// or NaN for both where the expansion is not valid.
func (e Expansion) Predict(size int) (mean, standardDeviation float64) {
	if float64(size) < e.MinSize || size < 1 {
		return math.NaN(), math.NaN()
	}
	return max(e.Limit+e.Coefficient/float64(size), 0), math.Sqrt(max(e.Variance, 0) / float64(size))
}

func (e *Expansion) addScaled(weight float64, other Expansion) {
	e.Limit, e.Coefficient, e.Variance = e.Limit+weight*other.Limit, e.Coefficient+weight*other.Coefficient, e.Variance+weight*other.Variance
}

func (v *Validity) require(size float64, cause Cause) {
	if size > v.MinSize {
		*v = Validity{size, cause}
	}
}

// A history accumulates the tests of one type, or of the network, over time: a failure persists.
type history struct {
	beta, firings                  Validity
	previousBeta, sustainedFirings float64
}

// merge adds the requirements of another history.
func (x *history) merge(other history) {
	x.beta.require(other.beta.MinSize, other.beta.Cause)
	x.firings.require(other.firings.MinSize, other.firings.Cause)
}

// updateValidity applies the tests after a step of size h from s.t. The failure of a type applies to the whole
// network if that type is among the most active at the time.
func (s *solver) updateValidity(h float64) {
	betas, mean := s.measureBeta()
	if s.copyCount > 1 { // the activity is extinct only if it does in all types
		betas[0].Variance = mean.Variance
	}
	maxBeta := s.findMaxBeta()
	for i, beta := range betas {
		p, external := s.populations[i], s.computeExternalInput(i, h)
		var current history
		if count := getCounter(p.law); count > minResolvedValue {
			current.firings.require(math.Abs(getCounter(p.correction))/count/maxRelativeCorrection, LargeCorrection)
		}
		if beta.Limit > minResolvedValue*p.maxPhi {
			current.beta.require(math.Abs(beta.Coefficient)/beta.Limit/maxRelativeCorrection, LargeCorrection)
			current.merge(s.testExtinction(&p.history, beta, external, h))
		}
		p.history.merge(current)
		if p.history.previousBeta = beta.Limit; beta.Limit >= minInfluentialBeta*maxBeta {
			s.history.merge(current)
		}
	}
}

// testExtinction returns what self-sustained activity requires after a step of size h, if a type has such activity.
func (s *solver) testExtinction(x *history, beta Expansion, externalInput, h float64) (required history) {
	if beta.Limit < x.previousBeta*math.Exp(-maxSustainedDecay*beta.Limit*h) {
		return required
	}
	wasSustained := x.sustainedFirings > minSustainedFirings
	if x.sustainedFirings += h * beta.Limit; x.sustainedFirings <= minSustainedFirings {
		return required
	}
	size := min(minSignalToNoise*beta.Variance/(beta.Limit*beta.Limit), minRestartRatio*beta.Limit/(externalInput*float64(s.copyCount)))
	for n := s.countSeries(); !wasSustained && n < len(s.Rows); n++ { // extinction is possible before that too
		s.Rows[n].Beta.require(size, Extinction)
		s.Rows[n].Firings.require(size, Extinction)
	}
	return history{beta: Validity{size, Extinction}, firings: Validity{size, Extinction}}
}
