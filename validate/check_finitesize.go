package validate

import (
	"fmt"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/validate/spiking"
)

// minAsymptoticSize is the least M at which M times the excess of firings is compared with the coefficient.
const minAsymptoticSize = 10

// checkFiniteSystems compares M (firings − mean field) with the coefficient firings_c1, at the last time at which the
// expansion is valid. They differ by c2/M. The bound on c2 is twice its estimate from 2 replicas, plus the
// largest coefficient so far, plus a bound 5 x ε² M² for a mean field x whose relative correction has reached ε.
func (v *validation) checkFiniteSystems(f finiteEvidence) (checks []Check) {
	if !v.FiniteSize {
		return nil
	}
	for _, s := range f.systems[:len(f.firings)] {
		limit := f.systems[len(f.firings)].Firings
		checks = append(checks, newMeasurement(s.Name(), s.Firings-limit, fmt.Sprintf("%.4g ± %.2g firings per neuron, mean field %.4g", s.Firings, s.FiringsSE, limit)))
	}
	if f.reason != "" {
		return append(checks, newSkippedCheck(FiniteCoefficient, f.reason)...)
	}
	a, pair := v.newCheck(FiniteCoefficient, ""), f.firings[1]
	for n, simulated := range f.firings {
		system := f.systems[n]
		if system.Replicas < minAsymptoticSize {
			continue
		}
		m, last, maxCoefficient, maxRatio := float64(system.Replicas), 0, 0.0, 0.0
		for ; last+1 < len(f.rows) && m >= f.rows[last+1].Firings.MinSize; last++ {
			next := f.rows[last+1].Firings
			maxCoefficient, maxRatio = max(maxCoefficient, math.Abs(next.Coefficient)), max(maxRatio, math.Abs(next.Coefficient)/max(next.Limit, 1e-6))
		}
		t, expansion := f.rows[last].T, f.rows[last].Firings
		limit := v.reference.computeMean(firingsColumn, meanfield.AllTypes, t)
		secondOrder := 2*math.Abs(4*(pair.Mean[last]-limit)-2*expansion.Coefficient) + maxCoefficient + 5*limit*maxRatio*maxRatio
		standardError := max(simulated.SE[last], math.Sqrt(max(expansion.Variance, 0)/m/float64(system.Runs)))
		tolerance := m*standardError*computeStudentQuantile(checkLevel/2, system.Runs) + secondOrder/m + 3*finitesize.DefaultTol*maxCoefficient
		if last == 0 || tolerance == 0 {
			a.skipComparison()
			continue
		}
		scaledExcess := m * (simulated.Mean[last] - limit)
		a.add(comparison{
			quantity: fmt.Sprintf("%d × excess = %.3g, firings_c1 = %.3g", system.Replicas, scaledExcess, expansion.Coefficient),
			t:        t, typeIndex: meanfield.AllTypes, solution: expansion.Coefficient, other: scaledExcess,
			tolerance: tolerance, isWeak: tolerance > math.Abs(expansion.Coefficient), isUnplotted: true,
		})
	}
	if a.Resolved == 0 {
		a.addNote("the expansion fails at 100 replicas, or the coefficient is within the noise: raise the effort")
	}
	return append(checks, a.build()...)
}

func newMeasurement(name string, measured float64, where string) Check {
	return Check{Name: FiniteSize + name, Verdict: Information, Measured: measured, Allowed: math.NaN(), Where: where}
}

func measureSparseNetworks(networks []spiking.NetworkDistance) (measurements []Check) {
	for _, n := range networks {
		where := fmt.Sprintf("one vertex (two: %.3g), t = %.4g", n.Two.Law(), n.T)
		measurements = append(measurements, newMeasurement(fmt.Sprintf("N = %d, in-degree %d", n.NeuronCount, n.InDegree), n.One.Law(), where))
	}
	return measurements
}
