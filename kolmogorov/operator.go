package kolmogorov

import (
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/statespace"
)

// The limits of a law. The work grows as the 2.5th power of the mean k, unless the law lies on s = ±k.
const maxOperatorStateCount, maxOperatorMeanK = 3_000_000, 500

// BuildSystem returns the equations for package stationary. It rejects a model that has a stimulus, or a type with
// α > 0 and no forgetting.
func (m Model) BuildSystem(detail meanfield.Detail) (*meanfield.System, error) {
	if err := stimulus.CheckAbsent(m.Stimuli); err != nil {
		return nil, err
	}
	if err := m.Check(0); err != nil {
		return nil, err
	}
	excitation, inhibition := m.Network.SplitBySign()
	s := &meanfield.System{DefaultTol: DefaultTol}
	if s.Weights = append(s.Weights, excitation); inhibition.EdgeCount() > 0 {
		s.Weights = append(s.Weights, inhibition)
	}
	for i := range m.TypeCount() {
		p, phi := m.Type(i), m.TypePhi(i)
		hasThreshold := p.Alpha.Float() > 0
		if hasThreshold && p.Forgetting == 0 {
			return nil, &InputError{Field: "forgetting", Value: "0", Expected: "a rate above 0, or alpha = 0: without forgetting k only grows " +
				"and the threshold moves with it, so no active law is stationary (Theorem 5.1)"}
		}
		if hasThreshold && (s.MemoryRate == 0 || p.Forgetting < s.MemoryRate) {
			s.MemoryRate = p.Forgetting
		}
		s.External = append(s.External, p.Eta)
		s.MaxRate, s.RateScale = max(s.MaxRate, p.Spontaneous+phi.Max()), max(s.RateScale, p.Spontaneous+phi.At(1)+p.Gamma)

		key := populationKey{Parameters: p, phiValues: fmt.Sprint(phi.Values), leak: m.Leak, isInhibited: m.receivesInhibition(i)}
		key.Eta, key.hasMemory = 0, hasThreshold || p.Forgetting > 0 && detail > meanfield.RateDetail
		if phi.Formula != nil {
			key.phi = phi
		}
		fractions, dynamics := []float64{1}, m
		if key.isSymmetric = key.hasMemory && !hasThreshold && p.P < 1 && detail == meanfield.MeanDetail; key.isSymmetric {
			fractions, dynamics.PerType, dynamics.Parameters = []float64{0, 1}, nil, p
			dynamics.P = 1
		} else if key.hasMemory && p.P == 1 { // s = k and s = −k are closed, and s/k is a martingale
			mean := m.InitialLaw(i).Expect(func(x statespace.State) float64 { return float64(x.S) / float64(x.K) }) / m.InitialLaw(i).Mass()
			fractions, s.IsReducible = []float64{0, (1 + mean) / 2, (1 - mean) / 2}, true
		}
		for n, fraction := range fractions {
			if key.side = [...]int{0, 1, -1}[n]; fraction < 1e-15 {
				continue
			}
			pop := &population{populationKey: key, phi: phi, transitions: dynamics.ListTransitions(i)}
			if detail < meanfield.LawDetail {
				pop.lumpingLevel, _ = m.FindLumpingLevel(i)
			}
			s.Populations = append(s.Populations, meanfield.Population{Type: i, Fraction: fraction, Key: key, Discretize: pop.discretize})
		}
	}
	return s, nil
}

type populationKey struct {
	Parameters
	phi                    *PhiFunction // if it is a formula
	phiValues              string
	leak                   LeakKind
	isInhibited, hasMemory bool
	side                   int  // ±1 if the law lies on s = ±k, else 0
	isSymmetric            bool // E[s] = 0 and s affects nothing else, so the chain keeps only k, on s = k
}

// A population builds the operators of one closed class of a type.
type population struct {
	populationKey
	phi          *PhiFunction
	transitions  []Transition
	lumpingLevel func(s, k int) int // nil if every v is kept
}

// A chain is the [meanfield.Discretization] of a population. Each column (s, k) is a block of the levels v = 0, 1, ...
// A jump out of the window does not change (s, k), and one above the top level stays there.
type chain struct {
	*population
	window       memoryWindow     // nil for the marginal of v
	margin       int              // the number of levels above the threshold, without lumping
	lumpingError float64          // bounds the probability that a threshold overtakes a lumped level between two spikes
	inputs       meanfield.Inputs // for which it was last adapted
	roundCount   int              // of adaptations to those inputs

	operator   *meanfield.Operator
	columns    []statespace.State
	isBoundary []bool // by column
	refine     func() (*meanfield.Operator, error)
}

func (p *population) discretize(inputs meanfield.Inputs, tol float64, previous *meanfield.Operator) (*meanfield.Operator, error) {
	c := chain{population: p, margin: len(p.phi.Values) + 8, lumpingError: tol}
	isSilent := p.Spontaneous == 0 && (inputs[0] == 0 || p.phi.Max() == 0)
	if p.hasMemory && !isSilent {
		c.window = memoryWindow{1: {0, 2}}.dilate(4, p.side)
	}
	if previous != nil {
		if old := previous.Discretization.(*chain); (old.window == nil) == (c.window == nil) && old.side == p.side {
			if old.populationKey == p.populationKey && old.lumpingError <= c.lumpingError {
				return previous, nil
			}
			c.window, c.margin = old.window, max(c.margin, old.margin)
		}
	}
	return c.assemble()
}

// findTopLevel returns the highest v of a column.
func (c *chain) findTopLevel(s, k int) int {
	if c.lumpingLevel == nil {
		return c.Alpha.Threshold(s) + c.margin
	}
	// A lower level than the exact one will do, if s is unlikely to rise that far before the neuron leaks or fires.
	riseRate := c.Forgetting * float64(k-s) / 2
	riseCount := math.Log(c.lumpingError) / math.Log(riseRate/(riseRate+c.Gamma+c.computeLumpedFiringRate()))
	if !(riseCount >= 0 && riseCount < float64(k)) {
		return c.lumpingLevel(s, k)
	}
	return min(c.lumpingLevel(s, k), max(c.Alpha.Threshold(s+int(riseCount))+1, len(c.phi.Values)))
}

func (p *population) computeLumpedFiringRate() float64 { return p.Spontaneous + p.phi.At(math.MaxInt) }

// assemble builds the operator of a copy of the chain from the transitions.
func (c chain) assemble() (*meanfield.Operator, error) {
	c.columns = c.window.listColumns()
	if c.window == nil { // s = −1 has the lowest threshold, so a silent type is least stable there
		c.columns = []statespace.State{{S: -1, K: 1}}
		if !c.hasMemory || c.side > 0 {
			c.columns[0].S = 1
		}
	}
	o := &meanfield.Operator{Discretization: &c, Bandwidth: 1, Blocks: make([]meanfield.Block, len(c.columns))}
	c.operator, c.isBoundary = o, make([]bool, len(c.columns))
	c.refine = sync.OnceValues(func() (*meanfield.Operator, error) {
		next := c
		next.window, next.margin, next.lumpingError = c.window.dilate(2+len(c.window)/50, c.side), c.margin*3/2, c.lumpingError/100
		return next.assemble()
	})
	stateCount, maxLevel := 0, 0
	for b, x := range c.columns {
		if b == 0 || x.K != c.columns[b-1].K {
			o.Layers = append(o.Layers, b)
		}
		top := c.findTopLevel(x.S, x.K)
		o.Blocks[b] = meanfield.Block{Start: stateCount, End: stateCount + top + 1, Entry: stateCount}
		stateCount, maxLevel = stateCount+top+1, max(maxLevel, top)
	}
	if stateCount > maxOperatorStateCount || maxLevel > maxOperatorStateCount/30 {
		return nil, fmt.Errorf("%w: it spreads over %d states, up to k = %d and v = %d", meanfield.ErrOversizedLaw, stateCount, c.columns[0].K, maxLevel)
	}
	for v := 1; v <= maxLevel; v++ {
		if err := c.phi.CheckAt(v); err != nil {
			return nil, err
		}
	}
	o.Intensity, o.Layers = make([]float64, stateCount), append(o.Layers, len(c.columns))
	findColumn, links := c.window.buildIndex(), make([]meanfield.Link, 0, 4*len(c.columns))
	for _, t := range c.transitions {
		if o.Bands[t.Channel] == nil {
			o.Bands[t.Channel] = make([]float64, 3*stateCount)
		}
		ratesByThreshold := make([][]float64, maxLevel+1)
		for b, x := range c.columns {
			block, firstLink := &o.Blocks[b], len(links)
			for _, step := range t.Steps {
				if weight := step.Weight(x.S, x.K); weight > 0 {
					target, found := findColumn(t.Target(x, step))
					if !found {
						target, c.isBoundary[b] = b, true
					}
					if found || t.EmitsSpike {
						links = append(links, meanfield.Link{Target: target, Weight: weight})
					}
				}
			}
			if t.Potential == KeepPotential {
				block.Links = links[firstLink:]
				continue
			}
			threshold := c.Alpha.Threshold(x.S)
			rates := ratesByThreshold[threshold]
			for v := len(rates); v < block.End-block.Start; v++ {
				rates = append(rates, t.PotentialRate(v, threshold))
			}
			ratesByThreshold[threshold], rates = rates, rates[:block.End-block.Start]
			if t.EmitsSpike {
				block.FiringLinks = links[firstLink:]
				copy(o.Intensity[block.Start:], rates)
			}
			shift, band := t.Target(statespace.State{}, MemoryStep{}).V, o.Bands[t.Channel]
			for v, rate := range rates {
				if j := block.Start + v; rate > 0 && j+shift < block.End {
					band[o.Index(j, j)] -= rate
					if shift != 0 {
						band[o.Index(j+shift, j)] += rate
					}
				}
			}
		}
	}
	return o, nil
}

// Adapt implements [meanfield.Discretization].
func (c *chain) Adapt(law []float64, inputs meanfield.Inputs, tol float64) (*meanfield.Operator, error) {
	next, hasChanged := *c, false
	if next.inputs, next.roundCount = inputs, c.roundCount+1; inputs != c.inputs {
		next.roundCount = 1
	}
	maxMass := tol
	if c.window != nil && c.side == 0 { // s/k relaxes at the rate 2d(1 − p), so an error accumulates for that long
		maxMass *= min(1, 2*(1-c.P))
	}
	var boundaryMass, topMass float64
	var occupied memoryWindow
	for b, block := range c.operator.Blocks {
		mass := 0.0
		for _, p := range law[block.Start:block.End] {
			mass += math.Abs(p)
		}
		if x := c.columns[b]; mass > maxMass/float64(20*next.roundCount*next.roundCount) { // the falling threshold ends any cycle
			occupied = occupied.include(x.K, (x.K+x.S)/2, (x.K+x.S)/2+1)
		}
		boundaryMass += mass * indicator(c.isBoundary[b])
		topMass += math.Abs(law[block.End-1]) * float64(block.End-block.Start)
	}
	if c.lumpingLevel == nil && topMass > tol/100 {
		next.margin, hasChanged = c.margin*3/2, true
	}
	if meanK := floats.Dot(law, c.operator.Intensity) / c.Forgetting; len(c.window) > maxOperatorMeanK/5 && meanK > maxOperatorMeanK && c.side == 0 {
		return nil, fmt.Errorf("%w: with forgetting = %g the mean k is about %.2g, and the limit is %d", meanfield.ErrOversizedLaw, c.Forgetting, meanK, maxOperatorMeanK)
	}
	if c.window != nil && boundaryMass > maxMass {
		// The law has a Gaussian tail, so the missing width follows from the mass on the boundary.
		growth := 1 - math.Sqrt(max(0, math.Log(boundaryMass)/math.Log(maxMass)))
		next.window, hasChanged = occupied.dilate(2+int(growth*4*math.Sqrt(float64(len(occupied)))), c.side), true
	} else if trimmed := occupied.dilate(2, c.side); c.window != nil && 4*trimmed.countColumns() < 3*len(c.columns)-20 {
		next.window, hasChanged = trimmed, true
	}
	if !hasChanged {
		return nil, nil
	}
	return next.assemble()
}

// Refine implements [meanfield.Discretization].
func (c *chain) Refine() (*meanfield.Operator, error) { return c.refine() }

// FindSpectralEdge implements [meanfield.Discretization]. Far above the threshold v is a random walk that ends at a
// constant rate. If the walk drifts down, it also leaves that region, at the rate (√a⁻ − √a⁺)².
func (c *chain) FindSpectralEdge(inputs meanfield.Inputs) float64 {
	drift := max(0, math.Sqrt(inputs[1])-math.Sqrt(inputs[0]))
	rate := c.Gamma + c.computeLumpedFiringRate() + drift*drift
	if c.lumpingLevel != nil || c.leak == DecrementLeak && c.Gamma > 0 || inputs[0] == 0 || !(rate >= 0) {
		return math.Inf(-1)
	}
	return -rate
}

// ComputeMeans implements [meanfield.Discretization]. It returns the means of v, s, k and α s⁺.
func (c *chain) ComputeMeans(law []float64, inputs meanfield.Inputs) []float64 {
	var meanV, meanS, meanK, positiveS, deficit, beta float64
	lumpedRate := c.computeLumpedFiringRate()
	for b, block := range c.operator.Blocks {
		s, k := float64(c.columns[b].S), float64(c.columns[b].K)
		for v, p := range law[block.Start:block.End] {
			rate := c.operator.Intensity[block.Start+v]
			meanV, meanS, meanK, positiveS = meanV+p*float64(v), meanS+p*s, meanK+p*k, positiveS+p*max(s, 0)
			deficit, beta = deficit+p*float64(v)*(lumpedRate-rate), beta+p*rate
		}
	}
	if c.lumpingLevel != nil && inputs[0] > 0 { // from E[V]′ = a⁺ − γ E[V] − E[Vλ] = 0
		meanV = (inputs[0] + deficit) / (c.Gamma + lumpedRate)
	}
	threshold := c.Alpha.Float() * positiveS
	switch {
	case c.isSymmetric && c.window != nil:
		meanS = 0
	case c.window != nil:
	case c.Forgetting == 0 && beta > 0:
		meanS, meanK = math.NaN(), math.Inf(1)
	case c.Forgetting == 0:
		meanS, meanK = math.NaN(), math.NaN()
	case c.side == 0 || c.isSymmetric: // any mixture of s = ±1 is stationary
		if meanS = math.NaN(); c.Alpha.Float() > 0 {
			threshold = math.NaN()
		}
	default:
		meanS = float64(c.side)
	}
	return []float64{meanV, meanS, meanK, threshold}
}

// AddLaw implements [meanfield.Discretization].
func (c *chain) AddLaw(dst *meanfield.Law, law []float64, fraction float64) {
	for b, block := range c.operator.Blocks {
		for v, p := range law[block.Start:block.End] {
			if x := c.columns[b]; p > 1e-20 {
				dst.Atoms = append(dst.Atoms, statespace.Atom{V: v, S: x.S, K: x.K, P: fraction * p})
			}
		}
	}
}
