package stationary

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// withContext returns a copy of the state's network that ends when ctx does.
func (s *State) withContext(ctx context.Context) *network {
	n, p := *s.network, *s.network.problem
	n.problem, p.ctx = &p, ctx
	return &n
}

// ComputeLaws returns the stationary law of each type. An Elephant type without forgetting has a stationary law of v
// only, which is given at s = k = 1.
func (s *State) ComputeLaws(ctx context.Context) ([]meanfield.Law, error) {
	n, err := s.withContext(ctx).expand(meanfield.LawDetail)
	if err != nil {
		return nil, err
	}
	laws := make([]meanfield.Law, len(s.Beta))
	for i, e := range n.equilibria {
		e.AddLaw(&laws[n.Populations[i].Type], e.law, n.Populations[i].Fraction)
	}
	return laws, nil
}

// EstimateRates returns the mean rate F that the network produces when every type fires at each of the betas, to the
// accuracy of a figure. It is NaN where no law is stationary.
func (s *State) EstimateRates(ctx context.Context, betas []float64) (rates []float64, err error) {
	p := s.withContext(ctx).interpolateRates(new(Search))
	for _, beta := range betas {
		n, err := ignoreFailure(p.evaluate(slices.Repeat([]float64{beta}, len(s.Beta)), searchTol, nil, false))
		if err != nil {
			return nil, err
		}
		if rates = append(rates, math.NaN()); n != nil {
			rates[len(rates)-1] = computeMean(n.rates)
		}
	}
	return rates, nil
}

// ComputeTransfer returns χ(iω) by type: the response of its β to an excitatory input e^(iωt), with the loop open.
func (s *State) ComputeTransfer(ctx context.Context, omega float64) ([]complex128, error) {
	if !fault.IsFinite(omega) {
		return nil, fault.NewFloatError("omega", omega, "a finite frequency")
	}
	parts, err := s.withContext(ctx).refineUntilConverged("transfer function", func(n *network) (parts [][]float64, err error) {
		response, err := n.computeTransfer(omega, spectrum{})
		for i := 0; err == nil && i < len(response); i++ {
			parts = append(parts, []float64{real(response[i][0]), imag(response[i][0])})
		}
		return parts, err
	})
	var transfer []complex128
	for _, part := range parts {
		transfer = append(transfer, complex(part[0], part[1]))
	}
	return transfer, err
}

// ComputeIntervalDensity returns, by type, the density λ·exp(Bt) Rπ/β of the interspike interval at the increasing
// times. It is NaN for a silent type.
func (s *State) ComputeIntervalDensity(ctx context.Context, times []float64) ([][]float64, error) {
	if len(times) == 0 || !slices.IsSorted(times) || !fault.IsNonNegative(times[0]) || !fault.IsFinite(times[len(times)-1]) {
		return nil, &fault.Input{Field: "times", Expected: "increasing finite times of at least 0"}
	}
	return s.withContext(ctx).refineUntilConverged("interval density", func(n *network) ([][]float64, error) {
		densities, err := averageByType(n, func(e *equilibrium) ([]float64, error) { return n.integrateSurvival(e, times) })
		for i, density := range densities {
			scaleVector(1/n.rates[i], density)
		}
		return densities, err
	})
}

// refineUntilConverged refines the discretization until two results of compute agree.
func (n *network) refineUntilConverged(name string, compute func(*network) ([][]float64, error)) ([][]float64, error) {
	var coarse []float64
	for round := 0; ; round++ {
		fine, err := compute(n)
		if err != nil || round > 0 && areClose(slices.Concat(fine...), coarse, 50*n.Tol) {
			return fine, err
		}
		if coarse = slices.Concat(fine...); round > maxRefinementCount {
			return nil, fmt.Errorf("the %s does not converge to 100 tol = %.0e; raise tol", name, 100*n.Tol)
		}
		if n, err = n.refine(); err != nil {
			return nil, err
		}
	}
}

// computeIntervalCVs returns √(2β Σ(−B)⁻¹π − 1) by type.
func (n *network) computeIntervalCVs() []float64 {
	moments, err := averageByType(n, func(e *equilibrium) ([]float64, error) {
		// The rate is not clamped at 0: if it is a rounding error, that error cancels in the product.
		return []float64{floats.Dot(e.Intensity, e.law), sum(newKilledResolvent(e.generator, 0.0, false).solve(slices.Clone(e.law)))}, nil
	})
	cvs := slices.Repeat([]float64{math.NaN()}, len(n.rates))
	for i, m := range moments {
		if err == nil && m[0] != 0 {
			cvs[i] = math.Sqrt(2*m[0]*m[1] - 1)
		}
	}
	return cvs
}

// The (2, 3) Padé approximant of exp is L-stable and of order 5. It has a real pole and a complex pair.
const realPole, complexPole = 3.637834252744496, 2.681082873627752 + 3.050430199247411i

// applyPole returns c (pole − hB)⁻¹u, where c is the residue of the approximant at the pole.
func applyPole[T scalar](r *killedResolvent[T], pole T, h float64, u []float64) []T {
	return scaleVector((1+pole*(0.4+pole/20))/(0.6-pole*(0.3-pole/20))/toScalar[T](h), r.solve(toScalars[T](u)))
}

// newPropagator returns a function that approximates exp(hB)u.
func newPropagator(g generator, h float64) func(u []float64) []float64 {
	realPart, complexPart := newKilledResolvent(g, realPole/h, false), newKilledResolvent(g, complexPole/complex(h, 0), false)
	return func(u []float64) []float64 {
		result := applyPole(realPart, realPole, h, u)
		for j, value := range applyPole(complexPart, complexPole, h, u) {
			result[j] += 2 * real(value)
		}
		return result
	}
}

// integrateSurvival returns λ·exp(Bt) Rπ at the times. It controls the step by comparing it with two half steps.
func (n *network) integrateSurvival(e *equilibrium, times []float64) (values []float64, err error) {
	const maxStepCount = 100_000
	u := make([]float64, len(e.law))
	for _, block := range e.Blocks {
		firing := floats.Dot(e.Intensity[block.Start:block.End], e.law[block.Start:block.End])
		for _, link := range block.FiringLinks {
			u[e.Blocks[link.Target].Entry] += link.Weight * firing
		}
	}
	t, h, stepCount := 0.0, 0.1/(n.RateScale+e.rate), 0
	for _, end := range times {
		for t < end && e.rate > 0 {
			if stepCount++; stepCount > maxStepCount+len(times) {
				return nil, fmt.Errorf("the interval density needs more than %d steps before t = %g", maxStepCount, t)
			} else if err := n.ctx.Err(); err != nil {
				return nil, err
			}
			step := min(h, end-t)
			takeHalfStep := newPropagator(e.generator, step/2)
			next := takeHalfStep(takeHalfStep(u))
			ratio := floats.Distance(next, newPropagator(e.generator, step)(u), 1) / (30 * n.Tol * e.rate)
			if ratio <= 1 {
				if u, t = next, t+step; step < h {
					t = end
					continue
				}
			}
			h = step * min(4, max(0.1, 0.8*math.Pow(ratio, -1.0/6)))
		}
		values = append(values, max(0, floats.Dot(e.Intensity, u)))
	}
	return values, nil
}
