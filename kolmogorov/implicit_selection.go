package kolmogorov

import (
	"cmp"
	"math"
)

const (
	// maxImplicitClasses bounds the size of the dense system that couples the classes in each stage.
	maxImplicitClasses = 1000
	// maxInitialLevels bounds (range of s × levels of v) at the start; the implicit method stores all of them in each panel.
	maxInitialLevels = 20_000
	// implicitWorkFactor calibrates the estimates of the work, on the adaptation example and its stiff variants.
	implicitWorkFactor = 270
	// marginalWorkFactor does the same for a [marginalSpace].
	marginalWorkFactor = 150
	// maxImplicitStiffness bounds (fastest rate × duration), which only sets the first step. The rounding errors grow with
	// the number of firings, so (largest φ × duration) keeps the limit maxStiffness.
	maxImplicitStiffness = 1e15
)

// A methodChoice lets tests override the selection of the method.
type methodChoice int

const (
	cheaperMethod methodChoice = iota
	explicitMethod
	implicitMethod
)

// supportsImplicitMethod reports whether package panel can solve the model and give what the settings ask for.
func (s *Settings) supportsImplicitMethod(m Model) bool {
	maxPhi := m.MaxPhi()
	m.PhiFunctions = nil // each class of that method has its own list
	return m.IsBaseModel() && len(s.LawsAt) == 0 && s.NetworkInput == nil && maxPhi > 0 && !math.IsInf(maxPhi, 1)
}

// checkRates rejects a model that no method can solve up to the end.
// Without a constant input β may die out, which only the explicit method follows.
func (s *Settings) checkRates(m Model) error {
	duration, isDriven := s.Until-s.Start, false
	for i := range m.TypeCount() {
		isDriven = isDriven || m.Type(i).Eta > 0
	}
	if isDriven && s.supportsImplicitMethod(m) {
		return cmp.Or(checkStepCount("phi", m.MaxPhi(), duration, maxStiffness), checkStiffness(m, duration, maxImplicitStiffness))
	}
	return checkStiffness(m, duration, maxStiffness)
}

// boundRates returns bounds on the long-run firing rate of any neuron, and on its input rate.
// A neuron fires no faster than one that has the largest φ on every level above 0.
func (c *classes) boundRates() (firingRate, input float64) {
	peak, maxPhi := newExternalInput(c, nil).peak, c.model.MaxPhi()
	firingRate = maxPhi
	for range 8 { // each iterate is a bound
		next := 0.0
		input = 0
		for class, parameters := range c.parameters {
			a := peak[class] + c.Network.Strength(class)*firingRate
			next, input = max(next, maxPhi*a/(a+parameters.Gamma+maxPhi)), max(input, a)
		}
		firingRate = next
	}
	return firingRate, input
}

// selectMethod selects the implicit method where it applies, and is either the faster or the only feasible one.
func (s *solver) selectMethod() error {
	explicitErr := checkStiffness(s.model, s.Until-s.Start, maxStiffness)
	if !s.supportsImplicitMethod(s.model) || s.classCount() > maxImplicitClasses || s.method == explicitMethod {
		return explicitErr
	}
	initialSpread := 0.0 // the explicit method stores only the neighbourhood of each atom, the implicit one all s from 0
	for class, parameters := range s.parameters {
		for x := range s.initial[class].All() {
			magnitude := math.Abs(float64(x.S))
			if (magnitude+8)*(float64(parameters.Alpha.Threshold(max(x.S, 0)+8))+2) > maxInitialLevels {
				return explicitErr
			}
			initialSpread = max(initialSpread, magnitude)
		}
	}
	s.solution.isImplicit = explicitErr != nil || s.method == implicitMethod || s.isImplicitMethodFaster(initialSpread)
	return nil
}

// isImplicitMethodFaster compares estimates of the work, for initial laws within |s| <= initialSpread.
//
// Both methods store about the same range of s. For each s the explicit one has a column for every other k that the law
// covers, and takes steps in proportion to the fastest rate. The implicit one has 8 nodes for each doubling of k,
// and takes steps in proportion to log t and to the number of changes of the stimuli.
func (s *solver) isImplicitMethodFaster(initialSpread float64) bool {
	duration, maxLeak, hasMemory := s.Until-s.Start, 0.0, false
	for _, parameters := range s.parameters {
		maxLeak, hasMemory = max(maxLeak, parameters.Gamma), hasMemory || parameters.Alpha.Float() > 0
	}
	firingRate, input := s.boundRates()
	firingCount, fastest := firingRate*duration, input+maxLeak+s.model.MaxPhi()
	spread := 10 + 4*math.Sqrt(firingCount) // of s and of k
	explicitWork := fastest * duration * spread
	if !hasMemory { // the explicit method then needs no states for s and k
		explicitWork *= marginalWorkFactor / (spread * spread)
	}
	workPerStep := implicitWorkFactor * math.Log2(64+firingCount) * (1 + initialSpread/spread) * max(1, math.Pow(DefaultTol/s.Tol, 0.2))
	stepCount := 25 * math.Log2(2+fastest*duration)
	for _, stimulus := range s.Stimuli {
		for t := s.Start; t < s.Until && stepCount*workPerStep < explicitWork; {
			piece := stimulus.Shape.Piece(t)
			length := min(piece.End, s.Until) - t
			stepCount += 1 + 15*math.Log2(1+fastest*length) + 60*length/piece.Period()
			t = piece.End
		}
	}
	return stepCount*workPerStep < explicitWork
}
