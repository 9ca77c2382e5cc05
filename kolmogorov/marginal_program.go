package kolmogorov

import (
	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/statespace"
)

// A programBuilder writes the recurrences for the Taylor coefficients of a block, with the step as the unit of time:
//
//	x_n = h/n · (Σ_c G_c Σ_j a_(c,j) x_(n−1−j) + z (λ·x_(n−1)) δ_0),
//
// where G_c is the generator of channel c without the inflow by firing. Factor 0 is 1, and factor n is h/n.
type programBuilder struct {
	*marginalBlock
	kernel.Program
	pattern []byte // by row of coefficients: 0 if it is zero in every lane
}

// locate returns the index among all variables of a row of an order.
func (p *programBuilder) locate(order, index int) int {
	return order*p.observableRow(observableCount) + index
}

func (p *programBuilder) multiply(coefficient, order, index int) kernel.Product {
	return kernel.Product{Coefficient: coefficient, Variable: p.locate(order, index)}
}

// convolve returns the terms of an order of the input a_c times level v.
func (p *programBuilder) convolve(c Channel, order, v int) []kernel.Product {
	products := make([]kernel.Product, order+1)
	for j := range products { // the newest coefficient last, so that the sum can start before it is known
		products[j] = p.multiply(inputRow(c, order-j), j, v)
	}
	return products
}

// sumLevels returns the terms of Σ_v coefficient(v) x(v), for an order of x.
func (p *programBuilder) sumLevels(coefficientRow func(v int) int, order int) (products []kernel.Product) {
	for v := range p.depth {
		if p.pattern[coefficientRow(v)] != 0 {
			products = append(products, p.multiply(coefficientRow(v), order, v))
		}
	}
	return products
}

func (p *programBuilder) build() *kernel.Program {
	for n := range integrate.TaylorOrder + 1 {
		if n > 0 {
			p.addLevels(n)
		}
		p.AddSum(p.locate(n, p.firingRow()), 0, p.sumLevels(firingRateRow, n)...)
		p.AddSum(p.locate(n, p.firingSumRow()), 0, p.multiply(oneRow, n, p.firingSumRow()), p.multiply(oneRow, n, p.firingRow()))
		p.EndSection()
	}
	for n := range integrate.TaylorOrder + 1 {
		p.addObservables(n)
	}
	p.EndSection()
	for n := 1; n <= integrate.TaylorOrder; n++ { // E[S]′ = (2p − 1) E[λ S/K]
		p.AddSum(p.locate(n, p.observableRow(meanS)), n, p.multiply(biasRow, n-1, p.firingSumRow()))
	}
	p.EndSection()
	return &p.Program
}

// addLevels adds the recurrence for order n of a column.
func (p *programBuilder) addLevels(n int) {
	inflows := make([][]kernel.Product, p.depth+1) // what leaves the last level is dropped
	inflows[0] = append(inflows[0], p.multiply(nodeRow, n-1, p.firingRow()))
	for v := range p.depth {
		for c := range ChannelCount {
			if p.pattern[rateRow(v, c, KeepPotential)] == 0 {
				continue
			}
			order := n - 1
			if c != Constant {
				order = integrate.TaylorOrder + int(c)
				p.AddSum(p.locate(order, v), 0, p.convolve(c, n-1, v)...)
			}
			for change := range PotentialChange(changeCount) {
				if rate := rateRow(v, c, change); p.pattern[rate] != 0 {
					target := Transition{Potential: change}.Target(statespace.State{V: v}, MemoryStep{}).V
					inflows[target] = append(inflows[target], p.multiply(rate, order, v))
				}
			}
		}
	}
	for v := range p.depth {
		p.AddSum(p.locate(n, v), n, inflows[v]...)
	}
}

// addObservables adds order n of the observables that follow from P. Inputs to the last level raise the lumped
// potential X, or are lost.
func (p *programBuilder) addObservables(n int) {
	locate := func(q observable) int { return p.locate(n, p.observableRow(q)) }
	if n > 0 {
		if overflow := p.convolve(Excitation, n-1, p.depth-1); p.isLumped() {
			p.AddSum(locate(lumpedExcess), n, append(overflow, p.multiply(excessDecayRow, n-1, p.observableRow(lumpedExcess)))...)
		} else {
			p.AddSum(locate(lost), n, overflow...)
		}
		p.AddSum(locate(firings), n, p.multiply(oneRow, n-1, p.firingRow()))
		p.AddSum(locate(meanK), n, p.multiply(oneRow, n-1, p.firingRow()))
	}
	p.AddSum(locate(beta), 0, p.multiply(oneRow, n, p.firingRow()))
	p.AddSum(locate(meanV), 0, append(p.sumLevels(potentialRow, n), p.multiply(oneRow, n, p.observableRow(lumpedExcess)))...)
}
