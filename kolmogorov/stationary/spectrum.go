package stationary

import (
	"cmp"
	"math"
	"math/bits"
	"math/cmplx"
	"slices"
)

// A spectrum holds the rightmost part of that of J, without the zeros of mass conservation.
type spectrum struct {
	// values are the converged Ritz values, rightmost first, and then the edge of the continuous spectrum.
	// They are empty if the rightmost did not converge.
	values          []ritzValue
	probes          []*probe
	tolerance, edge float64
}

// A probe holds the Krylov spaces of one shift.
type probe struct {
	shift       float64
	columnCount int
	isPending   bool            // the models have fewer columns
	models      []*reducedModel // by population
	values      []ritzValue
}

func newProbe(shift float64) *probe {
	return &probe{shift: shift, columnCount: initialColumnCount, isPending: true}
}

// getRightmost returns the eigenvalue that [State] reports.
func (s spectrum) getRightmost() complex128 {
	if len(s.values) == 0 {
		return cmplx.NaN()
	}
	return complex(real(s.values[0].value), math.Abs(imag(s.values[0].value)))
}

const initialColumnCount, maxColumnCount, maxProbeCount = 20, 150, 9

// findSpectrum starts with one shift for the potential, and one for a slower memory. It adds larger ones while the
// loop gain exceeds 1, since an unstable eigenvalue may then lie further right.
func (n *network) findSpectrum() (spectrum, error) {
	probes := []*probe{newProbe(1.0137 * n.getFastestRate())} // not a round number, which may be an eigenvalue
	if n.MemoryRate > 0 && n.MemoryRate < probes[0].shift/2 {
		probes = append(probes, newProbe(1.0137*n.MemoryRate))
	}
	for p := probes[0]; len(probes) < maxProbeCount; probes = append(probes, p) {
		if err := n.createModels(p); err != nil {
			return spectrum{}, err
		}
		loopGain := 0.0
		for i, m := range p.models {
			for channel, response := range m.response {
				loopGain = max(loopGain, math.Abs(response)*n.Weights[channel].Strength(n.Populations[i].Type))
			}
		}
		if loopGain < 1 {
			break
		}
		p = newProbe(8 * p.shift)
	}
	return n.iterateArnoldi(10*n.tol, probes...)
}

// confirmRightmost returns the spectrum near the rightmost value of a coarser discretization.
// A real one needs only a few vectors, at a shift close to it. isStrict asks for a residual that allows for ill conditioning.
func (n *network) confirmRightmost(coarse spectrum, isStrict bool) (spectrum, error) {
	if len(coarse.values) == 0 {
		return spectrum{}, nil
	}
	best := coarse.values[0]
	z := real(best.value)
	p := newProbe(z + 0.025*math.Abs(z) + 1e-6*n.getFastestRate())
	switch {
	case imag(best.value) != 0:
		used := coarse.probes[slices.IndexFunc(coarse.probes, func(p *probe) bool { return p.shift == best.shift })]
		p.shift, p.columnCount = used.shift-0.1*best.measureDistance(), used.columnCount // at the same shift a transient would recur
	case !best.isEdge() && !isStrict:
		p.shift, p.columnCount = z+1e-3*math.Abs(z)+1e-6*n.getFastestRate(), 2*len(n.Weights)+2
	}
	if isStrict {
		return n.iterateArnoldi(n.tol/100, p)
	}
	return n.iterateArnoldi(10*n.tol, p)
}

// getFastestRate returns the larger of the rate of the potential and the angular frequency of firing.
func (n *network) getFastestRate() float64 {
	return max(n.RateScale, 2*math.Pi*slices.Max(n.beta), 1e-3)
}

// iterateArnoldi enlarges the probes until no unconverged Ritz value is unstable or rightmost.
func (n *network) iterateArnoldi(tolerance float64, probes ...*probe) (spectrum, error) {
	s, modes := spectrum{probes: probes, tolerance: max(tolerance, 1e-12), edge: math.Inf(-1)}, n.splitModes()
	for _, e := range n.equilibria {
		s.edge = max(s.edge, e.FindSpectralEdge(e.inputs))
	}
	for round := 0; slices.ContainsFunc(s.probes, func(p *probe) bool { return p.isPending }); round++ {
		for _, p := range s.probes {
			if p.columnCount > maxColumnCount {
				return spectrum{probes: s.probes}, nil
			} else if err := n.updateProbe(p, modes); err != nil {
				return s, err
			}
		}
		s.collectValues()
		nearest := slices.MinFunc(s.probes, func(a, b *probe) int { return cmp.Compare(a.shift, b.shift) })
		for k, p := range s.probes {
			isSearching := len(s.values) == 0 && (k == 0 || p == nearest) && p.columnCount < 2*initialColumnCount && p.shift-s.edge > 0.03*math.Abs(p.shift)
			if isSearching || s.hasCandidate(p) {
				p.columnCount, p.isPending = p.columnCount+max(min(10, p.columnCount), p.columnCount/2), true
			}
		}
		if len(s.values) == 0 && round > 0 {
			s.approachFrom(nearest)
		}
	}
	if !math.IsInf(s.edge, -1) {
		s.values = append(s.values, ritzValue{value: complex(s.edge, 0)})
	}
	return s, nil
}

func (s *spectrum) computeMaxError(v ritzValue) float64 {
	return s.tolerance * max(1, cmplx.Abs(v.value))
}

// collectValues merges the converged values of the probes that lie right of the edge.
func (s *spectrum) collectValues() {
	s.values = nil
	for _, p := range s.probes {
		earlier := s.values
		for _, v := range p.values {
			isKnown := func(other ritzValue) bool { return cmplx.Abs(other.value-v.value) <= 100*s.computeMaxError(v) }
			if v.residual <= s.computeMaxError(v) && real(v.value) > s.edge && !slices.ContainsFunc(earlier, isKnown) {
				s.values = append(s.values, v)
			}
		}
	}
	slices.SortStableFunc(s.values, func(a, b ritzValue) int { return cmp.Compare(real(b.value), real(a.value)) })
}

// hasCandidate reports whether a value of the probe may converge to an unstable or a new rightmost eigenvalue.
func (s *spectrum) hasCandidate(p *probe) bool {
	bound := s.edge
	if len(s.values) > 0 {
		bound = min(0, real(s.values[0].value))
	}
	// The residual of an eigenvalue falls with the number of columns. That of a transient does not.
	maxResidual := 0.1 * math.Pow(min(1, initialColumnCount/float64(p.columnCount)), 2.5)
	return slices.ContainsFunc(p.values, func(v ritzValue) bool {
		isBetter := func(other ritzValue) bool {
			return (other.residual < v.residual/30 || other.residual <= s.computeMaxError(other)) && real(other.value) > s.edge && cmplx.Abs(other.value-v.value) <= 10*v.residual
		}
		return v.residual > s.computeMaxError(v) && v.residual < maxResidual*v.measureDistance() && real(v.value) > bound &&
			!slices.ContainsFunc(s.probes, func(other *probe) bool { return slices.ContainsFunc(other.values, isBetter) })
	})
}

// approachFrom adds a probe between p and the spectrum, where slow or clustered eigenvalues converge faster.
func (s *spectrum) approachFrom(p *probe) {
	distance := p.shift - s.edge
	for _, v := range p.values {
		distance = min(distance, v.measureDistance())
	}
	if len(s.probes) < maxProbeCount && len(p.values) > 0 && distance > 0.02*math.Abs(p.shift) {
		s.probes = append(s.probes, newProbe(p.shift-0.7*distance))
	}
}

func (n *network) createModels(p *probe) (err error) {
	if p.models == nil {
		p.models, err = mapEquilibria(n, func(e *equilibrium) (*reducedModel, error) { return newReducedModel(e, p.shift), nil })
	}
	return err
}

// updateProbe extends the models of a pending probe, and lists the Ritz values of all modes.
func (n *network) updateProbe(p *probe, modes []mode) error {
	if err := n.createModels(p); err != nil || !p.isPending {
		return err
	}
	p.values, p.isPending = nil, false
	for _, m := range p.models {
		if m.extend(p.columnCount); n.ctx.Err() != nil {
			return n.ctx.Err()
		}
	}
	for _, mode := range modes {
		values, err := mode.listRitzValues(p.models[:len(mode.Populations)], max(30, p.columnCount*min(8, 2+bits.Len(uint(len(mode.Populations)-1)))/2))
		if err != nil {
			return err
		}
		p.values = append(p.values, values...)
	}
	return nil
}
