package kolmogorov

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

// maxInitialLevel is the highest initial v at which a marginalSpace is faster than a space that skips empty states.
const maxInitialLevel = 128

// A marginalSpace is the [stateSpace] of a model with α = 0 and no forgetting, when no law is requested.
//
// The law P(v) is then closed, and gives every observable except E[S]. That needs a few more columns over v, which obey
// the same equation except that a firing multiplies them by a node z: see [memoryQuadrature]. The equations are
// quadratic, so a step is a Taylor polynomial. Only P needs the network at each order, and the other columns follow it
// one at a time, in the cache.
type marginalSpace struct {
	*system
	blocks   []*marginalBlock
	location []lanePosition // by class
	programs map[string]*kernel.Program
	bound    *errorBound

	// The trial step.
	dst, e, y      []float64
	from, h        float64
	order          int                                // that the tasks compute
	factors        [integrate.TaylorOrder + 1]float64 // 1, then h/n
	betas          [2][]float64                       // by class, the coefficients of even and odd order
	externalSeries [integrate.TaylorOrder][]float64   // by class

	expandTaskFunc, finishTaskFunc func(worker, task int) // as values, so that a step does not allocate
}

type lanePosition struct {
	block *marginalBlock
	lane  int
}

// hasMarginalForm reports whether a marginalSpace can solve the model.
func (s *solver) hasMarginalForm() bool {
	for class, p := range s.parameters {
		if p.Alpha.Float() != 0 || p.Forgetting > 0 || s.findInitialPotential(class) > maxInitialLevel && s.findTopLevel(class) > maxInitialLevel {
			return false
		}
	}
	return len(s.LawsAt) == 0 && s.NetworkInput == nil
}

// findTopLevel returns the level of a class with α = 0 that lumps all higher ones, or the largest int less 1.
func (c *classes) findTopLevel(class int) int {
	if level, ok := c.model.FindLumpingLevel(class); ok {
		return level(0, 1)
	}
	return math.MaxInt - 1
}

// findInitialPotential returns the highest v of a class at the start.
func (c *classes) findInitialPotential(class int) (v int) {
	for x := range c.initial[class].All() {
		v = max(v, x.V)
	}
	return v
}

func newMarginalSpace(shared *system) *marginalSpace {
	s := &marginalSpace{system: shared, programs: map[string]*kernel.Program{}, location: make([]lanePosition, shared.classCount())}
	if s.isExtended {
		s.rates = s.boundExtendedRates()
	} else {
		table := newFiringRateTable(s.model)
		s.rates, s.bound = table.rateBounds, newErrorBound(shared)
		for class := range s.bound.inputsPerFiring {
			s.bound.inputsPerFiring[class] = float64(table.levelCount)
		}
	}
	allocateByClass(s.classCount(), &s.betas[0], &s.betas[1])
	s.externalSeries[0] = s.external.rate
	for n := 1; n < len(s.externalSeries); n++ {
		if s.externalSeries[n] = s.externalSeries[n-1]; n == 1 || len(s.Stimuli) > 0 { // without stimuli they share their zeros
			s.externalSeries[n] = make([]float64, s.classCount())
		}
	}
	s.expandTaskFunc, s.finishTaskFunc = s.expandTask, s.finishTask
	s.groupClasses()
	return s
}

// groupClasses puts classes with the same top level into blocks. In order of in-degree, the classes of a block need
// similar depths, and the loops over their inputs have predictable lengths.
func (s *marginalSpace) groupClasses() {
	type key struct{ topLevel, inDegree, class int }
	keys := make([]key, s.classCount())
	for class := range keys {
		sources, _ := s.excitation.Inputs(class)
		keys[class] = key{s.findTopLevel(class), len(sources), class}
	}
	slices.SortFunc(keys, func(a, b key) int { return cmp.Or(a.topLevel-b.topLevel, a.inDegree-b.inDegree, a.class-b.class) })
	var block *marginalBlock
	for _, k := range keys {
		if block == nil || len(block.classes) == kernel.RowWidth || block.topLevel != k.topLevel {
			block = &marginalBlock{topLevel: k.topLevel}
			s.blocks = append(s.blocks, block)
		}
		s.location[k.class], block.classes = lanePosition{block, len(block.classes)}, append(block.classes, k.class)
	}
}

func (s *marginalSpace) measureLawError(_, _ []float64) (maxError float64) {
	for _, b := range s.blocks {
		maxError = max(maxError, b.lawError)
	}
	return maxError
}

// measureBoundaryFlux takes the rate at the end of the step, or its mean over the step if that is larger.
func (s *marginalSpace) measureBoundaryFlux(flux []float64) {
	for _, b := range s.blocks {
		for lane, class := range b.classes {
			if flux[class] = 0; !b.isLumped() {
				top := getRow(b.sliceColumn(s.dst, 0), b.laneDepths[lane]-1)[lane]
				flux[class] = max(math.Abs(s.input[class]*top), (s.column(s.dst, lost)[class]-s.column(s.y, lost)[class])/s.h)
			}
		}
	}
}

// setStepLimits bounds the spectrum. For jumps of ±1 at the rate a and resets at the rate κ, it extends to −(2a + κ).
func (s *marginalSpace) setStepLimits(_, _ float64, _ bool) {
	diameter, constantFactor := 0.0, 1+indicator(s.model.Leak == DecrementLeak)
	for _, b := range s.blocks {
		inputFactor := float64(min(b.topLevel, 2)) // two levels have no chain of jumps
		for lane, class := range b.classes {
			diameter = max(diameter, inputFactor*s.input[class]+constantFactor*b.maxConstantRates[lane])
		}
	}
	s.stepper.SpectralDiscRadius = diameter / 2
}

func (s *marginalSpace) boundError(step interval) errorEstimate {
	if s.isExtended {
		return errorEstimate{ratio: math.Inf(1)}
	}
	return s.bound.advance(step, 0)
}

func (s *marginalSpace) measureExcitedMass(class int) (mass float64) {
	b, lane := s.location[class].block, s.location[class].lane
	for v := 1; v < b.depth; v++ {
		mass += math.Abs(getRow(b.sliceColumn(s.stepper.State(), 0), v)[lane])
	}
	return mass
}

func (s *marginalSpace) isPolynomial() bool { return true }

// interpolate implements [denseOutput] for the trial step.
func (s *marginalSpace) interpolate(q observable, class int, weights []float64, _ float64) integrate.Interpolant {
	coefficients := make([]float64, integrate.TaylorOrder+1)
	if b, lane := s.location[class].block, s.location[class].lane; weights == nil || s.classCount() == 1 {
		for n := range coefficients {
			coefficients[n] = getRow(b.orders[n], b.observableRow(q))[lane]
		}
		return integrate.NewInterpolant(s.from, s.h, coefficients)
	}
	for _, b := range s.blocks {
		var laneWeights row
		for lane, class := range b.classes {
			laneWeights[lane] = weights[class]
		}
		for n := range coefficients {
			coefficients[n] += floats.Dot(laneWeights[:], getRow(b.orders[n], b.observableRow(q))[:])
		}
	}
	return integrate.NewInterpolant(s.from, s.h, coefficients)
}
