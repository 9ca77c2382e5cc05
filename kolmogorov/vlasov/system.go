package vlasov

import (
	"math"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// A system is the equation of one group of types on its current mesh, within a pass.
//
// Each step freezes a type's input at its starting value I₀. The stiff part (A + I₀ C) u + e_reset β is then linear,
// and one factorisation serves all stages; the types interact only through the rest, (I − I₀) C u.
//
// A block of the state holds a few types, one in each lane: their masses, then their firings.
type system struct {
	*refinementPass
	*typeGroup
	discretization
	tolerances passTolerances
	blocks     []*block
	tails      []tailWeights // in the order of the types

	trialDiscretization discretization // a candidate for coarsening
	transfer            mesh.Transfer

	kinks                                      []float64 // of the model, as far as they have been found
	minFarFieldSpeed                           float64   // +Inf while the whole law must be resolved
	meanResolutionError                        float64
	stateBytes                                 int64
	nextCoarseningStep, coarseningBackoffSteps int // in steps
}

type block struct {
	typeBatch
	system       *system
	index        int                    // in the stepper
	input        kernel.Vector          // I₀
	lu           []kernel.ElementMatrix // the factors of B = 1 − weight (A + I₀ C)
	response     []float64              // B⁻¹ (e_reset + selfCoupling)
	selfCoupling []float64              // w_ii C u₀; empty if that feedback is not linearised
	gain         kernel.Vector          // 1 / (1 − weight ν·response)
	step         float64                // the length of the step
	lostMass     kernel.Vector          // that has been removed from the ends
	tails        []tailWeights          // by lane
	meshErrors   meshErrors             // of the mesh, for the last state measured
}

var allOnes = kernel.Vector{1, 1, 1, 1}

// resize returns n elements with any content, in the memory of s if they fit, and otherwise with extra capacity.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/2)
	}
	return s[:n]
}

// nodeCount returns the number of nodes, which is also the index of the firings.
func (s *system) nodeCount() int { return len(s.one) }

// selectNode returns the lanes of node j.
func (s *system) selectNode(y []float64, j int) []float64 { return y[j*int(s.lanes):][:s.lanes] }

// storeBeta stores the β of a block's types, for the other blocks to read.
func (s *system) storeBeta(b *block, beta []float64, lanes kernel.Vector) {
	for l, i := range b.types {
		beta[i] = lanes[l]
	}
}

// computeInputs returns I = W β + s(t) for the types of a block, at the elapsed time t.
func (s *system) computeInputs(b *block, t float64, beta []float64) (input kernel.Vector) {
	if b.denseWeights != nil {
		input = s.lanes.Dot(beta, b.denseWeights)
	}
	for l, i := range b.types {
		if b.denseWeights == nil {
			input[l] = s.model.Network.Input(i, beta)
		}
		if s.schedule != nil {
			input[l] += s.schedule.Rate(i, s.settings.Start, t)
		}
	}
	return input
}

// updateTailWeights sets the tail weights of a block for the state y at the elapsed time t.
func (s *system) updateTailWeights(b *block, t float64, y []float64) {
	for l, i := range b.types {
		b.tails[l].update(s.tailForecaster, t, b.input[l], s.start[i].value[colMean], s.mesh, y[l:], int(s.lanes))
	}
}

// BeginStep implements [integrate.SplitSystem].
func (p *refinementPass) BeginStep(index int, t, weight float64, y, f, g []float64) {
	s, b := p.selectBlock(index)
	b.step = weight / integrate.AdditiveDiagonal
	s.evaluateObservables(b, y, f, g)
	s.updateTailWeights(b, t, y)
	clear(g)
	s.linearizeSelfCoupling(b, y, f, g)
	s.factorize(b, weight)
}

// factorize prepares [system.solve] for the given weight.
func (s *system) factorize(b *block, weight float64) {
	matrixCount, size := len(s.baseOperator)*int(s.lanes), s.nodeCount()*int(s.lanes)
	b.lu, b.response = resize(b.lu, matrixCount), resize(b.response, size)
	s.lanes.Factor(b.lu, s.baseOperator, s.advectionOperator, weight, &b.input)
	clear(b.response)
	copy(b.response, b.selfCoupling)
	for l := range s.selectNode(b.response, s.resetNode) {
		s.selectNode(b.response, s.resetNode)[l]++
	}
	s.lanes.Solve(b.response, b.lu, b.response)
	// What does not fire stays or leaves the domain, so 1 − weight ν·response is a sum, free of cancellation.
	remaining := s.lanes.Dot(s.one, b.response)
	for l := range b.types {
		b.gain[l] = 1 / (remaining[l] + s.sumBoundaryMass(b.response, l))
	}
}

// hasNarrowElements reports whether the rounding of the diffusion on the narrowest element exceeds the step tolerance.
func (s *system) hasNarrowElements() bool {
	return rounding*s.diffusionLength*s.diffusionLength > s.tolerances.step*s.minWidth*s.minWidth
}

// filterDerivative removes from the derivative f the rounding noise of very narrow elements, which would otherwise
// dominate the error estimate and the dense output. It applies 2B⁻¹ − B⁻² = 1 + O(weight²), for a tiny weight.
func (s *system) filterDerivative(b *block, f, scratch []float64) {
	weight, masses := 3e-3*b.step, f[:s.nodeCount()*int(s.lanes)]
	b.selfCoupling = b.selfCoupling[:0]
	s.factorize(b, weight)
	s.solve(b, weight, scratch, f)
	for j := range masses {
		masses[j] += masses[j] - scratch[j]
	}
	s.solve(b, weight, masses, f)
}

// linearizeSelfCoupling moves a type's feedback on itself, w_ii β C u₀, from the explicit slope g to the stiff slope f.
// Like the reset it is β times a fixed vector, so it costs little, and without it strong feedback would bound the step.
// Among many types that feedback is a small part of the input, and stays explicit.
func (s *system) linearizeSelfCoupling(b *block, y, f, g []float64) {
	if len(s.laws) > smallTypeCount {
		return
	}
	size := s.nodeCount() * int(s.lanes)
	b.selfCoupling = resize(b.selfCoupling, size)
	s.lanes.Apply(b.selfCoupling, &b.selfWeights, s.advectionOperator, y)
	s.addSelfCoupling(b, f, 1, s.beta[0])
	s.addSelfCoupling(b, g, -1, s.beta[0])
}

// addSelfCoupling adds sign · β · selfCoupling to a slope.
func (s *system) addSelfCoupling(b *block, slope []float64, sign float64, beta []float64) {
	var scale kernel.Vector
	for l, i := range b.types {
		scale[l] = sign * beta[i]
	}
	s.lanes.AddScaled(slope, &scale, b.selfCoupling)
}

// solve writes to y the masses for which y = r + weight · F(y), and returns their β.
// The terms in β have rank one: the Sherman-Morrison formula adds them.
func (s *system) solve(b *block, weight float64, y, r []float64) (beta kernel.Vector) {
	s.lanes.Solve(y, b.lu, r)
	beta = s.lanes.Dot(s.intensity, y)
	var fired kernel.Vector
	for l := range b.types {
		beta[l] *= b.gain[l]
		fired[l] = weight * beta[l]
	}
	s.lanes.AddScaled(y, &fired, b.response)
	return beta
}

// SolveStage implements [integrate.SplitSystem].
func (p *refinementPass) SolveStage(index, stage int, _, weight float64, y, r []float64) {
	s, b := p.selectBlock(index)
	beta := s.solve(b, weight, y, r)
	for l, before := range s.selectNode(r, s.nodeCount()) {
		s.selectNode(y, s.nodeCount())[l] = before + weight*beta[l]
	}
	s.storeBeta(b, s.beta[stage], beta)
}

// EvaluateExplicit implements [integrate.SplitSystem].
func (p *refinementPass) EvaluateExplicit(index, stage int, t float64, g, y []float64) {
	s, b := p.selectBlock(index)
	change := s.computeInputs(b, t, s.beta[stage])
	for l := range change {
		change[l] -= b.input[l]
	}
	s.lanes.Apply(g, &change, s.advectionOperator, y)
	clear(s.selectNode(g, s.nodeCount()))
	s.addSelfCoupling(b, g, -1, s.beta[stage])
}

// MeasureError implements [integrate.SplitSystem].
func (p *refinementPass) MeasureError(index int, _, e []float64) float64 {
	s, b := p.selectBlock(index)
	return 3 * s.measureStepError(b, e) / s.tolerances.step // the embedded method is nearly as accurate as the step
}

// rounding bounds the error of a sum of masses, as a fraction of the mass that went through it.
const rounding = 1e-14

// restoreMass removes the rounding error of a step from the total mass, where it would accumulate over a long time.
// The correction is limited to the rounding level, so that any other loss or gain stays in the state and is reported.
func (s *system) restoreMass(b *block, y []float64) {
	var change kernel.Vector
	outflowRate := s.lanes.Dot(s.outflowRate, y)
	for l, mass := range s.lanes.Dot(s.one, y) {
		if l < len(b.types) {
			maxChange := rounding * (1 + b.step*math.Abs(outflowRate[l]))
			change[l] = min(max(1/(mass+s.sumBoundaryMass(y, l)+b.lostMass[l])-1, -maxChange), maxChange)
			s.beta[len(s.beta)-1][b.types[l]] *= 1 + change[l]
		}
	}
	masses := y[:s.nodeCount()*int(s.lanes)]
	s.lanes.AddScaled(masses, &change, masses)
}

// drainBoundaries moves the mass at the ends of y to b.lostMass, so that they hold only the loss of the next step.
func (s *system) drainBoundaries(b *block, y []float64) {
	for l := range b.types {
		b.lostMass[l] += s.sumBoundaryMass(y, l)
	}
	clear(s.selectNode(y, 0))
	clear(s.selectNode(y, s.nodeCount()-1))
}
