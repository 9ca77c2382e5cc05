package stationary

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A rateTable interpolates F and its gains between nodes that it solves on first use, so that the starts of a search share
// their work. The nodes of each channel lie at RateScale sinh(u)/4, on dyadic grids of u. It is not safe for concurrent use.
type rateTable struct {
	*problem
	populations map[any]*tableNodes // by key
	search      *Search             // records the laws that exist and are unresolved
}

type tableNodes struct {
	byPosition     map[[2]float64]*equilibrium // nil where the law is unresolved
	resolved       []*equilibrium
	oversizedInput float64 // the least excitation at which a law was too large; each such attempt takes seconds
}

// interpolateRates returns the problem with a table in place of its equilibria.
func (p problem) interpolateRates(search *Search) *problem {
	p.table = &rateTable{new(p), map[any]*tableNodes{}, search}
	return &p
}

func (t *rateTable) getInputScale() float64 { return max(t.RateScale, 1e-3) / 4 }

func (t *rateTable) getNode(population meanfield.Population, position [2]float64) (*equilibrium, error) {
	nodes := t.populations[population.Key]
	if nodes == nil {
		nodes = &tableNodes{byPosition: map[[2]float64]*equilibrium{}, oversizedInput: math.Inf(1)}
		t.populations[population.Key] = nodes
	}
	if e, ok := nodes.byPosition[position]; ok {
		return e, nil
	}
	inputs := meanfield.Inputs{t.getInputScale() * math.Sinh(position[0]), t.getInputScale() * math.Sinh(position[1])}
	if inputs[0] >= nodes.oversizedInput {
		return nil, nil
	}
	var nearest *meanfield.Operator
	distance := math.Inf(1)
	for _, e := range nodes.resolved {
		if d := floats.Distance(e.inputs[:], inputs[:], 1); d < distance {
			nearest, distance = e.Operator, d
		}
	}
	e, err := t.solveEquilibrium(population, nearest, inputs, searchTol, false)
	if errors.Is(err, meanfield.ErrOversizedLaw) {
		nodes.oversizedInput = inputs[0]
	}
	if errors.Is(err, meanfield.ErrUnresolvedLaw) {
		if errors.Is(err, meanfield.ErrOversizedLaw) || errors.Is(err, meanfield.ErrMetastableLaw) { // otherwise no law is stationary there
			t.search.recordUnresolved(err)
		}
		err = nil
	} else if err == nil {
		e.law, e.sources, nodes.resolved = nil, nil, append(nodes.resolved, e)
	}
	nodes.byPosition[position] = e
	return e, err
}

// estimateEquilibrium returns an equilibrium that has only inputs, a rate and gains. It halves the cell until the tangent planes
// at the corners agree. The mean of their interpolant and that of the values is exact for a quadratic.
func (t *rateTable) estimateEquilibrium(population meanfield.Population, inputs meanfield.Inputs) (*equilibrium, error) {
	const maxSpacing, minSpacing, unresolvedSpacing = 1.0, 1.0 / 128, 1.0 / 4
	u := [2]float64{math.Asinh(inputs[0] / t.getInputScale()), math.Asinh(inputs[1] / t.getInputScale())}
nextSpacing:
	for spacing := maxSpacing; ; spacing /= 2 {
		var nodes []*equilibrium
		var low, high meanfield.Inputs
		for corner := range 1 << len(t.Weights) {
			position := [2]float64{math.Floor(u[0]/spacing) + float64(corner&1), math.Floor(u[1]/spacing) + float64(corner>>1)}
			node, err := t.getNode(population, [2]float64{spacing * position[0], spacing * position[1]})
			switch {
			case err != nil:
				return nil, err
			case node == nil && spacing <= unresolvedSpacing:
				return nil, meanfield.ErrUnresolvedLaw
			case node == nil:
				continue nextSpacing
			}
			nodes = append(nodes, node)
			low, high = nodes[0].inputs, node.inputs
		}
		e, tangents := &equilibrium{inputs: inputs, gains: make([]float64, len(t.Weights))}, make([]float64, 0, 5)
		for _, node := range nodes {
			weight, tangent := 1.0, node.rate
			for channel, gain := range node.gains {
				offset := inputs[channel] - node.inputs[channel]
				weight, tangent = weight*(1-math.Abs(offset)/(high[channel]-low[channel])), tangent+gain*offset
			}
			addScaled(e.gains, weight, node.gains)
			e.rate, tangents = e.rate+weight*(node.rate+tangent)/2, append(tangents, tangent)
		}
		tangents = append(tangents, e.rate)
		if e.rate = max(0, e.rate); spacing <= minSpacing || slices.Max(tangents)-slices.Min(tangents) <= 0.05*e.rate+searchTol*t.RateScale {
			return e, nil
		}
	}
}
