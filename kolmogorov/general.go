package kolmogorov

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/kolmogorov/internal/columns"
	"github.com/elephant-rmf/rmf/statespace"
)

// A generalSpace is the [stateSpace] of any model. It works from [Model.ListTransitions] alone.
type generalSpace struct {
	*system
	laws  []*generalLaw // by class
	tasks [][]generalChunk

	firingTaskFunc, evaluateTaskFunc func(worker, task int) // as values, so that a step does not allocate
}

// A generalLaw is the law of one class.
type generalLaw struct {
	class     int
	generator *columns.Generator
	index     *columns.Index
	base      int                   // the offset of its part of the state
	channels  [ChannelCount]float64 // in the last stage
	flux      float64               // likewise
}

type generalChunk struct {
	*columns.Chunk
	law *generalLaw
}

func (l *generalLaw) slice(y []float64) []float64 { return y[l.base:][:l.index.Len()] }

func newGeneralSpace(shared *system) *generalSpace {
	s := &generalSpace{system: shared}
	for class := range s.classCount() {
		s.laws = append(s.laws, &generalLaw{class: class, generator: s.model.compileGenerator(class, len(s.solver.LawsAt) == 0)})
	}
	s.rates = s.boundExtendedRates()
	s.firingTaskFunc, s.evaluateTaskFunc = s.sumFiringTask, s.evaluateTask
	return s
}

// boundExtendedRates returns the bounds for any model. The state space raises max as it adds levels.
func (c *classes) boundExtendedRates() rateBounds {
	rates := rateBounds{lumped: math.Inf(1)}
	for class, p := range c.parameters {
		phi := c.model.TypePhi(class)
		rates.max = max(rates.max, p.Spontaneous+phi.At(1))
		rates.firesWithoutInput = rates.firesWithoutInput || p.Forgetting > 0 || p.Spontaneous > 0 || c.model.Leak == DecrementLeak
		if phi.Formula == nil {
			rates.lumped = min(rates.lumped, p.Spontaneous+phi.At(math.MaxInt))
		}
	}
	return rates
}

// compileGenerator sorts the transitions of a type into the three forms that package columns applies.
// With isMeanOnly the caller needs the means of s and k, not their law.
func (m Model) compileGenerator(typeIndex int, isMeanOnly bool) *columns.Generator {
	alpha, phi := m.Type(typeIndex).Alpha, m.TypePhi(typeIndex)
	g := &columns.Generator{Threshold: alpha.Threshold, CheckLevel: phi.CheckAt, ProjectsMemory: isMeanOnly && alpha.Float() == 0}
	g.LumpingLevel, _ = m.FindLumpingLevel(typeIndex)
	for _, t := range m.ListTransitions(typeIndex) {
		var steps []columns.Step
		for _, step := range t.Steps {
			steps = append(steps, columns.Step(step))
		}
		switch {
		case steps == nil && !t.EmitsSpike:
			shift := t.Target(statespace.State{}, MemoryStep{}).V
			g.Moves = append(g.Moves, columns.Move{Channel: int(t.Channel), Shift: shift, Resets: t.Potential == ResetPotential, Rate: t.PotentialRate})
		case t.Channel == Constant && t.EmitsSpike && t.Potential == ResetPotential && g.FiringRate == nil:
			g.FiringRate, g.FiringSteps = t.PotentialRate, steps
		case t.Channel == Constant && !t.EmitsSpike && t.Potential == KeepPotential && t.PotentialRate(0, 0) == 1:
			g.MemorySteps = append(g.MemorySteps, steps...)
		default:
			panic("kolmogorov: package columns has no form for the transition " + t.Name)
		}
	}
	return g
}

func (s *generalSpace) evaluate() {
	s.runTasks(len(s.tasks), s.firingTaskFunc)
	s.runTasks(len(s.tasks), s.evaluateTaskFunc)
	for _, law := range s.laws {
		s.advanceObservables(law)
	}
}

// sumFiringTask computes the firing rate of each column, which the next phase passes to its neighbours.
func (s *generalSpace) sumFiringTask(_, task int) {
	y := s.stage.Y
	for _, c := range s.tasks[task] {
		law := c.law
		if c.FirstTile == 0 {
			law.channels = [...]float64{Constant: 1, Excitation: s.computeInputRate(law.class, y), Inhibition: 0}
			if s.inhibition != nil {
				law.channels[Inhibition] = s.inhibition.Input(law.class, y)
			}
			s.input[law.class] = law.channels[Excitation] + law.channels[Inhibition]
			law.index.SetChannels(law.channels[:])
		}
		law.index.SumFiring(law.slice(y), c.Chunk)
	}
}

func (s *generalSpace) evaluateTask(worker, task int) {
	stage := s.stage
	for _, c := range s.tasks[task] {
		c.law.index.Apply(c.law.slice(stage.Dst), c.law.slice(stage.Y), stage.StateWeight, stage.Scale, c.Chunk)
	}
	s.combineTask(worker, task)
}

// advanceObservables computes the stage for the observables of a class. The rounding errors of β are made to decay
// as fast as any state, so a decaying β keeps its relative accuracy.
func (s *generalSpace) advanceObservables(law *generalLaw) {
	sums, stage := law.index.CollectSums(), s.stage
	get := func(q observable) float64 { return stage.Y[int(q)*s.paddedClassCount+law.class] }
	excessDecay := law.index.LumpedResetRate() * get(lumpedExcess)
	for q, derivative := range [observableCount]float64{
		beta:  sums.FiringChange - s.computeDiscRadius(law)*(get(beta)-sums.Firing),
		meanV: sums.Potential - excessDecay, meanS: sums.S, positiveS: sums.PositiveS, meanK: sums.K,
		firings: sums.Firing, lost: sums.Lost, lumpedExcess: sums.Excess - excessDecay,
	} {
		stage.Dst[q*s.paddedClassCount+law.class] = stage.StateWeight*get(observable(q)) + stage.Scale*derivative
	}
	law.flux = math.Abs(sums.Lost)
}

// computeDiscRadius returns the largest rate at which a neuron leaves its state, which is Gershgorin's bound.
func (s *generalSpace) computeDiscRadius(law *generalLaw) float64 {
	return floats.Dot(law.channels[:], law.index.MaxRates)
}

func (s *generalSpace) measureBoundaryFlux(flux []float64) {
	for class, law := range s.laws { // the last stage of either method is at the end of the step
		flux[class] = law.flux
	}
}

func (s *generalSpace) measureLawError(e, _ []float64) (maxError float64) {
	for _, law := range s.laws {
		var sum kernel.Vector
		kernel.AbsSum(&sum, law.slice(e))
		maxError = max(maxError, floats.Sum(sum[:]))
	}
	return maxError / lawTolerance
}

func (s *generalSpace) setStepLimits(_, h float64, allowsLowStorage bool) {
	radius := 0.0
	for _, law := range s.laws {
		law.channels[Excitation] = max(s.input[law.class]-law.channels[Inhibition], 0) // the input may have jumped
		// Constant rates move mass in one direction, so their eigenvalues are nearly real and need a smaller disc.
		radius = max(radius, s.computeDiscRadius(law)-0.3*law.index.MaxRates[Constant])
	}
	s.selectControl(radius, h, allowsLowStorage)
}

func (s *generalSpace) boundError(interval) errorEstimate { return errorEstimate{ratio: math.Inf(1)} }

func (s *generalSpace) visitLaws(visit func(class int, atoms []statespace.Atom)) {
	s.pool.Run(len(s.laws), func(_, class int) {
		visit(class, s.laws[class].index.Atoms(s.laws[class].slice(s.stepper.State())))
	})
}

func (s *generalSpace) measureExcitedMass(class int) float64 {
	return s.laws[class].index.SumExcitedMass(s.laws[class].slice(s.stepper.State()))
}
