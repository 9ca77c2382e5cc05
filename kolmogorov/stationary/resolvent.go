package stationary

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// staticShift stands for z = 0. The resolvent then takes a unit mass to π/z, with a relative error of z over the spectral gap.
const staticShift = 1e-20

// A generator is an operator under constant inputs, A = B + R, where R is the inflow from firing.
type generator struct {
	*meanfield.Operator
	inputs meanfield.Inputs
}

// applyChannel returns C_channel u.
func (g generator) applyChannel(channel int, u []float64) []float64 {
	result, band := make([]float64, len(u)), bandLU[float64]{g.Bandwidth, g.Bands[channel+1]}
	if band.values == nil {
		return result
	}
	for i := range u {
		from := max(0, i-g.Bandwidth)
		result[i] = multiplyRow(band.slice(i, from, min(len(u), i+g.Bandwidth+1)), u[from:])
	}
	for _, block := range g.Blocks {
		result[block.Entry] -= floats.Sum(result[block.Start:block.End])
	}
	return result
}

// A killedResolvent applies (z − B)⁻¹. In each block the equation of the entry state is replaced by the balance of
// the block's mass, which has no cancellation however rarely a neuron leaves.
type killedResolvent[T scalar] struct {
	generator
	factors  bandLU[T]
	profile  []T // in each block, the response to a unit inflow at the entry
	balances []blockBalance[T]
}

// A blockBalance says how mass leaves a block: at lossRate in every state, and by the fraction escape of its firings.
type blockBalance[T scalar] struct {
	lossRate, escape T
	mass, firing     T // of the profile
}

// newKilledResolvent counts a firing that leads back to its own block as part of B if keepsReturns.
func newKilledResolvent[T scalar](g generator, z T, keepsReturns bool) *killedResolvent[T] {
	r := &killedResolvent[T]{
		generator: g, factors: bandLU[T]{g.Bandwidth, make([]T, len(g.Bands[0]))},
		profile: make([]T, len(g.Intensity)), balances: make([]blockBalance[T], len(g.Blocks)),
	}
	for channel, input := range [...]float64{1, g.inputs[0], g.inputs[1]} {
		addRealVector(r.factors.values, -input, g.Bands[channel])
	}
	for b := range g.Blocks {
		block, balance := &g.Blocks[b], &r.balances[b]
		balance.lossRate = z
		for _, link := range block.Links {
			balance.lossRate += toScalar[T](link.Weight)
		}
		for _, link := range block.FiringLinks {
			if link.Target != b || !keepsReturns {
				balance.escape += toScalar[T](link.Weight)
			}
		}
		for j := block.Start; j < block.End; j++ {
			*r.factors.at(j, j) += balance.lossRate
		}
		clear(r.factors.slice(block.Entry, block.Entry-g.Bandwidth, block.Entry+g.Bandwidth+1))
		*r.factors.at(block.Entry, block.Entry), r.profile[block.Entry] = 1, 1
	}
	r.factors.factorize()
	for b := range g.Blocks {
		block, balance := &g.Blocks[b], &r.balances[b]
		x := r.profile[block.Start:block.End]
		r.factors.solve(x, block.Start)
		mass, firing := sum(x), dot(g.Intensity[block.Start:], x)
		entry := 1 / (balance.lossRate*mass + balance.escape*firing)
		balance.mass, balance.firing = entry*mass, entry*firing
		scaleVector(entry, x)
	}
	return r
}

// solveBlock overwrites the source x of block b with its solution, and returns the mass and the firing rate of that.
func (r *killedResolvent[T]) solveBlock(b int, x []T) (mass, firing T) {
	block, balance, source := &r.Blocks[b], &r.balances[b], sum(x)
	x[block.Entry-block.Start] = 0
	r.factors.solve(x, block.Start)
	for j, rate := range r.Intensity[block.Start:][:len(x)] {
		mass, firing = mass+x[j], firing+toScalar[T](rate)*x[j]
	}
	inflow := source - balance.lossRate*mass - balance.escape*firing
	addScaled(x, inflow, r.profile[block.Start:block.End])
	return mass + inflow*balance.mass, firing + inflow*balance.firing
}

// addLinks adds the flow along the links of block b, whose masses are x, to dst, which begins at the state offset.
func (r *killedResolvent[T]) addLinks(dst []T, offset, b int, x []T) {
	for _, link := range r.Blocks[b].Links {
		target, rate := dst[r.Blocks[link.Target].Start-offset:r.Blocks[link.Target].End-offset], toScalar[T](link.Weight)
		for j, value := range x {
			target[min(j, len(target)-1)] += rate * value
		}
	}
}

// solve overwrites u with (z − B)⁻¹u.
func (r *killedResolvent[T]) solve(u []T) []T {
	for b := range r.Blocks {
		x := u[r.Blocks[b].Start:r.Blocks[b].End]
		r.solveBlock(b, x)
		r.addLinks(u, 0, b, x)
	}
	return u
}

// A resolvent applies (z − A)⁻¹ by block elimination over the layers. A layer feeds the previous one only through the
// entries of its w blocks, so each step has rank w: the factors take w² operations and w numbers for each state.
// It is not safe for concurrent use.
type resolvent[T scalar] struct {
	*killedResolvent[T]
	layers []layer[T]
	work   []T // for one layer
}

// A layer is the blocks [firstBlock, endBlock), which are the states [start, end).
type layer[T scalar] struct {
	firstBlock, endBlock, start, end int
	// returns holds, for a unit inflow into each block of the previous layer, the masses here until the next firing.
	returns columnSet[T]
	// cycles holds the columns of I − (the firing inflow of returns), eliminated without subtraction (Grassmann, Taksar
	// and Heyman): off the diagonal the signs are reversed, and a last row holds the column sums.
	cycles [][]T
	// ascent takes the inflows of this layer to those that they cause in the previous one.
	ascent columnSet[T]
}

// countFactorEntries returns how many numbers a resolvent stores for its layers.
func countFactorEntries(o *meanfield.Operator) (count int64) {
	for l := 2; l < len(o.Layers); l++ {
		count += int64(o.Layers[l-1]-o.Layers[l-2]) * int64(o.Blocks[o.Layers[l]-1].End-o.Blocks[o.Layers[l-1]].Start)
	}
	return count
}

func newResolvent[T scalar](g generator, z T) *resolvent[T] {
	r := &resolvent[T]{newKilledResolvent(g, z, true), make([]layer[T], len(g.Layers)-1), nil}
	for l := range r.layers {
		first, end := g.Layers[l], g.Layers[l+1]
		r.layers[l] = layer[T]{firstBlock: first, endBlock: end, start: g.Blocks[first].Start, end: g.Blocks[end-1].End}
		r.work = slices.Grow(r.work, r.layers[l].end-r.layers[l].start)
	}
	if len(r.layers) == 1 {
		return r
	}
	var sources [][]T // for a unit inflow into each block of the previous layer: the flow into this one,
	var masses []T    // and the mass in all layers before this one
	for l := range r.layers {
		layer, width := &r.layers[l], len(sources)
		layer.cycles, layer.returns = newMatrix[T](width, width+1), make(columnSet[T], 0, width)
		for j, x := range sources {
			mass, loss := r.solveLayer(layer, x, layer.cycles[j][:width])
			layer.returns, layer.cycles[j][width] = append(layer.returns, viewParts(x)), loss+z*masses[j]
			masses[j] += mass
		}
		for p, pivotColumn := range layer.cycles {
			pivotColumn[p] = 1 / sum(pivotColumn[p+1:])
			for _, column := range layer.cycles[p+1:] {
				column[p] *= pivotColumn[p]
				addScaledVector(column[p+1:], column[p], pivotColumn[p+1:])
			}
		}
		blockCount, next := layer.endBlock-layer.firstBlock, &r.layers[min(l+1, len(r.layers)-1)]
		x, nextMasses := r.work[:layer.end-layer.start], make([]T, blockCount)
		layer.ascent = make(columnSet[T], 0, blockCount)
		sources = newMatrix[T](blockCount, max(0, next.end-layer.end))
		for j, inflow := range newMatrix[T](blockCount, width) {
			b := layer.firstBlock + j
			block := &r.Blocks[b]
			r.addFiring(inflow, layer, b, r.balances[b].firing)
			layer.returns.multiply(x, layer.solveCycles(inflow))
			addScaled(x[block.Start-layer.start:], 1, r.profile[block.Start:block.End])
			r.addLayerLinks(sources[j], layer, x)
			layer.ascent, nextMasses[j] = append(layer.ascent, viewParts(inflow)), r.balances[b].mass+multiplyRow(inflow, masses)
		}
		masses = nextMasses
	}
	return r
}

// addFiring adds the firing of block b to inflow, which has an element for each block of the previous layer.
func (r *resolvent[T]) addFiring(inflow []T, layer *layer[T], b int, firing T) {
	for _, link := range r.Blocks[b].FiringLinks {
		if link.Target != b {
			inflow[link.Target-layer.firstBlock+len(inflow)] += toScalar[T](link.Weight) * firing
		}
	}
}

// solveLayer is solveBlock and addFiring for each block of a layer. It returns the mass, and its loss other than by firing.
func (r *resolvent[T]) solveLayer(layer *layer[T], x, inflow []T) (mass, loss T) {
	for b := layer.firstBlock; b < layer.endBlock; b++ {
		blockMass, firing := r.solveBlock(b, x[r.Blocks[b].Start-layer.start:r.Blocks[b].End-layer.start])
		r.addFiring(inflow, layer, b, firing)
		mass, loss = mass+blockMass, loss+r.balances[b].lossRate*blockMass
	}
	return mass, loss
}

// addLayerLinks adds the flow from the masses x of a layer to dst, which begins with the next layer.
func (r *resolvent[T]) addLayerLinks(dst []T, layer *layer[T], x []T) {
	for b := layer.firstBlock; b < layer.endBlock; b++ {
		r.addLinks(dst, layer.end, b, x[r.Blocks[b].Start-layer.start:r.Blocks[b].End-layer.start])
	}
}

// solveCycles adds to an inflow of the previous layer all that it causes there by its returns to this one.
func (layer *layer[T]) solveCycles(inflow []T) []T {
	for p, column := range layer.cycles {
		if inflow[p] != 0 {
			inflow[p] *= column[p]
			addScaledVector(inflow[p+1:], inflow[p], column[p+1:len(inflow)])
		}
	}
	for p, column := range slices.Backward(layer.cycles) {
		addScaledVector(inflow, inflow[p], column[:p])
	}
	return inflow
}

// solve returns (z − A)⁻¹source. It finds the inflow from firing into every block, and then applies (z − B)⁻¹.
func (r *resolvent[T]) solve(source []T) []T {
	u := slices.Clone(source)
	if len(r.layers) == 1 {
		return r.killedResolvent.solve(u)
	}
	inflows, work := make([]T, len(r.Blocks)), r.work
	for l := range r.layers {
		layer := &r.layers[l]
		x, inflow := u[layer.start:layer.end], inflows[layer.firstBlock-len(layer.cycles):layer.firstBlock]
		r.solveLayer(layer, x, inflow)
		layer.returns.multiply(work[:len(x)], layer.solveCycles(inflow))
		addScaled(x, 1, work[:len(x)])
		r.addLayerLinks(u[layer.end:], layer, x)
	}
	copy(u, source)
	for _, layer := range slices.Backward(r.layers) {
		inflow, width := inflows[layer.firstBlock:layer.endBlock], len(layer.cycles)
		layer.ascent.multiply(work[:width], inflow)
		addScaled(inflows[layer.firstBlock-width:], 1, work[:width])
		for j, value := range inflow {
			u[r.Blocks[layer.firstBlock+j].Entry] += value
		}
	}
	return r.killedResolvent.solve(u)
}

// apply returns (z − A)⁻¹source for a source of mass 0. It removes the mass of the rounding errors along the stationary law.
func (r *resolvent[T]) apply(source []T, law []float64) []T {
	u := r.solve(source)
	mass := sum(u)
	for j, p := range law {
		u[j] -= mass * toScalar[T](p)
	}
	return u
}
