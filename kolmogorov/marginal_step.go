package kolmogorov

import (
	"math"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

// memoryTolerance is the local tolerance of E[S] over all memory columns, in units of that of the pass.
const memoryTolerance = 100

// expand implements [integrate.Expansion].
func (s *marginalSpace) expand(dst, e, y []float64, t, h float64) error {
	if err := s.external.update(s.origin, t); err != nil {
		return err
	}
	s.external.expand(s.externalSeries[:], s.origin, t, h)
	s.dst, s.e, s.y, s.from, s.h, s.norm.isCurrent = dst, e, y, t, h, false
	clear(dst[:s.outputCount()])
	clear(e[:s.outputCount()])
	copy(s.betas[0], s.column(y, beta))
	for s.order, s.factors[0] = 1, 1; s.order <= integrate.TaylorOrder; s.order++ {
		s.factors[s.order] = h / float64(s.order)
		s.runTasks(len(s.blocks), s.expandTaskFunc)
	}
	s.runTasks(len(s.blocks), s.finishTaskFunc)
	return nil
}

// expandTask computes one order of P for a block, from the order before of all β.
func (s *marginalSpace) expandTask(_, task int) {
	b, n := s.blocks[task], s.order
	betas, external := s.betas[(n-1)%2], s.externalSeries[n-1]
	excitation, inhibition := getRow(b.coefficients, inputRow(Excitation, n-1)), getRow(b.coefficients, inputRow(Inhibition, n-1))
	for lane, class := range b.classes {
		excitation[lane] = external[class]
	}
	s.scaling.network.AddInputs(excitation[:], b.classes, betas)
	if b.replicate(excitation); s.inhibition != nil {
		clear(inhibition[:])
		s.inhibition.AddInputs(inhibition[:], b.classes, betas)
		b.replicate(inhibition)
	}
	first := n
	if n == 1 {
		first = 0
		copy(b.orders[0], b.sliceColumn(s.y, 0))
	}
	b.program.Run(first, n, b.variables, b.coefficients, s.factors[:])
	firing, next := getRow(b.orders[n], b.firingRow()), s.betas[n%2]
	for lane, class := range b.classes {
		next[class] = firing[lane]
	}
}

// finishTask completes the step of a block whose P is expanded.
func (s *marginalSpace) finishTask(_, task int) {
	const last = integrate.TaylorOrder
	b := s.blocks[task]
	for q := range observableCount {
		row, values := getRow(b.orders[0], b.observableRow(q)), s.column(s.y, q)
		for lane, class := range b.classes {
			row[lane] = values[class]
		}
	}
	b.program.Run(observableSection, observableSection, b.variables, b.coefficients, s.factors[:])
	b.sumOrders(b.sliceColumn(s.dst, 0), last, 0, b.depth)
	b.lawError = estimateRemainder(b.measureOrder(last-1), b.measureOrder(last)) / lawTolerance
	b.lawError = max(b.lawError, s.advanceMemory(b))

	results := b.orders[last+1]
	b.sumOrders(results, last, b.observableRow(0), b.observableRow(observableCount))
	for q := range observableCount {
		row, values, remainders := b.observableRow(q), s.column(s.dst, q), s.column(s.e, q)
		result, before, final := getRow(results, row), getRow(b.orders[last-1], row), getRow(b.orders[last], row)
		for lane, class := range b.classes {
			values[class], remainders[class] = result[lane], estimateRemainder(math.Abs(before[lane]), math.Abs(final[lane]))
		}
	}
	for lane, class := range b.classes {
		if v := b.laneDepths[lane]; v < b.depth {
			absorbed := &getRow(b.sliceColumn(s.dst, 0), v)[lane]
			s.column(s.dst, lost)[class] += *absorbed
			*absorbed = 0
		}
	}
	if s.stepper.Stats.Accepted%64 == 63 {
		s.restoreMass(b)
	}
	remainders, duration, inputs := s.column(s.e, beta), s.truncation.duration, getRow(results, b.firingRow())
	kernel.Combine(inputs[:], unitWeights[:len(b.inputs)], b.inputs, 0, len(inputs))
	for lane, class := range b.classes { // the steps within one relaxation time add their errors
		s.input[class] = inputs[lane]
		remainders[class] /= min(1, s.h*max(s.parameters[class].Gamma+s.rates.minPositive, s.input[class], 1/duration))
	}
}

// restoreMass removes the drift of the total probability that rounding causes over many steps.
func (s *marginalSpace) restoreMass(b *marginalBlock) {
	law := b.sliceColumn(s.dst, 0)
	for lane, class := range b.classes {
		actual := 0.0
		for v := range b.depth {
			actual += getRow(law, v)[lane]
		}
		factor := (max(s.initial[class].Mass(), 1) - s.column(s.dst, lost)[class]) / actual
		for v := range b.depth {
			getRow(law, v)[lane] *= factor
		}
	}
}

// estimateRemainder estimates what a series omits from the magnitudes of its last two terms, of which one may vanish by chance.
func estimateRemainder(before, last float64) float64 { return last + before/4 }

// advanceMemory takes the columns of E[S/K] over the step, each to the order that it needs, and expands E[S].
// It returns their largest error, on the scale of the local tolerance.
func (s *marginalSpace) advanceMemory(b *marginalBlock) (maxError float64) {
	const last = integrate.TaylorOrder
	scale := math.Inf(1) // an error δ of E[S/K] changes E[S] by at most δ K at the end, or by δ/E[S/K] of itself
	for _, class := range b.classes {
		scale = min(scale, memoryTolerance*max(math.Abs(s.column(s.y, meanS)[class])/s.column(s.y, meanK)[class], 1/b.maxK))
	}
	scale /= float64(len(b.memory) * min(b.replicaCount(), kernel.Width))
	for _, order := range b.orders[:last+1] {
		clear(getRow(order, b.firingSumRow())[:])
	}
	for c := range b.memory {
		column := &b.memory[c]
		*getRow(b.coefficients, nodeRow) = column.nodes
		copy(b.orders[0], b.sliceColumn(s.y, 1+c))
		n := column.order
		b.program.Run(0, n, b.variables, b.coefficients, s.factors[:])
		// A series that ended while its terms were small but still growing would be unstable.
		before, final, maxRemainder := b.measureOrder(n-1), b.measureOrder(n), min(s.norm.tol*scale, b.measureOrder(1)/100)
		for column.order = max(n-1, minMemoryOrder); n < last && !(estimateRemainder(before, final) <= maxRemainder); column.order = n {
			n++
			b.program.Run(n, n, b.variables, b.coefficients, s.factors[:])
			before, final = final, b.measureOrder(n)
		}
		if b.sumOrders(b.sliceColumn(s.dst, 1+c), n, 0, b.depth); n == last {
			maxError = max(maxError, estimateRemainder(before, final)/scale)
		}
	}
	*getRow(b.coefficients, nodeRow) = *getRow(b.coefficients, oneRow)
	for _, order := range b.orders[:last] {
		b.foldReplicas(getRow(order, b.firingSumRow()))
	}
	b.program.Run(memorySection, memorySection, b.variables, b.coefficients, s.factors[:])
	return maxError
}
