package vlasov

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

const (
	maxOperatorElementCount = 4000
	maxOperatorWidth        = 1e7 // in diffusion lengths
	maxTailPeclet           = 5   // of an element that resolves an exponential tail relative to its size
	// stationaryDuration is the time scale of a model whose drift and intensity have none near the reset.
	stationaryDuration = 100
)

// BuildSystem returns the equations for package stationary. It rejects a model that has a stimulus.
func (m Model) BuildSystem(meanfield.Detail) (*meanfield.System, error) {
	if err := stimulus.CheckAbsent(m.Stimuli); err != nil {
		return nil, err
	}
	if err := m.Check(); err != nil {
		return nil, err
	}
	m.Initial, m.InitialDensities = []Gaussian{{Mean: m.Type(0).Reset}}, nil
	groups, err := newTypeGroups(m, stationaryDuration)
	if err != nil {
		return nil, err
	}
	s := &meanfield.System{
		External: make([]float64, m.TypeCount()), Populations: make([]meanfield.Population, m.TypeCount()), MaxRate: math.Inf(1), DefaultTol: DefaultTol,
	}
	s.Weights = append(s.Weights, m.Network)
	for _, g := range groups {
		g.createScanners()
		s.RateScale = max(s.RateScale, 1/g.timeScale)
		for _, i := range g.types {
			s.Populations[i] = meanfield.Population{Type: i, Fraction: 1, Key: g.computeKey(), Discretize: g.discretize}
		}
	}
	return s, nil
}

// A stationaryMesh is the [meanfield.Discretization] of a type. Its states are the nodes, in one block. An end node holds
// the mass that has crossed it, until that fires if the drift there points outwards. Otherwise it soon returns to the reset.
type stationaryMesh struct {
	discretization
	group       *typeGroup
	input       float64   // for which the upwind damping was set
	kinks       []float64 // the edges that lie on a feature of the model
	rays        [2]ray
	isInherited bool // the edges were adapted to another input or other parameters
	refine      func() (*meanfield.Operator, error)
}

// discretize keeps the previous operator of the same parameters while the input changes the drift but little.
// Otherwise it keeps what still holds of its edges and samples.
func (g *typeGroup) discretize(inputs meanfield.Inputs, _ float64, previous *meanfield.Operator) (*meanfield.Operator, error) {
	if previous == nil {
		edges := []float64{-2, -1, -0.25, 0, 0.25, 1, 2}
		floats.Scale(g.diffusionLength, edges)
		floats.AddConst(g.Reset, edges)
		return (&stationaryMesh{group: g, rays: g.sampleRays()}).assemble(edges, inputs[0], false)
	}
	old := previous.Discretization.(*stationaryMesh)
	key, oldKey, edges := g.computeKey(), old.group.computeKey(), slices.Clone(old.mesh.Edges())
	if key == oldKey {
		if math.Abs(inputs[0]-old.input) <= (math.Abs(old.input)+g.diffusionLength/g.timeScale)/4 {
			return previous, nil
		}
		return old.assemble(edges, inputs[0], true)
	}
	if g.Reset <= edges[1] || g.Reset >= edges[len(edges)-2] || math.Abs(math.Log(g.diffusionLength/old.group.diffusionLength)) > 0.5 {
		return g.discretize(inputs, 0, nil)
	}
	next := &stationaryMesh{group: new(*g), rays: old.rays}
	if key.drift != oldKey.drift || g.Reset != old.group.Reset {
		next.rays = g.sampleRays()
	}
	if key.drift == oldKey.drift && key.intensity == oldKey.intensity {
		next.kinks, next.group.driftScanner, next.group.intensityScanner = old.kinks, old.group.driftScanner, old.group.intensityScanner
	}
	edges = slices.DeleteFunc(edges, func(x float64) bool {
		return x == old.group.Reset || slices.Contains(old.kinks, x) || math.Abs(x-g.Reset) < 1e-3*g.diffusionLength
	})
	if operator, err := next.assemble(slices.Concat(edges, next.kinks, []float64{g.Reset}), inputs[0], true); err == nil {
		return operator, nil
	}
	return g.discretize(inputs, 0, nil) // the formulas may be undefined on a part of the old mesh that this law does not reach
}

// assemble returns the operator on new edges, which it sorts.
func (s *stationaryMesh) assemble(edges []float64, input float64, isInherited bool) (*meanfield.Operator, error) {
	slices.Sort(edges)
	edges = slices.Compact(edges)
	g, inputs := s.group, inputRange{input, input}
	if width := edges[len(edges)-1] - edges[0]; width > maxOperatorWidth*g.diffusionLength || len(edges) > maxOperatorElementCount {
		return nil, fmt.Errorf("%w under the input %.6g: it needs more than %d elements on [%.3g, %.3g], so the potentials may escape without firing",
			meanfield.ErrUnresolvedLaw, input, len(edges)-1, edges[0], edges[len(edges)-1])
	}
	next := &stationaryMesh{group: g, input: input, kinks: s.kinks, rays: s.rays, isInherited: isInherited}
	next.refine = sync.OnceValues(next.bisect)
	if err := next.setMesh(g, edges, inputs, &s.discretization); err != nil {
		return nil, err
	}
	next.buildOperators(g, inputs)
	stateCount := len(next.intensity)
	o := &meanfield.Operator{
		Discretization: next, Bandwidth: mesh.Degree, Intensity: next.intensity,
		Blocks: []meanfield.Block{{End: stateCount, Entry: next.resetNode, FiringLinks: []meanfield.Link{{Weight: 1}}}}, Layers: []int{0, 1},
	}
	for n, blocks := range [][]mesh.Block{next.baseOperator, next.advectionOperator} {
		o.Bands[n] = make([]float64, (2*mesh.Degree+1)*stateCount)
		for e := range blocks {
			for a := range blocks[e] {
				for b, value := range &blocks[e][a] {
					o.Bands[n][o.Index(e*mesh.Degree+a, e*mesh.Degree+b)] += value
				}
			}
		}
	}
	for side, node := range [...]int{0, stateCount - 1} {
		end := next.elements[side*(len(next.elements)-1)]
		exitRate := 1e4 / g.timeScale
		if rate := end.intensity.Values[side*mesh.Degree]; rate*g.timeScale > 1e-3 && float64(2*side-1)*(end.drift.Values[side*mesh.Degree]+input) > 0 {
			exitRate, o.Intensity[node] = rate, rate
		}
		o.Bands[0][o.Index(node, node)] = -exitRate
	}
	o.Scales = next.computeScales()
	return o, nil
}

// measureTailPeclet returns speed × width / diffusion of the inward drift on an element, in a tail that has a continuous spectrum. Otherwise it returns 0.
func (s *stationaryMesh) measureTailPeclet(el mesh.Element) float64 {
	g, side := s.group, math.Copysign(1, el.Middle()-s.group.Reset)
	if math.IsInf(g.computeTailRate(side, s.input), 1) {
		return 0
	}
	return max(0, -side*(g.Drift(el.Middle())+s.input)) * el.Width() / g.diffusion()
}

// computeScales returns exp(−∫ speed/σ²), which makes the operator symmetric in such a tail, as far as the mesh resolves that.
func (s *stationaryMesh) computeScales() (scales []float64) {
	for _, side := range [...]int{-1, 1} {
		exponent, isResolved := 0.0, true
		for e := s.resetNode/mesh.Degree + min(side, 0); e >= 0 && e < len(s.elements); e += side {
			peclet := s.measureTailPeclet(s.elements[e].Element)
			if isResolved = isResolved && peclet <= 2*maxTailPeclet && exponent < 250; isResolved {
				exponent += peclet / 2
			}
			if scales == nil && exponent > 0 {
				scales = slices.Repeat([]float64{1}, len(s.intensity))
			}
			for a := 0; a <= mesh.Degree && exponent > 0; a++ {
				scales[e*mesh.Degree+a] = math.Exp(-exponent)
			}
		}
	}
	return scales
}

func clearEnds(law []float64) []float64 {
	return slices.Concat([]float64{0}, law[1:len(law)-1], []float64{0})
}

// Adapt implements [meanfield.Discretization]. It splits the elements that resolve the law or the model worst,
// and extends the mesh at an end that the law reaches. It also coarsens an inherited mesh.
func (s *stationaryMesh) Adapt(law []float64, inputs meanfield.Inputs, tol float64) (*meanfield.Operator, error) {
	layouts, err := s.layOutWells(inputs[0])
	if err != nil {
		return nil, err
	}
	if edges := s.fitWells(layouts, inputs[0]); !slices.Equal(edges, s.mesh.Edges()) {
		return s.assemble(edges, inputs[0], false)
	}
	g, u := s.group, s.splitLaw(law, layouts)
	indicators, masses := make([]float64, len(s.elements)), make([]float64, len(s.elements))
	tailWeight := math.Cbrt(tol) / 3 // the rate converges faster than the density
	for e, el := range s.elements {
		values := u[e][:]
		masses[e] = floats.Norm(values, 1)
		tail := math.Abs(floats.Dot(s.modes[e][2][:], values)) + math.Abs(floats.Dot(s.modes[e][3][:], values))
		defect := el.intensity.Defect + el.drift.Defect/g.diffusionLength
		if el.Width() > g.resolution() {
			indicators[e] = tailWeight*tail + 30*masses[e]*defect*max(1, g.timeScale)
		}
	}
	oldEdges, threshold, next := s.mesh.Edges(), max(tol, slices.Max(indicators)/1000), *s
	var added []float64
	for e, el := range s.elements {
		if indicators[e] > threshold {
			if added = append(added, g.findSplitPoint(el)); added[len(added)-1] != el.Middle() {
				next.kinks = append(slices.Clip(next.kinks), added[len(added)-1])
			}
		}
	}
	for side, e := range [...]int{0, len(s.elements) - 1} {
		values, row := u[e][:], side*mesh.Degree
		outflow := floats.Dot(s.baseOperator[e][row][:], values) + inputs[0]*floats.Dot(s.advectionOperator[e][row][:], values)
		if isResolved := masses[e] > 10*indicators[e]/tailWeight || len(added) == 0; isResolved && math.Abs(outflow)*max(1, g.timeScale) > tol*1e-3 {
			added = append(added, g.Reset+1.5*(oldEdges[e+side]-g.Reset))
		}
	}
	edges := slices.Clone(oldEdges)
	if s.isInherited {
		edges = s.coarsen(indicators, masses, tol)
	}
	if len(added) == 0 && 4*len(edges) > 3*len(oldEdges) {
		return nil, nil
	}
	return next.assemble(append(edges, added...), inputs[0], false)
}

// coarsen returns the edges without the empty ends of the mesh, and with pairs of well resolved elements merged.
func (s *stationaryMesh) coarsen(indicators, masses []float64, tol float64) (edges []float64) {
	first, last, reset := 0, len(masses), s.resetNode/mesh.Degree
	for first < reset-2 && masses[first]+masses[first+1] < tol*1e-6 {
		first++
	}
	for last > reset+2 && masses[last-1]+masses[last-2] < tol*1e-6 {
		last--
	}
	for e, isMerged := first, false; e <= last; e++ {
		x := s.mesh.Edges()[e]
		isMerged = !isMerged && e > first+1 && e < last-1 && e != reset && !slices.Contains(s.kinks, x) && max(indicators[e-1], indicators[e]) < tol/1000
		if !isMerged {
			edges = append(edges, x)
		}
	}
	return edges
}

// findSplitPoint returns a kink or a narrow feature of the model inside the element, or else its midpoint.
func (g *typeGroup) findSplitPoint(el *element) float64 {
	for n, sample := range [...]*mesh.Sample{&el.intensity, &el.drift} {
		if sample.Defect <= 1e-4*sample.Tail {
			continue
		}
		x, found := el.FindKink([...]func(float64) float64{g.Intensity, g.Drift}[n], g.resolution())
		if !found {
			x = sample.Feature
		}
		if math.Abs(x-el.Middle()) <= 0.4999*el.Width() {
			return x
		}
	}
	return el.Middle()
}

// Refine implements [meanfield.Discretization].
func (s *stationaryMesh) Refine() (*meanfield.Operator, error) { return s.refine() }

func (s *stationaryMesh) bisect() (*meanfield.Operator, error) {
	edges, reset := slices.Clone(s.mesh.Edges()), s.group.Reset
	divide := func(from, to float64) {
		pieceCount := min(max(2, math.Ceil(s.measureTailPeclet(mesh.Element{Left: min(from, to), Right: max(from, to)})/maxTailPeclet)), 32)
		for piece := 1.0; piece < pieceCount; piece++ {
			edges = append(edges, from+(to-from)*piece/pieceCount)
		}
	}
	layouts, _ := s.layOutWells(s.input) // Adapt has checked the actual input
	for side, end := range [...]float64{edges[0], edges[len(edges)-1]} {
		growth := 0.35
		if !math.IsInf(s.group.computeTailRate(math.Copysign(1, end-reset), s.input), 1) { // an eigenvector may decay slowly
			growth = 0.8
		}
		if growth = min(growth, layouts[side].limit/math.Abs(end-reset)-1); growth > 0.01 {
			edges = append(edges, end+growth*(end-reset))
			divide(end, edges[len(edges)-1])
		}
	}
	for _, el := range s.elements {
		divide(el.Left, el.Right)
	}
	return s.assemble(edges, s.input, false)
}

// FindSpectralEdge implements [meanfield.Discretization].
func (s *stationaryMesh) FindSpectralEdge(inputs meanfield.Inputs) float64 {
	g, input := s.group, inputs[0]
	return -min(g.computeTailRate(-1, input), g.computeTailRate(1, input), g.findPlateauRate(-1, input), g.findPlateauRate(1, input))
}

// findPlateauRate returns the limit of the intensity on the side ±1, if the drift carries mass to where the intensity has
// reached it and the noise brings none back. That mass decays at this rate, wherever it comes to rest. Otherwise it returns +Inf.
func (g *typeGroup) findPlateauRate(side, input float64) float64 {
	const growth, minPeclet = 1.25, 20
	maxDistance := maxOperatorWidth * g.diffusionLength
	rate := g.Intensity(g.Reset + side*maxDistance)
	getSpeed := func(distance float64) float64 { return side * (g.Drift(g.Reset+side*distance) + input) }
	for distance := maxDistance; rate > 0 && rate*g.timeScale < 1e5 && distance > g.diffusionLength; distance /= growth {
		if !(math.Abs(g.Intensity(g.Reset+side*distance)-rate) <= 1e-6*rate) {
			break
		} else if min(getSpeed(distance), getSpeed(growth*distance))*(growth-1)*distance > minPeclet*g.diffusion() {
			return rate
		}
	}
	return math.Inf(1)
}

// computeTailRate returns the rate at which mass leaves the tail on the side ±1: by firing and, if the drift μ + I points
// inwards, also at the rate (μ + I)²/2σ². It is +Inf unless that tends to a positive constant.
func (g *typeGroup) computeTailRate(side, input float64) float64 {
	x := g.Reset + side*maxOperatorWidth*g.diffusionLength
	inwardSpeed := max(0, -side*(g.Drift(x)+input))
	if rate := g.Intensity(x) + inwardSpeed*inwardSpeed/(4*g.diffusion()); rate > 0 && rate*g.timeScale < 1e5 {
		return rate
	}
	return math.Inf(1)
}

// ComputeMeans implements [meanfield.Discretization]. It returns the mean and the variance of x.
func (s *stationaryMesh) ComputeMeans(law []float64, _ meanfield.Inputs) []float64 {
	_, mean, variance := s.mesh.Density(clearEnds(law)).ComputeMoments()
	return []float64{mean, variance}
}

// AddLaw implements [meanfield.Discretization].
func (s *stationaryMesh) AddLaw(dst *meanfield.Law, law []float64, _ float64) {
	dst.Density = s.mesh.Density(clearEnds(law))
}
