package vlasov

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// computeSupport returns the interval outside which a law has less than the fraction negligible of its mass,
// its firing and its tail weight.
func (p Parameters) computeSupport(law Gaussian, tail *tailWeights, negligible float64) (mesh.Element, error) {
	_, rateAtMean, err := p.At(law.Mean)
	var ends [2]float64
	for side, sign := range [2]float64{-1, 1} {
		for z := math.Sqrt(-2 * math.Log(negligible)); err == nil; z += 0.5 {
			var rate float64
			ends[side] = law.Mean + sign*z*law.SD
			_, rate, err = p.At(ends[side])
			if math.Exp(-z*z/2)*max(rate/max(1, rateAtMean), z*law.SD, tail.computeWeight(ends[side])) <= negligible {
				break
			}
		}
	}
	return mesh.Element{Left: ends[0], Right: ends[1]}, err
}

// trimSupport returns the support of a density, without the outer elements that hold less than the fraction negligible
// of its mass, its firing, its variance and its tail weight. The law gives its moments.
func (p Parameters) trimSupport(density Density, law Gaussian, tail *tailWeights, negligible float64) mesh.Element {
	countNegligible := func(first, direction int) (count int) {
		for sum := 0.0; count < density.Mesh().Elements()-1; count++ {
			el := density.Mesh().Element(first + direction*count)
			weight := 1.0
			for _, x := range [...]float64{el.Left, el.Right} {
				weight = max(weight, tail.computeWeight(x), (x-law.Mean)*(x-law.Mean), p.Intensity(x))
			}
			if mass := math.Abs(density.Mass(el.Left, el.Right)); mass > 0 {
				sum += weight * mass
			}
			if !(sum <= negligible) {
				break
			}
		}
		return count
	}
	edges := density.Mesh().Edges()
	return mesh.Element{Left: edges[countNegligible(0, 1)], Right: edges[len(edges)-1-countNegligible(len(edges)-2, -1)]}
}

// initialize sets the state to the initial laws, on meshes that resolve them.
func (p *refinementPass) initialize() error {
	p.enterSegment(p.settings.Start)
	for _, s := range p.systems {
		// The reset is an edge already, so no split finds a kink there.
		window := mesh.Element{Left: s.Reset - s.tolerances.lengthScale/70, Right: s.Reset + s.tolerances.lengthScale/100}
		for _, g := range [...]func(float64) float64{s.Drift, s.Intensity} {
			if x, found := window.FindKink(g, s.resolution()); found {
				s.kinks = append(s.kinks, x)
			}
		}
		if err := s.resolveInitialLaws(); err != nil {
			return s.addTypeIndex(err)
		}
	}
	for _, s := range p.systems { // the tail weights depend on the inputs, which are known only now
		if len(p.systems) > 1 {
			s.inspectInitialState()
		}
		if s.countActiveTails() > 0 {
			if err := s.resolveInitialLaws(); err != nil {
				return s.addTypeIndex(err)
			}
		}
		if p.hasFarField {
			s.minFarFieldSpeed = minTransportRatio * s.diffusionLength / s.timeScale
		}
	}
	return nil
}

// countActiveTails returns the number of types whose errors have tail weights.
func (s *system) countActiveTails() (count int) {
	for n := range s.types {
		if s.tails[n].isActive() {
			count++
		}
	}
	return count
}

// resolveInitialLaws refines the mesh until it resolves the initial laws, and projects them on it.
func (s *system) resolveInitialLaws() (err error) {
	width, negligible := s.tolerances.lengthScale, s.tolerances.boundaryLoss/100
	supports, hull := make([]mesh.Element, len(s.types)), s.computeNeighborhood(s.Reset, 2*width)
	for n, i := range s.types {
		law := s.laws[i]
		if density, ok := s.model.InitialDensity(i); ok {
			supports[n] = s.trimSupport(density, law, &s.tails[n], negligible)
		} else if supports[n], err = s.computeSupport(law, &s.tails[n], negligible); err != nil {
			return err
		}
		near := s.computeNeighborhood(law.Mean, width/2)
		hull = mesh.Element{Left: min(hull.Left, supports[n].Left, near.Left), Right: max(hull.Right, supports[n].Right, near.Right)}
		s.start[i].value[colMean], s.start[i].value[colVariance] = law.Mean, law.SD*law.SD
	}
	if hull.Width() > maxCoordinate {
		return &BlowUpError{T: s.settings.Start, Cause: "the potentials spread too far for their variance to be a finite number"}
	}
	if 1e-9*math.Abs(s.Reset) > width {
		return fault.NewFloatError("reset", s.Reset, fmt.Sprintf("a magnitude of at most 1e9 diffusion lengths, %.3g", 1e9*width))
	}
	edges := listInitialEdges(hull, s.Reset, width)
	if len(s.model.InitialDensities) > 0 { // a density need not vanish at the ends of its support
		edges = slices.Concat([]float64{s.computeNeighborhood(hull.Left, max(width, -hull.Left*1e-3)/2).Left}, edges,
			[]float64{s.computeNeighborhood(hull.Right, max(width, hull.Right*1e-3)/2).Right})
	}
	for edges != nil {
		if err := s.discretize(edges); err != nil {
			return err
		}
		s.projectInitialLaws(supports)
		s.inspectInitialState()
		if err := s.ctx.Err(); err != nil {
			return err
		}
		if edges, err = s.planRefinement(width/4, 1); err != nil {
			return err
		}
	}
	return nil
}

// computeNeighborhood returns x ± margin, or less on a side where the model is not defined that far.
func (p Parameters) computeNeighborhood(x, margin float64) mesh.Element {
	left, _ := p.stepWithinDomain(x, -margin)
	right, _ := p.stepWithinDomain(x, margin)
	return mesh.Element{Left: left, Right: right}
}

// stepWithinDomain returns x + step, or a nearer point if the model is undefined there, as it may be outside the
// support of the law. It fails if the model is undefined at the nearest point too.
func (p Parameters) stepWithinDomain(x, step float64) (next float64, err error) {
	for _, fraction := range [...]float64{1, 1.0 / 3, 1.0 / 12} {
		next = x + fraction*step
		if _, _, err = p.At(next); err == nil {
			break
		}
	}
	return next, err
}

// listInitialEdges covers the hull with elements of about the given width near the reset, and wider ones far from it.
func listInitialEdges(hull mesh.Element, reset, width float64) []float64 {
	edges := []float64{hull.Left, reset, hull.Right}
	for _, end := range [...]float64{hull.Left - reset, hull.Right - reset} {
		for x := width; x+max(width, x/3)/2 < math.Abs(end); x += max(width, x/3) {
			edges = append(edges, reset+math.Copysign(x, end))
		}
	}
	slices.Sort(edges)
	return edges
}

// projectInitialLaws sets the state to the initial laws, each truncated to its support and normalized.
func (s *system) projectInitialLaws(supports []mesh.Element) {
	s.forEachBlock(s.nodeCount(), func(b *block, y, scratch []float64) {
		masses := scratch[:s.nodeCount()]
		for l, i := range b.types {
			support := supports[(b.index-s.blocks[0].index)*int(s.lanes)+l]
			clear(masses)
			if density, ok := s.model.InitialDensity(i); ok {
				s.mesh.AddDensity(masses, density, support.Left, support.Right)
			} else {
				s.mesh.AddGaussian(masses, s.laws[i].Mean, s.laws[i].SD, support.Left, support.Right)
			}
			inside := masses[1 : len(masses)-1]
			scale := 1 / floats.Sum(inside)
			for j, mass := range inside {
				s.selectNode(y, j+1)[l] = scale * mass
			}
		}
		s.setState(b, y)
		for _, i := range b.types {
			s.start[i].value[colBeta] = s.beta[0][i]
		}
	})
}

// inspectInitialState computes the inputs, the tail weights and the error indicators at the start.
func (s *system) inspectInitialState() {
	s.forEachBlock(s.nodeCount(), func(b *block, _, scratch []float64) {
		y := s.stepper.State(b.index)
		b.input = s.computeInputs(b, 0, s.beta[0])
		s.updateTailWeights(b, 0, y)
		s.estimateMeshErrors(b, &s.discretization, y, scratch)
	})
}
