package kolmogorov

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/kolmogorov/internal/packed"
	"github.com/elephant-rmf/rmf/statespace"
)

// A reindexPlan is a batch and the source of its state on a new index.
type reindexPlan struct {
	batch     *classBatch
	atoms     [][]statespace.Atom // if not nil, its laws come from these and not from its old index
	src       []float64
	remapping *packed.Remapping
}

// planInitialIndexes returns the initial batches.
func (s *packedSpace) planInitialIndexes() []reindexPlan {
	var plans []reindexPlan
	for _, group := range s.groupClasses() {
		p := s.newBatch(group)
		atoms := make([][]statespace.Atom, len(p.classes))
		for lane, class := range p.classes {
			for x, probability := range s.initial[class].All() {
				atoms[lane] = append(atoms[lane], statespace.Atom{State: x, P: probability})
			}
		}
		plans = append(plans, reindexPlan{batch: p, atoms: atoms})
	}
	return plans
}

// planReindex returns the current batches, split where their rows have grown long. If change is not nil, it rewrites the law of each class.
func (s *packedSpace) planReindex(y []float64, change lawChange) []reindexPlan {
	plans := make([]reindexPlan, 0, len(s.batches))
	for _, p := range s.batches {
		split := p.shouldSplit()
		if !split && change == nil {
			plans = append(plans, reindexPlan{batch: p, src: p.slice(y)})
			continue
		}
		atoms := make([][]statespace.Atom, len(p.classes))
		for lane, class := range p.classes {
			if atoms[lane] = p.index.Atoms(p.slice(y), lane); change != nil {
				atoms[lane] = change(class, atoms[lane])
			}
		}
		if !split {
			plans = append(plans, reindexPlan{batch: p, atoms: atoms})
			continue
		}
		for lane := range p.classes {
			plans = append(plans, reindexPlan{batch: s.newBatch(p.classes[lane : lane+1]), atoms: atoms[lane : lane+1]})
		}
	}
	return plans
}

func (s *packedSpace) reindex(change lawChange) error {
	plans := s.planReindex(s.stepper.State(), change)
	if s.batches == nil {
		plans = s.planInitialIndexes()
	}
	for i := range plans {
		if r := &plans[i]; r.atoms != nil {
			var write func([]float64)
			r.batch.index, write = packed.NewIndex(r.batch.firing, r.atoms...)
			if err := s.checkMemoryLimit(r.batch.index.Len()); err != nil {
				return err
			}
			r.src, r.atoms = make([]float64, r.batch.index.Len()), nil
			write(r.src)
		}
	}
	s.pool.Run(len(plans), func(_, i int) {
		r := &plans[i]
		r.batch.drift = r.batch.measureDrift(r.src, s.estimateFiringRate(r.batch), s.phi.unit)
		r.remapping = r.batch.index.PlanReindex(r.src, s.computeOptions(r.batch, len(r.batch.index.Rows)))
		r.batch.setIndex(r.remapping.To)
	})
	s.batches = s.batches[:0]
	for n, r := range plans {
		r.batch.position, s.batches = n, append(s.batches, r.batch)
	}
	s.concatenateBatches()
	if err := s.checkMemoryLimit(s.size); err != nil {
		return err
	}
	s.stepper.Resize(s.size, func(dst, src []float64) { s.transfer(dst, src, plans) })
	return nil
}

func (s *packedSpace) transfer(dst, observables []float64, plans []reindexPlan) {
	copy(dst, observables[:s.outputCount()])
	s.runTasks(len(s.tasks), func(_, task int) {
		for _, c := range s.tasks[task] {
			r := &plans[c.batch.position]
			c.lumpedExcess = r.remapping.Apply(c.batch.slice(dst), r.src, c.Chunk)
		}
	})
	for _, r := range plans {
		for lane, class := range r.batch.classes {
			dropped := r.batch.selectLane(&r.remapping.Dropped, lane)
			s.column(dst, lost)[class] += dropped
			s.truncation.loss[class] += math.Abs(dropped)
			for i := range r.batch.chunks {
				s.column(dst, lumpedExcess)[class] += r.batch.selectLane(&r.batch.chunks[i].lumpedExcess, lane)
			}
		}
	}
}

// computeOptions returns what a batch's next index may drop and must add.
func (s *packedSpace) computeOptions(p *classBatch, rows int) packed.TruncationOptions {
	tr := &s.truncation
	// Both ends of all rows together drop at most dropFraction·tol over the run.
	fraction := dropFraction * s.tol * (min(tr.elapsed, 1/s.phi.unit) / tr.duration) / float64(2*rows)
	options := packed.TruncationOptions{MaxInputCount: s.maxInputCount, DisableLumping: tr.disableLumping}
	if s.norm.controlsLaws {
		options.MaxInputCount = math.MaxInt
	}
	for lane := range kernel.Width {
		class := p.class(lane)
		options.MaxDroppedMass[lane] = max(fraction/tr.computeWeight(class), 1e-290)
		// With a graded φ, a level that contributes little to β now may decay more slowly than the others. Inputs keep it filled to about a^v.
		slowFraction := math.Pow(min(1, s.input[class]), float64(s.phi.levelCount-1-s.phi.zeroLevelCount))
		options.MaxDroppedFiring[lane] = max(10*fraction*max(slowFraction, 1e-100)*s.computeTruncationScale(class)/s.phi.unit, 1e-290)
	}
	options.InputMargin = 6 + 2*tr.extraFirings + int(min(s.findMaxInput(p)*tr.lookahead, 4*maxFirings))

	rate := s.estimateFiringRate(p)
	options.FiringMargin = func(threshold int) int {
		return 1 + tr.extraFirings + int(min(tr.lookahead*rate(threshold), maxFirings))
	}
	return options
}

// estimateFiringRate estimates the rate at which the fastest class of a batch fires under a threshold, at the present input.
// It must wait for threshold+1 inputs without a leak, and then for φ.
func (s *packedSpace) estimateFiringRate(p *classBatch) func(threshold int) float64 {
	input, leak := s.findMaxInput(p), slices.Min(p.leak[:])
	cachedThreshold, rate := -1, 0.0
	return func(threshold int) float64 {
		if threshold != cachedThreshold && input > 0 {
			inputCount := float64(threshold + 1)
			cachedThreshold, rate = threshold, 1/(inputCount/input+math.Exp(inputCount*math.Log1p(leak/input))/s.phi.max)
		}
		return rate
	}
}

func (s *packedSpace) findMaxInput(p *classBatch) (input float64) {
	for _, class := range p.classes {
		input = max(input, s.input[class])
	}
	return input
}

// boundInputCount returns a number of inputs that no neuron receives within the run, except with a probability below 1e-130.
func (s *packedSpace) boundInputCount(duration float64) int {
	if s.external.prescribed != nil {
		return math.MaxInt
	}
	mean := 0.0
	for class, peak := range s.external.peak {
		mean = max(mean, (peak+s.Network.Strength(class)*s.phi.max)*duration)
	}
	return int(mean + 25*math.Sqrt(mean) + 200)
}

func (s *packedSpace) measureBoundaryFlux(flux []float64) {
	s.argument = flux
	s.runTasks(len(s.batches), s.boundaryTaskFunc)
}

func (s *packedSpace) measureBoundaryTask(_, n int) {
	p := s.batches[n]
	firing, blocked := p.index.MeasureBoundaryFlux(p.slice(s.stepper.TrialState()))
	for lane, class := range p.classes {
		s.argument[class] = s.phi.unit*p.selectLane(&firing, lane) + s.input[class]*p.selectLane(&blocked, lane)
	}
}
