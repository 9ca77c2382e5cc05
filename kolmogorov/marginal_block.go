package kolmogorov

import (
	"slices"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

// minMemoryOrder is the lowest order at which the series of a memory column may end.
const minMemoryOrder = 3

// A marginalBlock is up to [kernel.RowWidth] classes of a [marginalSpace], one in each lane. If they fill at most half
// the lanes, they are replicated, and the replicas share the memory columns among them.
type marginalBlock struct {
	classes  []int
	topLevel int // which lumps all higher ones, once the depth reaches it
	depth    int // the number of levels
	// Each class has rates only on the levels that it needs, since those of higher ones may be large or invalid.
	// The next level absorbs the mass that it loses in a step.
	laneDepths [kernel.RowWidth]int
	base       int // of its part of the state: P, and then the memory columns
	memory     []memoryColumn
	maxK       float64 // that the quadratures cover

	program                 *kernel.Program
	variables, coefficients []float64
	orders                  [][]float64 // the variables, by Taylor order; two more hold intermediate results
	inputs                  [][]float64 // the rows of the input channels
	maxConstantRates        row         // of leaving a level
	lawError                float64     // of the trial step
}

type row = [kernel.RowWidth]float64

type memoryColumn struct {
	nodes row
	order int // at which to first test its series for convergence
}

func getRow(rows []float64, index int) *row { return (*row)(rows[index*kernel.RowWidth:]) }

// The rows of coefficients.
const (
	oneRow         = iota
	nodeRow        // z
	biasRow        // 2p − 1
	excessDecayRow // minus the rate at which the top level is reset
	firstInputRow
	firstLevelRow = firstInputRow + int(ChannelCount-Excitation)*integrate.TaylorOrder

	// Each level has v, its firing rate, and a rate for each channel and change of v.
	changeCount  = int(ResetPotential) + 1
	rowsPerLevel = 2 + int(ChannelCount)*changeCount
)

// inputRow holds a Taylor coefficient of an input channel.
func inputRow(c Channel, order int) int {
	return firstInputRow + int(c-Excitation)*integrate.TaylorOrder + order
}

func potentialRow(v int) int  { return firstLevelRow + v*rowsPerLevel }
func firingRateRow(v int) int { return potentialRow(v) + 1 }

// rateRow holds the rate of the jumps from v without a spike; for KeepPotential, the diagonal of the generator.
func rateRow(v int, c Channel, change PotentialChange) int {
	return potentialRow(v) + 2 + int(c)*changeCount + int(change)
}

// The rows of each order are the levels of a column, its firing rate, the sum of that over the columns, and the observables.
func (b *marginalBlock) firingRow() int                 { return b.depth }
func (b *marginalBlock) firingSumRow() int              { return b.depth + 1 }
func (b *marginalBlock) observableRow(q observable) int { return b.depth + 2 + int(q) }

// Section n of a block's program computes order n of a column. Two more follow.
const (
	observableSection = integrate.TaylorOrder + 1 + iota // the series of the observables, from that of P
	memorySection                                        // that of E[S], from the firings of the memory columns
)

func (b *marginalBlock) isLumped() bool { return b.depth > b.topLevel }

func (b *marginalBlock) replicaCount() int { return kernel.RowWidth / len(b.classes) }

func (b *marginalBlock) countFloats() int { return (1 + len(b.memory)) * b.depth * kernel.RowWidth }

// sliceColumn returns a column of a state; column 0 is P.
func (b *marginalBlock) sliceColumn(y []float64, column int) []float64 {
	size := b.depth * kernel.RowWidth
	return y[b.base+column*size:][:size]
}

// replicate copies the lanes of the classes to their replicas.
func (b *marginalBlock) replicate(r *row) {
	for lane, value := range r[:len(b.classes)] {
		for replica := lane + len(b.classes); replica < len(r); replica += len(b.classes) {
			r[replica] = value
		}
	}
}

// foldReplicas adds the replicas to the lanes of the classes.
func (b *marginalBlock) foldReplicas(r *row) {
	for lane, sum := range r[:len(b.classes)] {
		for replica := lane + len(b.classes); replica < len(r); replica += len(b.classes) {
			sum += r[replica]
		}
		r[lane] = sum
	}
}

var unitWeights = slices.Repeat([]float64{1}, firstLevelRow)

// sumOrders writes to dst the series of the rows from first to before end, up to an order, at the end of the step.
func (b *marginalBlock) sumOrders(dst []float64, order, first, end int) {
	kernel.Combine(dst, unitWeights[:order+1], b.orders[:order+1], first*kernel.RowWidth, end*kernel.RowWidth)
}

// measureOrder returns a bound on the L1 norm, in any lane, of an order of the current column.
func (b *marginalBlock) measureOrder(order int) float64 {
	var sum kernel.Vector
	kernel.AbsSum(&sum, b.orders[order][:b.depth*kernel.RowWidth])
	return max(sum[0], sum[1], sum[2], sum[3])
}

// setRates fills in the coefficients for the current depth, from the declared transitions.
func (b *marginalBlock) setRates(m Model) {
	b.coefficients, b.maxConstantRates = make([]float64, potentialRow(b.depth)*kernel.RowWidth), row{}
	for lane, class := range b.classes {
		add := func(index int, value float64) { getRow(b.coefficients, index)[lane] += value }
		add(oneRow, 1)
		add(nodeRow, 1)
		add(biasRow, 2*m.Type(class).P-1)
		transitions := m.ListTransitions(class)
		for v := range b.laneDepths[lane] {
			add(potentialRow(v), float64(v))
			for _, t := range transitions {
				rate := t.PotentialRate(v, 0)
				if v == b.topLevel && t.Potential == RaisePotential {
					continue
				}
				if add(rateRow(v, t.Channel, KeepPotential), -rate); t.EmitsSpike {
					add(firingRateRow(v), rate)
				} else {
					add(rateRow(v, t.Channel, t.Potential), rate)
				}
			}
			diagonal := getRow(b.coefficients, rateRow(v, Constant, KeepPotential))[lane]
			getRow(b.coefficients, excessDecayRow)[lane], b.maxConstantRates[lane] = diagonal, max(b.maxConstantRates[lane], -diagonal)
		}
	}
	for index := range potentialRow(b.depth) {
		b.replicate(getRow(b.coefficients, index))
	}
	b.inputs = slices.Collect(slices.Chunk(b.coefficients[firstInputRow*kernel.RowWidth:firstLevelRow*kernel.RowWidth], kernel.RowWidth))
}

// compile allocates the variables, and finds the program for the pattern of the coefficients among programs or adds it.
func (b *marginalBlock) compile(programs map[string]*kernel.Program) {
	size := b.observableRow(observableCount) * kernel.RowWidth
	b.variables = make([]float64, (integrate.TaylorOrder+int(ChannelCount))*size)
	b.orders = slices.Collect(slices.Chunk(b.variables, size))
	pattern := make([]byte, potentialRow(b.depth))
	for index := range pattern {
		if index == oneRow && b.isLumped() || index >= firstLevelRow && *getRow(b.coefficients, index) != (row{}) {
			pattern[index] = 1
		}
	}
	if b.program = programs[string(pattern)]; b.program == nil {
		b.program = (&programBuilder{marginalBlock: b, pattern: pattern}).build()
		programs[string(pattern)] = b.program
	}
}
