package vlasov

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// A passPlan describes a pass.
type passPlan struct {
	precision    float64 // about its local errors
	maxTimeScale float64 // the time of the earliest error that it is to remove
	index        int
	// resolvesTransients makes β accurate also just after the start, before the first row.
	resolvesTransients bool
}

// passTolerances set the resolution of one group in one pass.
type passTolerances struct {
	step, mesh   float64 // the local error tolerances of a step and of an element
	boundaryLoss float64 // the weighted mass that may leave the domain in total
	density      float64 // the weight of an error in the density itself; 0 if none is requested
	// The shortest relevant time, and the width of the first elements, which is about the diffusion length in that time.
	timeScale, lengthScale float64
}

// A refinementPass integrates once from the start to the end, on meshes that adapt to the densities.
// It is the [integrate.SplitSystem] of all types.
type refinementPass struct {
	*solveConfig
	ctx       context.Context
	workers   *workerpool.Pool
	systems   []*system // one for each group
	allBlocks []*block
	stepper   *integrate.Additive
	output    *denseOutput

	// beta holds every type's β at the start of the step, at each later stage, and at its end.
	beta [integrate.AdditiveStages + 1][]float64
	// start describes each type at the start of the step.
	start []point

	schedule *stimulus.Schedule // nil without stimuli
	segment  segment
	// The size of the first step of a segment, and the limit for all steps.
	firstStep, maxStep  float64
	minSegmentStepCount int

	scratch         [][]float64 // for each worker
	totalStateBytes int64
	progressMonitor progressMonitor
}

// A segment is the interval between two breakpoints of the stimuli.
type segment struct {
	start, end float64 // elapsed times
	clockEnd   float64 // on the caller's clock
	maxStep    float64
}

func (cfg *solveConfig) newPass(ctx context.Context, workers *workerpool.Pool, plan passPlan) *refinementPass {
	p := &refinementPass{
		solveConfig: cfg, ctx: ctx, workers: workers, output: &denseOutput{config: cfg, plan: plan}, start: make([]point, len(cfg.laws)),
		firstStep: math.Inf(1), maxStep: math.Inf(1), minSegmentStepCount: max(plan.index+1, 1), scratch: make([][]float64, workers.Size()),
	}
	for stage := range p.beta {
		p.beta[stage] = make([]float64, len(cfg.laws))
	}
	if len(cfg.model.Stimuli) > 0 {
		p.schedule = stimulus.NewSchedule(cfg.model.Stimuli)
	}
	for _, g := range cfg.groups {
		s := &system{refinementPass: p, typeGroup: g, tolerances: cfg.newTolerances(plan, g), minFarFieldSpeed: math.Inf(1), nextCoarseningStep: 16, coarseningBackoffSteps: 8}
		s.tails = make([]tailWeights, len(g.types))
		for n, batch := range g.batches {
			b := &block{system: s, index: len(p.allBlocks), typeBatch: batch, tails: s.tails[n*int(g.lanes):]}
			s.blocks, p.allBlocks = append(s.blocks, b), append(p.allBlocks, b)
		}
		p.systems = append(p.systems, s)
		p.firstStep = min(p.firstStep, 0.3*s.tolerances.timeScale*math.Pow(s.tolerances.step, 0.25))
		// Near a steady state, interpolation would amplify rounding by the square of the step.
		p.maxStep = min(p.maxStep, g.timeScale*max(10, 1e7*math.Sqrt(s.tolerances.step)))
	}
	if plan.resolvesTransients { // no error estimate covers the interpolation within the first step
		p.firstStep *= math.Pow(plan.precision, 0.25)
	}
	p.stepper = integrate.NewAdditive(p, 0, p.firstStep, make([][]float64, len(p.allBlocks))...)
	p.stepper.Parallel = p.runParallel
	return p
}

func (p *refinementPass) selectBlock(index int) (*system, *block) {
	return p.allBlocks[index].system, p.allBlocks[index]
}

// reuseMemory takes over the largest buffers of a finished pass, since fresh pages cost a tenth of a short solve.
func (p *refinementPass) reuseMemory(old *refinementPass) {
	p.stepper.ReuseMemory(old.stepper)
	for n, s := range p.systems {
		s.discretization, s.trialDiscretization, s.transfer = old.systems[n].discretization, old.systems[n].trialDiscretization, old.systems[n].transfer
	}
	for n, b := range p.allBlocks {
		b.lu, b.response = old.allBlocks[n].lu, old.allBlocks[n].response
	}
}

// runPass runs a pass, and reports the completed fraction of the duration after each step.
func (r *refinement) runPass(ctx context.Context, workers *workerpool.Pool, plan passPlan, progress func(float64)) (*denseOutput, error) {
	p := r.newPass(ctx, workers, plan)
	if old := r.finishedPass.Swap(nil); old != nil {
		p.reuseMemory(old)
	}
	defer r.finishedPass.Store(p)
	if err := p.initialize(); err != nil {
		return nil, err
	}
	for _, t := range r.settings.DensitiesAt {
		if err := p.advanceTo(t-r.settings.Start, progress); err != nil {
			return nil, err
		}
		p.output.addSnapshot(p.takeSnapshot(t))
	}
	if err := p.advanceTo(r.duration, progress); err != nil {
		return nil, err
	}
	p.recordState()
	p.output.stats.add(Stats{Passes: 1, Accepted: p.stepper.Accepted, Rejected: p.stepper.Rejected})
	p.output.isNoisy = p.stepper.Rejected-p.progressMonitor.remeshCount > p.stepper.Accepted/5
	p.output.hasUnresolvedTransient = !plan.resolvesTransients && slices.ContainsFunc(p.systems, func(s *system) bool { return len(s.kinks) > 0 })
	return p.output, ctx.Err()
}

// getElapsedTime returns the elapsed time of the state.
func (p *refinementPass) getElapsedTime() float64 { return p.stepper.Time() }

// clockTime returns the time of the state on the caller's clock.
func (p *refinementPass) clockTime() float64 { return p.settings.Start + p.getElapsedTime() }

// enterSegment starts the segment at the given time on the caller's clock.
func (p *refinementPass) enterSegment(t float64) {
	p.segment = segment{start: t - p.settings.Start, end: math.Inf(1), maxStep: p.maxStep}
	if p.schedule == nil {
		return
	}
	p.segment.clockEnd = p.schedule.Enter(t)
	p.segment.end = p.segment.clockEnd - p.settings.Start
	// Two passes must not take the same steps, whose errors no comparison would show. No step may skip a cycle.
	length := min(min(p.segment.end, p.duration)-p.segment.start, p.schedule.MinPeriod()/4)
	p.segment.maxStep = min(p.maxStep, 1.001*length/float64(p.minSegmentStepCount))
}

// advanceTo steps to the elapsed time stop.
func (p *refinementPass) advanceTo(stop float64, progress func(float64)) error {
	for p.getElapsedTime() < stop {
		if p.getElapsedTime() >= p.segment.end {
			p.recordState()
			p.output.markBreakpoint()
			for p.getElapsedTime() >= p.segment.end {
				p.enterSegment(p.segment.clockEnd)
			}
		}
		// The steps grow from each breakpoint as they do from the start, so that none skips a transient.
		maxStep := max(min(p.segment.maxStep, p.firstStep+5*(p.getElapsedTime()-p.segment.start)), 1e-13*p.getElapsedTime())
		if err := p.attemptStep(min(stop, p.segment.end, p.getElapsedTime()+maxStep)); err != nil {
			return err
		}
		progress(p.getElapsedTime() / p.duration)
	}
	return nil
}

// attemptStep takes a step that ends by the elapsed time stop or, if a mesh does not resolve it, refines that mesh.
func (p *refinementPass) attemptStep(stop float64) error {
	end, err := p.stepper.TryStep(p.ctx, stop)
	if failed, ok := errors.AsType[*integrate.StepError](err); ok {
		return p.newStepFailure(fmt.Sprintf("step size underflow at h = %.3g", failed.Step))
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(p.inspectTrial(), p.checkProgress(end, stop)); err != nil {
		return err
	}
	p.output.add(p.getElapsedTime(), p.start)
	// The tolerance is divided in proportion to time, plus a minimum for each step, as the first ones may be very short.
	lossFraction, isResolved := (end-p.getElapsedTime())/p.duration+1/float64(10*p.stepper.Accepted+300), true
	for _, s := range p.systems {
		edges, err := s.planRefinement(s.tolerances.lengthScale*1.01, s.tolerances.boundaryLoss*lossFraction)
		if edges != nil {
			isResolved, err = false, s.remesh(edges)
		}
		if err != nil {
			return s.addTypeIndex(err)
		}
	}
	if !isResolved {
		p.progressMonitor.remeshCount++
		return nil
	}
	return p.commitStep(end - p.getElapsedTime())
}

// addTypeIndex attributes an input error to the first type of the group.
func (s *system) addTypeIndex(err error) error {
	return s.model.addTypeIndex(err, s.partition.FirstType[s.types[0]])
}

// inspectTrial restores the mass of the trial state, and computes its error indicators.
func (p *refinementPass) inspectTrial() error {
	p.runParallel(len(p.allBlocks), func(worker, index int) {
		s, b := p.selectBlock(index)
		y := p.stepper.TrialState(index)
		p.scratch[worker] = resize(p.scratch[worker], len(y))
		s.restoreMass(b, y)
		s.estimateMeshErrors(b, &s.discretization, y, p.scratch[worker])
		s.measureBoundaryLoss(b, y)
	})
	return p.ctx.Err()
}

// recordState adds the current state to the dense output without taking a step, unless it is there.
func (p *refinementPass) recordState() {
	if p.output.hasTime(p.getElapsedTime()) {
		return
	}
	for _, s := range p.systems {
		s.forEachBlock(s.nodeCount(), func(b *block, f, scratch []float64) {
			s.evaluateObservables(b, p.stepper.State(b.index), f, scratch)
		})
	}
	p.output.add(p.getElapsedTime(), p.start)
}

func (p *refinementPass) commitStep(step float64) error {
	boundaryLoss, unknownCount := 0.0, 0
	for _, s := range p.systems {
		boundaryLoss, unknownCount = max(boundaryLoss, s.accumulateSharedErrors(step)), unknownCount+len(s.types)*(s.nodeCount()-2)
	}
	p.output.truncationError, p.output.stats.Unknowns = p.output.truncationError+boundaryLoss, max(p.output.stats.Unknowns, unknownCount)
	p.stepper.CommitStep()
	for index, b := range p.allBlocks {
		b.system.drainBoundaries(b, p.stepper.State(index))
	}
	copy(p.beta[0], p.beta[len(p.beta)-1])
	if err := p.checkMemory(); err != nil {
		return err
	}
	for _, s := range p.systems {
		if err := cmp.Or(s.checkMoments(), s.coarsenMesh()); err != nil {
			return s.addTypeIndex(err)
		}
	}
	return nil
}

func (p *refinementPass) takeSnapshot(t float64) Snapshot {
	snapshot := Snapshot{T: t, Densities: make([]Density, len(p.laws))}
	for index, b := range p.allBlocks {
		for l, i := range b.types {
			switch initial, isDensity := p.model.InitialDensity(i); {
			case p.getElapsedTime() > 0:
				snapshot.Densities[i] = b.system.extractDensity(p.stepper.State(index), l)
			case isDensity:
				snapshot.Densities[i] = initial.Normalize()
			default:
				snapshot.Densities[i] = p.laws[i].buildDensity(b.system.mesh.Edges())
			}
		}
	}
	return snapshot
}

// runParallel distributes the blocks over the workers. After cancellation it skips the rest of a long list.
func (p *refinementPass) runParallel(blockCount int, body func(worker, block int)) {
	if blockCount < 64 {
		p.workers.Run(blockCount, body)
		return
	}
	p.workers.Run(blockCount, func(worker, block int) {
		if p.ctx.Err() == nil {
			body(worker, block)
		}
	})
}

// forEachBlock calls body for every block, with a zeroed state for the given number of nodes,
// and scratch memory that holds either it or the current state.
func (s *system) forEachBlock(nodeCount int, body func(b *block, y, scratch []float64)) {
	size := (nodeCount + 1) * int(s.lanes)
	s.runParallel(len(s.blocks), func(worker, n int) {
		b := s.blocks[n]
		memory := resize(s.scratch[worker], size+max(size, len(s.stepper.State(b.index))))
		s.scratch[worker] = memory
		clear(memory[:size])
		body(b, memory[:size], memory[size:])
	})
}
