package vlasov

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// A ray holds the drift at geometrically spaced points on the side ±1 of the reset, as far as it is finite.
type ray struct {
	side      float64
	x, drifts []float64
}

// rayOffsets are the distances of the points of a ray from the reset, up to 1e5 diffusion lengths.
var rayOffsets = func() (offsets []float64) {
	for u := 0.0; u < 12.2; u += 0.04 {
		offsets = append(offsets, math.Sinh(u))
	}
	return offsets
}()

// sampleRays returns the left and the right ray. One is empty if the outward drift rises nowhere on it, since it then has no barrier.
func (g *typeGroup) sampleRays() (rays [2]ray) {
	for n, side := range [...]float64{-1, 1} {
		r, canHaveBarrier := ray{side, make([]float64, 0, len(rayOffsets)), make([]float64, 0, len(rayOffsets))}, false
		for j, offset := range rayOffsets {
			x := g.Reset + side*offset*g.diffusionLength
			drift := g.Drift(x)
			if !(math.Abs(drift) < math.MaxFloat64) {
				break
			}
			r.x, r.drifts = append(r.x, x), append(r.drifts, drift)
			canHaveBarrier = canHaveBarrier || j > 0 && side*(drift-r.drifts[j-1]) > 0
		}
		if canHaveBarrier {
			rays[n] = r
		}
	}
	return rays
}

// A well is a stable zero of the drift behind a barrier, as seen from the reset. Its mass is the ratio of two rates that
// are exponentially small in 1/σ², so it may hold the whole law although the density at the barrier is negligible.
type well struct {
	barrier, bottom      float64
	end                  float64 // beyond the bottom, where the density is negligible or the next barrier lies
	logInflow, logEscape float64 // of the rates, in units of 1/timeScale
}

// listWells estimates the wells of a ray by the WKB approximation, in order of their distance from the reset.
func (g *typeGroup) listWells(r ray, input float64) (wells []well) {
	const maxRise = 45
	if len(r.x) == 0 {
		return nil
	}
	w, diffusion := well{barrier: g.Reset}, g.diffusion()
	logFlux, rise, isRising := 0.0, 0.0, r.side*(r.drifts[0]+input) <= 0
	hasBottom := false
	finishWell := func() {
		if w.logEscape = max(w.logEscape, -rise); hasBottom {
			if logFlux = min(logFlux-w.logEscape, -rise); w.barrier != g.Reset {
				wells = append(wells, w)
			}
		}
	}
	for j := 1; j < len(r.x); j++ {
		x, width := (r.x[j-1]+r.x[j])/2, math.Abs(r.x[j]-r.x[j-1])
		inwardSpeed, intensity := -r.side*((r.drifts[j-1]+r.drifts[j])/2+input), g.Intensity(x)
		if !(intensity >= 0) {
			break
		}
		if isRising && inwardSpeed < 0 {
			finishWell()
			w, rise, hasBottom = well{barrier: r.x[j-1]}, 0, false
		} else if !isRising && inwardSpeed >= 0 {
			w.bottom, w.logInflow, hasBottom = r.x[j-1], logFlux, true
		}
		if isRising = inwardSpeed >= 0; isRising {
			if rise < maxRise {
				w.end = r.x[j]
			}
			rise += inwardSpeed * width / diffusion
		} else {
			w.logEscape += inwardSpeed * width / diffusion
		}
		w.logEscape = max(w.logEscape, min(0, math.Log(intensity*g.timeScale))-rise)
		logFlux -= (inwardSpeed + math.Sqrt(inwardSpeed*inwardSpeed+4*diffusion*intensity)) / (2 * diffusion) * width
	}
	finishWell()
	return wells
}

// estimateMass returns the fraction of the law in the well, if extraRate is added to its escape rate.
func (w well) estimateMass(extraRate float64) float64 {
	return 1 / (1 + math.Exp(w.logEscape-w.logInflow) + math.Exp(math.Log(extraRate)-w.logInflow))
}

// A wellLayout holds what the slow wells on one side of the reset require of the mesh, as distances from the reset.
type wellLayout struct {
	basin float64 // the barrier of the first occupied well, or +Inf
	reach float64 // the end of the last occupied well, or 0
	limit float64 // the barrier of an empty well beyond those, which rounding errors would fill, or +Inf
}

// layOutWells returns the layouts of the left and the right side, and an error if rounding errors would change the mass of a well.
func (s *stationaryMesh) layOutWells(input float64) (layouts [2]wellLayout, err error) {
	const roundingRate, minMass, maxMassError = 1e-13, 1e-12, 1e-5
	g := s.group
	for n, r := range s.rays {
		l := wellLayout{basin: math.Inf(1), limit: math.Inf(1)}
		for _, w := range g.listWells(r, input) {
			switch mass := w.estimateMass(0); {
			case w.logEscape >= 0: // the mesh of the law suffices
			case mass-w.estimateMass(roundingRate) > maxMassError:
				err = fmt.Errorf("%w: under the input %.3g the drift has a well at x = %.2g that a neuron enters at a rate of about 1e%.0f and leaves at about 1e%.0f; raise sigma",
					meanfield.ErrMetastableLaw, input, w.bottom, (w.logInflow-math.Log(g.timeScale))/math.Ln10, (w.logEscape-math.Log(g.timeScale))/math.Ln10)
			case mass > minMass && w.logInflow > 2*math.Log(roundingRate):
				l = wellLayout{min(l.basin, math.Abs(w.barrier-g.Reset)), math.Abs(w.end - g.Reset), math.Inf(1)}
			case w.logEscape < math.Log(roundingRate)/2:
				l.limit = min(l.limit, math.Abs(w.barrier-g.Reset))
			}
		}
		layouts[n] = l
	}
	return layouts, err
}

// fitWells returns edges that cover the occupied wells, and resolve the density on their barriers relative to its size.
func (s *stationaryMesh) fitWells(layouts [2]wellLayout, input float64) []float64 {
	const maxDivisionCount = 64
	g, edges := s.group, slices.Clone(s.mesh.Edges())
	for n, l := range layouts {
		side := float64(2*n - 1)
		getDistance := func(x float64) float64 { return side * (x - g.Reset) }
		extent := getDistance(s.mesh.Edges()[n*len(s.elements)])
		if extent < l.reach {
			edges = append(edges, g.Reset+side*min(1.5*extent, 1.05*l.reach))
		}
		for _, el := range s.elements {
			if distance := getDistance(el.Middle()); distance > 0 && distance-el.Width()/2 < l.reach && el.Width() > l.reach/maxDivisionCount &&
				el.computeMaxSpeed(inputRange{input, input})*el.Width() > maxTailPeclet*g.diffusion() {
				edges = append(edges, el.Middle())
			}
		}
		if extent > 1.2*l.limit {
			edges = append(slices.DeleteFunc(edges, func(x float64) bool { return getDistance(x) > 0.95*l.limit }), g.Reset+side*l.limit)
		}
	}
	return edges
}

// splitLaw returns the values of the law on each element. Those between the occupied wells are scaled to a mass of 1,
// since the path from the reset to a spike determines the eigenvalues even if a well holds nearly all the mass.
func (s *stationaryMesh) splitLaw(law []float64, layouts [2]wellLayout) [][mesh.Degree + 1]float64 {
	u, values, basinMass := clearEnds(law), make([][mesh.Degree + 1]float64, len(s.elements)), 0.0
	var basin []int
	for e, el := range s.elements {
		copy(values[e][:], u[e*mesh.Degree:])
		if offset := el.Middle() - s.group.Reset; offset > -layouts[0].basin && offset < layouts[1].basin {
			basin, basinMass = append(basin, e), basinMass+floats.Norm(values[e][1:], 1)
		}
	}
	if len(basin) < len(s.elements) && basinMass > 0 {
		for _, e := range basin {
			floats.Scale(1/basinMass, values[e][:])
		}
	}
	return values
}
