package stationary

import (
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/statespace"
)

// solvePerturbed solves from the laws of a state after a random change of the given size. It returns the observables at each time.
func (s sampler) solvePerturbed(t *testing.T, model Model, state *State, size float64, times []float64) [][]float64 {
	t.Helper()
	laws, err := state.ComputeLaws(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var values []float64
	options := meanfield.Options{Times: times, PerType: true, Threads: 1}
	switch m := model.(type) {
	case kolmogorov.Model:
		for _, law := range laws {
			a, b, c := s.sampleUniform(0.5, 1.5), s.sampleUniform(-0.5, 0.5), s.sampleUniform(-0.5, 0.5)
			for _, x := range law.Atoms {
				x.V, x.P = x.V+x.V%3+1, x.P*size*a*(1+b*math.Tanh(float64(x.S))+c*math.Tanh(float64(x.K-2)/3))
				law.Atoms = append(law.Atoms, x)
			}
			perturbed, _ := statespace.Mixture(law.Atoms...)
			m.Initial = append(m.Initial, perturbed)
		}
		_, err = kolmogorov.Solve(t.Context(), m, kolmogorov.Settings{Options: options, Tol: 1e-10, LawsAt: times, OnLaws: func(snapshot kolmogorov.Snapshot) error {
			for i, law := range snapshot.Laws { // β alone hardly shows some modes
				observed := make([]float64, 3+max(1, len(m.Phi)))
				for x, p := range law.All() {
					if observed[0] += p * m.FiringRate(i, x); m.Alpha.Float() > 0 && state.MeanBeta() > 0 {
						observed[1], observed[2] = observed[1]+p*float64(x.S), observed[2]+p*float64(x.K)
					}
					if 3+x.V < len(observed) {
						observed[3+x.V] += p
					}
				}
				values = append(values, observed...)
			}
			return nil
		}})
	case vlasov.Model:
		for i, law := range laws {
			x, density := law.Density.Table()
			amplitude := size * s.sampleUniform(0.5, 1.5)
			for j := range x {
				density[j] *= 1 + amplitude*math.Tanh((x[j]-state.Means[i][0])/math.Sqrt(state.Means[i][1]))
			}
			perturbed, err := vlasov.NewDensity(x, density)
			if err != nil {
				t.Fatal(err)
			}
			m.InitialDensities = append(m.InitialDensities, perturbed)
		}
		_, err = vlasov.Solve(t.Context(), m, vlasov.Settings{Options: options, Tol: 1e-8, OnRow: func(r vlasov.Row) error {
			values = append(values, r.Beta/max(1, state.MeanBeta()), r.MeanX)
			return nil
		}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return splitRows(values, len(times))
}

// fitExponents returns the z of the terms exp(zt) in samples at the given spacing, by dynamic mode decomposition.
func fitExponents(samples [][]float64, spacing float64) (exponents []complex128) {
	const delayCount, minAmplitude = 6, 1e-3
	columnCount, width := len(samples)-delayCount, len(samples[0])
	increments := mat.NewDense(delayCount*width, columnCount, nil)
	increments.Apply(func(i, j int, _ float64) float64 { return samples[j+i/width+1][i%width] - samples[j+i/width][i%width] }, increments)
	var svd mat.SVD
	var u, before, after, step mat.Dense
	svd.Factorize(increments, mat.SVDThin)
	svd.UTo(&u)
	basis := u.Slice(0, delayCount*width, 0, min(svd.Rank(minAmplitude), (delayCount-1)*width))
	before.Mul(increments.Slice(0, delayCount*width, 0, columnCount-1).T(), basis)
	after.Mul(increments.Slice(0, delayCount*width, 1, columnCount).T(), basis)
	_ = step.Solve(&before, &after) // an ill-conditioned fit fails the comparison
	var eigen mat.Eigen
	eigen.Factorize(&step, mat.EigenNone)
	for _, multiplier := range eigen.Values(nil) {
		exponents = append(exponents, cmplx.Log(multiplier)/complex(spacing, 0))
	}
	return exponents
}

// checkPerturbation compares the eigenvalue with the exponents of a perturbed solution: it is one of them, and none is larger.
func (s sampler) checkPerturbation(t *testing.T, model Model, state *State) {
	t.Helper()
	const skippedCount, sampleCount, tolerance = 34, 60, 0.05
	z, size := state.Eigenvalue, 0.02
	spacing := min(0.15/math.Abs(real(z)), 0.8/cmplx.Abs(z))
	if !state.IsStable() {
		spacing = min(spacing, 0.07/real(z))
		size = 3e-4 * math.Exp(-real(z)*spacing*sampleCount)
	}
	times := make([]float64, sampleCount)
	for k := range times {
		times[k] = spacing * float64(k)
	}
	exponents := fitExponents(s.solvePerturbed(t, model, state, size, times)[skippedCount:], spacing)
	maxError := tolerance * cmplx.Abs(z)
	if !slices.ContainsFunc(exponents, func(x complex128) bool { return cmplx.Abs(x-z) < maxError }) ||
		slices.ContainsFunc(exponents, func(x complex128) bool {
			isHarmonic := real(z) > 0 && math.Abs(real(x)-2*real(z)) < real(z)/2 // of the nonlinear terms
			return real(x) > real(z)+maxError && !isHarmonic
		}) {
		t.Errorf("the state %.4g has the eigenvalue %.4g, but its perturbation has the exponents %.4g", state.Beta, z, exponents)
	}
}

// isDominant reports whether the eigenvalue is so far from 0 and from the rest of the spectrum that a short solve shows it.
func (s *State) isDominant() bool {
	z := s.Eigenvalue
	if imag(z) > 0 && imag(z) < 0.2*math.Abs(real(z)) { // the solve cannot separate it from its conjugate
		return false
	}
	p := newProbe(s.network.getFastestRate())
	p.columnCount = 40
	rest, _ := s.network.iterateArnoldi(1e-6, p, newProbe(real(z)+0.3*cmplx.Abs(z)))
	return math.Abs(real(z)) > 0.05 && !slices.ContainsFunc(rest.values, func(v ritzValue) bool {
		isSame := !v.isEdge() && min(cmplx.Abs(v.value-z), cmplx.Abs(v.value-cmplx.Conj(z))) < 1e-3*cmplx.Abs(z)
		return !isSame && real(v.value) > real(z)-0.4*math.Abs(real(z))
	})
}

// sampleUnstableModel returns in turn a model with memory that is bistable or bursts, and a Vlasov model that is bistable or oscillates.
func (s sampler) sampleUnstableModel() Model {
	scaleWeight := func(low, high float64) *coupling.Graph {
		return scaleWeights([][]float64{{1}}, s.sampleUniform(low, high))
	}
	return []Model{
		kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 1, P: s.Float64(), Eta: 0.1, Forgetting: 0.5, Phi: []float64{0.02, 0.5, 2}, Network: scaleWeight(6.5, 8)},
		kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 1), Gamma: 0.5, P: 1, Eta: 0.2, Forgetting: 0.05, Phi: []float64{3}, Network: scaleWeight(6.5, 9)},
		vlasov.Model{
			Drift: func(x float64) float64 { return -x }, Intensity: func(x float64) float64 { return max(x, 0) * max(x, 0) },
			Sigma: s.sampleUniform(0.15, 0.25), Network: scaleWeight(2.15, 2.5),
		},
		vlasov.Model{
			Drift: func(x float64) float64 { return 1.1 - x }, Intensity: func(x float64) float64 { return 100 / (1 + math.Exp(-20*(x-1.1))) },
			Sigma: 0.15, Network: scaleWeight(0.55, 0.75),
		},
	}[s.seed/4%4]
}

func TestPerturbationFollowsEigenvalue(t *testing.T) {
	counts := map[bool]int{} // by stability
	forEachSeed(t, 16, func(t *testing.T, s sampler) {
		f := s.sampleFamily()
		model := f.build(f.from)
		if s.seed%4 == 0 {
			model, f.description = s.sampleUnstableModel(), ""
		}
		result, err := FindStates(t.Context(), model, Settings{Threads: 1})
		t.Log(f.description)
		requireResolved(t, err)
		for _, state := range result.States {
			if state.isDominant() {
				s.checkPerturbation(t, model, state)
				counts[state.IsStable()]++
			}
		}
	})
	if counts[true] < 8 || counts[false] < 4 {
		t.Errorf("checked %d stable and %d unstable states, expected at least 8 and 4", counts[true], counts[false])
	}
}
