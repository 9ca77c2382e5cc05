// Package columns applies the generator of any Elephant model on a truncated state space that follows the law.
//
// A column holds the levels v = 0, 1, ... of one memory state (s, k), and a tile four columns in the lanes of a vector.
// An [Index] lists the tiles of a law, each with its own depth, and applies the transitions of a [Generator] to them.
// Mass that leaves the index is lost.
package columns

// A Generator holds the transitions of one type, in three forms.
type Generator struct {
	// Moves change v alone, at rates that do not depend on the threshold.
	Moves []Move
	// A firing resets v at FiringRate, and takes one of FiringSteps, whose weights add up to 1.
	FiringRate  func(v, threshold int) float64
	FiringSteps []Step
	// MemorySteps keep v. Their weights are rates.
	MemorySteps []Step

	Threshold func(s int) int
	// LumpingLevel, if set, returns the lowest v from which all levels of a column are equivalent.
	LumpingLevel func(s, k int) int
	// CheckLevel returns an error if the rates are invalid at a level v >= 1.
	CheckLevel func(v int) error
	// ProjectsMemory replaces each (s, k) by the mixture of (±k, k) with the same mean. That keeps the means of s and k
	// and the law of v if the threshold is constant, since the weights of the steps are linear in s.
	ProjectsMemory bool

	firingRates  map[int][]float64 // by threshold, then level
	checkedLevel int
}

// A Move resets v, or adds Shift = ±1 to it, at Rate times the value of its channel. Channel 0 is constant.
type Move struct {
	Channel, Shift int
	Resets         bool
	Rate           func(v, threshold int) float64
}

// A Step changes (s, k).
type Step struct {
	DeltaS, DeltaK int
	Weight         func(s, k int) float64
}

type memory struct{ s, k int }

// project calls visit for each column that represents a memory state, with its part of the weight.
func (g *Generator) project(m memory, weight float64, visit func(to memory, weight float64)) {
	if !g.ProjectsMemory {
		visit(m, weight)
		return
	}
	for _, sign := range [...]int{-1, 1} {
		if count := m.k + sign*m.s; count > 0 {
			visit(memory{sign * m.k, m.k}, weight*float64(count)/float64(2*m.k))
		}
	}
}

// tabulateFiringRates returns the firing rates of the levels below depth, in a tile of the given s.
func (g *Generator) tabulateFiringRates(s, depth int) ([]float64, error) {
	for ; g.checkedLevel+1 < depth; g.checkedLevel++ {
		if err := g.CheckLevel(g.checkedLevel + 1); err != nil {
			return nil, err
		}
	}
	threshold := min(g.Threshold(s), depth) // higher thresholds give the same rates
	rates := g.firingRates[threshold]
	if len(rates) < depth {
		for v := len(rates); v < depth; v++ {
			rates = append(rates, g.FiringRate(v, threshold))
		}
		if g.firingRates == nil {
			g.firingRates = map[int][]float64{}
		}
		g.firingRates[threshold] = rates
	}
	return rates[:depth], nil
}
