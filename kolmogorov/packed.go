package kolmogorov

import (
	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/statespace"
)

// A packedSpace is the [stateSpace] of the base model, whose transitions the SIMD kernel specialises.
type packedSpace struct {
	*system
	phi           firingRateTable
	maxInputCount int // see [packed.TruncationOptions]
	smoothness    smoothness
	bound         *errorBound

	batches           []*classBatch
	tasks             [][]*chunk
	multiChunkBatches []*classBatch

	// The argument of the tasks, and the tasks as values, so that a step does not allocate.
	argument                                          []float64
	evaluateTaskFunc, errorTaskFunc, boundaryTaskFunc func(worker, task int)
}

func newPackedSpace(shared *system) *packedSpace {
	s := &packedSpace{system: shared, phi: newFiringRateTable(shared.model), smoothness: newSmoothness(shared.classCount())}
	s.rates, s.bound = s.phi.rateBounds, newErrorBound(shared)
	s.maxInputCount = s.boundInputCount(s.truncation.duration)
	s.evaluateTaskFunc, s.errorTaskFunc, s.boundaryTaskFunc = s.evaluateTask, s.measureErrorTask, s.measureBoundaryTask
	return s
}

func (s *packedSpace) evaluate() {
	s.runTasks(len(s.tasks), s.evaluateTaskFunc)
	for _, p := range s.multiChunkBatches {
		for i := range p.chunks[1:] {
			p.chunks[0].sums.Add(&p.chunks[i+1].sums)
		}
		s.advanceObservables(p)
	}
}

func (s *packedSpace) boundError(step interval) errorEstimate {
	maxDepth := 0
	for _, batch := range s.batches {
		maxDepth = max(maxDepth, batch.depth)
	}
	return s.bound.advance(step, float64(maxDepth))
}

func (s *packedSpace) visitLaws(visit func(class int, atoms []statespace.Atom)) {
	s.pool.Run(len(s.batches), func(_, n int) {
		batch := s.batches[n]
		for lane, class := range batch.classes {
			visit(class, batch.index.Atoms(batch.slice(s.stepper.State()), lane))
		}
	})
}

// concatenateBatches lays out the state and partitions the work into tasks.
func (s *packedSpace) concatenateBatches() {
	chunks, base := make([]*chunk, 0, len(s.batches)), s.outputCount()
	s.multiChunkBatches = s.multiChunkBatches[:0]
	for _, p := range s.batches {
		if p.base, base = base, base+p.size; len(p.chunks) > 1 {
			s.multiChunkBatches = append(s.multiChunkBatches, p)
		}
		for i := range p.chunks {
			chunks = append(chunks, &p.chunks[i])
		}
	}
	s.tasks = s.assignTasks(chunks, func(c *chunk) int { return c.End - c.Start })
}

func (s *packedSpace) evaluateTask(worker, task int) {
	stage := s.stage
	var rates kernel.Rates
	var last *classBatch
	for _, c := range s.tasks[task] {
		p := c.batch
		if p != last {
			s.setRates(&rates, p, c.FirstRow == 0)
			last = p
		}
		kernel.Forward(p.slice(stage.Dst), p.slice(stage.Y), c.Start, p.rows[c.FirstRow:c.EndRow], &rates, &c.sums)
		if len(p.chunks) == 1 {
			s.advanceObservables(p)
		}
	}
	s.combineTask(worker, task)
}

// setRates fills in the kernel's coefficients for a batch. One chunk of each batch also records the input rates.
func (s *packedSpace) setRates(rates *kernel.Rates, p *classBatch, record bool) {
	h, y, input := s.stage.Scale, s.stage.Y, 0.0
	rates.StateWeight, rates.Phi, rates.Bias = s.stage.StateWeight, h*s.phi.unit, p.bias
	rates.Stride, rates.Offset = 2*kernel.Width, kernel.Vector{0, 2, 4, 6}
	if len(p.classes) > 1 {
		rates.Stride, rates.Offset = 2, kernel.Vector{}
	}
	for lane, leak := range &p.leak {
		if lane < len(p.classes) {
			if input = s.computeInputRate(p.classes[lane], y); record {
				s.input[p.classes[lane]] = input
			}
		}
		rates.Input[lane], rates.Leak[lane], rates.RoundoffDamping[lane] = h*input, h*leak, h*(input+leak+s.phi.max)
	}
}

// advanceObservables computes the stage for the observables of a batch, whose first chunk holds the sums of all:
//
//	E[V]′ = a − γ E[V] − E[Vλ],   E[S]′ = the rate of steps up less that of steps down,   X′ = a P(lumped) − (γ + φ_last) X.
//
// β is linear in the law. Its rounding errors are made to decay as fast as β itself can, so a decaying β keeps its relative accuracy.
func (s *packedSpace) advanceObservables(p *classBatch) {
	sums := &p.chunks[0].sums
	if len(p.classes) == 1 {
		sums.Fold()
	}
	y, dst, stateWeight, h := s.stage.Y, s.stage.Dst, s.stage.StateWeight, s.stage.Scale
	unit, last, stride := s.phi.unit, s.phi.lumped, s.paddedClassCount
	for lane, class := range p.classes {
		index := func(q observable) int { return int(q)*stride + class }
		input, leak := s.input[class], p.leak[lane]
		firing, up, down := unit*sums.Firing[lane], sums.Up[lane], sums.Down[lane]
		v, excess, missing := y[index(meanV)], y[index(lumpedExcess)], y[index(lost)]
		dst[index(beta)] = unit*sums.Next[lane] + (stateWeight-h*(input+leak+s.phi.max))*(y[index(beta)]-firing)
		dst[index(meanV)] = stateWeight*v + h*(input*(1-missing)-leak*v-unit*sums.Moment[lane]-last*excess)
		dst[index(meanS)] = stateWeight*y[index(meanS)] + (up - down)
		dst[index(positiveS)] = stateWeight*y[index(positiveS)] + sums.Positive[lane]
		dst[index(meanK)] = stateWeight*y[index(meanK)] + h*firing
		dst[index(firings)] = stateWeight*y[index(firings)] + h*firing
		s.bound.inputsPerFiring[class] = min(max(sums.Moment[lane]/max(sums.Firing[lane], 1e-300), 1), float64(p.maxThreshold+1))
		dst[index(lumpedExcess)] = stateWeight*excess + h*(input*sums.Lumped[lane]-(leak+last)*excess)
		dst[index(lost)] = stateWeight*missing + (h*firing - up - down)
	}
}
