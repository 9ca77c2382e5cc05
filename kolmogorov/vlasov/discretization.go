package vlasov

import (
	"cmp"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// A discretization is the equation on one mesh. The masses u of a type with input I obey
//
//	u′ = (A + I C) u + e_reset β,   β = ν·u.
//
// The two end nodes only accumulate the boundary loss: their columns and weights are 0.
type discretization struct {
	mesh              *mesh.Mesh
	elements          []*element
	resetNode         int
	baseOperator      []mesh.Block // A: drift, diffusion and removal by firing
	advectionOperator []mesh.Block // C: advection at unit speed
	modes             []mesh.Block // gives the three numbers of [mesh.Mesh.ComputeModeWeights] at nodes 1 to 3 of each element

	// jumps adds the discontinuities at the edges of each element to the tail of its intensity.
	jumps []float64
	// fluxWeights convert an error in the density of each element to the transient error of β that it can cause.
	fluxWeights []float64

	// Weights that take u to β and to the moments 0, 1 and 2 about the reset.
	intensity, one, x, xx []float64
	spacings              []float64 // from each node to the next
	maxDrift              float64   // the largest |μ|
	minWidth              float64   // of the elements
	outflowRate           []float64 // the rate at which mass leaves each node
}

// An element holds the samples of the model on one element of the mesh.
type element struct {
	mesh.Element
	drift, intensity   mesh.Sample
	maxIntensity       float64
	minDrift, maxDrift float64
}

// An inputRange is the range of the types' inputs.
type inputRange struct{ low, high float64 }

// computeMaxSpeed returns the largest |μ + I| on the element.
func (el *element) computeMaxSpeed(input inputRange) float64 {
	return max(el.maxDrift+input.high, -(el.minDrift + input.low))
}

// Up to upwindPecletThreshold, in speed × width / diffusion, diffusion alone damps spurious oscillations on an element.
const upwindPecletThreshold = 30

// computeUpwindSpeeds returns the speeds that set the damping of the element.
func (el *element) computeUpwindSpeeds(input inputRange, diffusion float64) (speeds mesh.Nodal) {
	if el.computeMaxSpeed(input)*el.Width() < upwindPecletThreshold*diffusion {
		return speeds
	}
	oneWay := el.minDrift+input.low > 0 || el.maxDrift+input.high < 0
	for a, drift := range el.drift.Values {
		if speeds[a] = el.computeMaxSpeed(input); oneWay {
			speeds[a] = max(drift+input.high, -(drift + input.low))
		}
	}
	return speeds
}

// setMesh samples the model on the edges, which include the reset. That suffices for error indicators; a step also needs
// [discretization.buildOperators]. It reuses its own memory and samples, and the samples of other.
func (s *discretization) setMesh(g *typeGroup, edges []float64, input inputRange, other *discretization) (err error) {
	m := mesh.New(edges)
	elements := make([]*element, m.Elements())
	for e := range elements {
		if elements[e] = cmp.Or(s.findElement(m.Element(e)), other.findElement(m.Element(e))); elements[e] == nil {
			if elements[e], err = g.sampleElement(m.Element(e)); err != nil {
				return err
			}
		}
	}
	s.mesh, s.elements, s.modes = m, elements, resize(s.modes, len(elements))
	for e := range s.modes {
		s.modes[e][1], s.modes[e][2], s.modes[e][3] = m.ComputeModeWeights(e)
	}
	makeEndsAbsorbing(s.modes)
	s.measureJumps(g.diffusion(), input)
	s.computeFluxWeights(g.diffusion())
	return nil
}

// buildOperators builds the operators and the weights on the mesh of [discretization.setMesh].
func (s *discretization) buildOperators(g *typeGroup, input inputRange) {
	nodes := s.mesh.Nodes()
	s.resetNode = s.mesh.Locate(g.Reset) * mesh.Degree
	s.baseOperator, s.advectionOperator = resize(s.baseOperator, len(s.elements)), resize(s.advectionOperator, len(s.elements))
	for _, w := range [...]*[]float64{&s.intensity, &s.one, &s.x, &s.xx, &s.spacings, &s.outflowRate} {
		*w = resize(*w, len(nodes))
		clear(*w)
	}
	s.minWidth, s.maxDrift = math.Inf(1), 0
	for e, el := range s.elements {
		s.minWidth, s.maxDrift = min(s.minWidth, el.Width()), max(s.maxDrift, el.computeMaxSpeed(inputRange{}))
		s.assembleElement(e, g.diffusion(), input)
	}
	for j := 1; j < len(nodes)-1; j++ {
		x := nodes[j] - g.Reset
		s.one[j], s.x[j], s.xx[j], s.spacings[j] = 1, x, x*x, nodes[j+1]-nodes[j]
	}
	s.intensity[0], s.intensity[len(nodes)-1] = 0, 0
	makeEndsAbsorbing(s.baseOperator)
	makeEndsAbsorbing(s.advectionOperator)
}

// makeEndsAbsorbing clears the columns of the two end nodes.
func makeEndsAbsorbing(operator []mesh.Block) {
	for a := range mesh.Degree + 1 {
		operator[0][a][0], operator[len(operator)-1][a][mesh.Degree] = 0, 0
	}
}

// measureJumps measures the jumps, layers and kinks of the intensity at the edges. At a jump the shared node has the value of
// neither side. A kink causes an error only where strong advection carries its effect into an element unsmoothed.
func (s *discretization) measureJumps(diffusion float64, input inputRange) {
	s.jumps = resize(s.jumps, len(s.elements))
	clear(s.jumps)
	for e := 1; e < len(s.elements); e++ {
		left, right := &s.elements[e-1].intensity, &s.elements[e].intensity
		layerArea := math.Abs(left.Layers[1].Area + right.Layers[0].Area)
		for _, adjacent := range [...]int{e - 1, e} {
			el := s.elements[adjacent]
			s.jumps[adjacent] += math.Abs(right.Values[0]-left.Values[mesh.Degree]) + mesh.Degree*layerArea/el.Width()
			if el.computeMaxSpeed(input)*el.Width() > upwindPecletThreshold*diffusion {
				s.jumps[adjacent] += math.Abs(right.Slopes[0]-left.Slopes[1]) * el.Width() / 200
			}
		}
	}
}

// computeFluxWeights sets fluxWeights. A new mesh turns the last modes of an element of width h into a disturbance,
// which diffuses at a rate of order D/h² and decays within a few h. Where the intensity is smooth it cancels in β.
func (s *discretization) computeFluxWeights(diffusion float64) {
	const decayPerWidth, maxDistance = 4, 4 // in widths
	s.fluxWeights = resize(s.fluxWeights, len(s.elements))
	for e, el := range s.elements {
		h, weight := el.Width(), 0.0
		for other, last := s.mesh.Locate(el.Left-maxDistance*h), s.mesh.Locate(el.Right+maxDistance*h); other <= last; other++ {
			target := s.elements[other]
			roughness := s.jumps[other] + target.intensity.Tail
			for edge := max(other, 1); edge <= min(other+1, len(s.elements)-1); edge++ {
				roughness += math.Abs(s.elements[edge].intensity.Slopes[0]-s.elements[edge-1].intensity.Slopes[1]) * h / 200
			}
			if rate := min(roughness, 10*diffusion/(h*h)); rate > weight {
				weight = max(weight, rate*math.Exp(-decayPerWidth*max(0, target.Left-el.Right, el.Left-target.Right)/h))
			}
		}
		s.fluxWeights[e] = weight
	}
}

func (s *discretization) width() float64 {
	return s.elements[len(s.elements)-1].Right - s.elements[0].Left
}

// findElement returns the samples on el, or nil if it is not an element of the mesh.
func (s *discretization) findElement(el mesh.Element) *element {
	if s.mesh == nil {
		return nil
	}
	if cached := s.elements[s.mesh.Locate(el.Left)]; cached.Element == el {
		return cached
	}
	return nil
}

var unitSpeed = mesh.Transport{Velocity: mesh.Nodal(slices.Repeat([]float64{1}, mesh.Degree+1))}

func (s *discretization) assembleElement(e int, diffusion float64, input inputRange) {
	el := s.elements[e]
	rates := el.intensity.AddLayers(el.Element)
	s.baseOperator[e] = s.mesh.BuildOperator(e, &mesh.Transport{
		Velocity:  el.drift.Values,
		Removal:   rates,
		Diffusion: diffusion,
		Upwind:    el.computeUpwindSpeeds(input, diffusion),
	})
	s.advectionOperator[e] = s.mesh.BuildOperator(e, &unitSpeed)
	for a, rate := range rates {
		s.intensity[e*mesh.Degree+a] += s.mesh.MassFraction(e, a) * rate
		s.outflowRate[e*mesh.Degree+a] += math.Abs(s.baseOperator[e][a][a])
	}
}

func (p Parameters) diffusion() float64 { return p.Sigma * p.Sigma / 2 }

// sampleElement evaluates the model on an element, and fails where [Parameters.At] would.
func (g *typeGroup) sampleElement(on mesh.Element) (el *element, err error) {
	checked := func(f func(float64) float64, minValue float64) func(float64) float64 {
		return func(x float64) float64 {
			v := f(x)
			if err == nil && !(v >= minValue && v <= math.MaxFloat64) {
				_, _, err = g.At(x)
			}
			return v
		}
	}
	el = &element{
		Element:   on,
		drift:     on.Sample(checked(g.Drift, -math.MaxFloat64), g.resolution(), g.driftScanner.FindFeatures(on)...),
		intensity: on.Sample(checked(g.Intensity, 0), g.resolution(), g.intensityScanner.FindFeatures(on)...),
	}
	// Rounding in the diffusion acts as a spurious intensity, which grows as elements shrink towards a singular point.
	el.intensity.Defect = max(0, el.intensity.Defect-3e-14*g.diffusion()/(on.Width()*on.Width()))
	el.maxIntensity = slices.Max(el.intensity.Values[:])
	el.minDrift, el.maxDrift = slices.Min(el.drift.Values[:]), slices.Max(el.drift.Values[:])
	for side, layer := range el.intensity.Layers {
		// Moving a layer of the intensity to the edge changes the density under it. One of the drift is omitted.
		logSlope := 1/g.diffusionLength + (math.Abs(layer.Area)+el.computeMaxSpeed(inputRange{}))/g.diffusion()
		el.intensity.Defect += layer.Moment * logSlope / (6 * on.Width())
		el.drift.Defect += math.Abs(el.drift.Layers[side].Area) / on.Width()
	}
	return el, err
}
