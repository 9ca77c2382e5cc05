package stationary_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stationary"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
)

func ExampleFindStates() {
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.7, Forgetting: 0.25}
	result, err := stationary.FindStates(context.Background(), model, stationary.Settings{})
	if err != nil {
		panic(err)
	}
	for _, state := range result.States {
		fmt.Printf("beta %.6f, eigenvalue %.5f\n", state.Beta[0], real(state.Eigenvalue))
	}
	// Output:
	// beta 0.000000, eigenvalue 0.80000
	// beta 0.328782, eigenvalue -0.08982
}

// With α = 0 and φ = 1, v is geometric: a⁻β² − (a⁺ + a⁻ + γ + 1)β + a⁺ = 0.
func TestInhibitionClosedForm(t *testing.T) {
	network, _ := coupling.FromMatrix([][]float64{{1.5, -2}, {3, -0.5}})
	result, err := stationary.FindStates(t.Context(), kolmogorov.Model{Gamma: 0.3, Eta: 0.4, Network: network}, stationary.Settings{})
	if err != nil || len(result.States) != 1 {
		t.Fatalf("result %v, error %v, expected one state", result, err)
	}
	b := result.States[0].Beta
	for i, a := range [][2]float64{{0.4 + 1.5*b[0], 2 * b[1]}, {0.4 + 3*b[0], 0.5 * b[1]}} {
		if residual := a[1]*b[i]*b[i] - (a[0]+a[1]+1.3)*b[i] + a[0]; !(math.Abs(residual) < 1e-8) {
			t.Errorf("type %d: residual %g", i, residual)
		}
	}
}

// Far above the threshold v is a random walk that ends at the rate γ + φ, and that drifts down if a⁻ > a⁺.
func TestContinuousSpectrumHasItsEdge(t *testing.T) {
	for _, weight := range []float64{-0.5, -20} {
		network, _ := coupling.FromMatrix([][]float64{{0, 0}, {weight, 0}})
		types := []kolmogorov.Parameters{{Gamma: 5, Eta: 5}, {Gamma: 0.3, Eta: 4}}
		result, err := stationary.FindStates(t.Context(), kolmogorov.Model{PerType: types, Network: network}, stationary.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		drift := max(0, math.Sqrt(-weight*5/11)-2)
		if actual, expected := result.States[0].Eigenvalue, -1.3-drift*drift; !(cmplx.Abs(actual-complex(expected, 0)) < 1e-6) {
			t.Errorf("weight %g: eigenvalue %g, expected %g", weight, actual, expected)
		}
	}
}

// Two types that inhibit each other break their symmetry between two pitchforks, on a loop that meets neither end of the range.
func TestClosedBranchIsFound(t *testing.T) {
	network, _ := coupling.FromMatrix([][]float64{{4, -12}, {-12, 4}})
	diagram, err := stationary.Continue(t.Context(), func(eta float64) (stationary.Model, error) {
		return kolmogorov.Model{Gamma: 1, Eta: eta, Phi: []float64{0.02, 0.5, 2, 4}, Network: network}, nil
	}, 0.2, 25, stationary.Settings{Tol: 1e-6})
	if err != nil || len(diagram.Branches) != 2 || len(diagram.Bifurcations) != 2 {
		t.Fatalf("diagram %+v, error %v, expected two branches and two bifurcations", diagram, err)
	}
	loop := diagram.Branches[1]
	if first, last := loop.Points[0], loop.Points[len(loop.Points)-1]; loop.Err != nil || first.Value != last.Value || math.Abs(first.Beta[0]-first.Beta[1]) < 1 {
		t.Errorf("the loop runs from %v to %v with the error %v, expected an asymmetric state twice", first, last, loop.Err)
	}
	for _, point := range loop.Points {
		if point.Value < diagram.Bifurcations[0].Value || point.Value > diagram.Bifurcations[1].Value {
			t.Errorf("the loop reaches eta = %g, outside %+v", point.Value, diagram.Bifurcations)
		}
	}
}

// With φ = 3 and α = 0, β = 3a/(a + 4), where a = η + wβ. The bisection finds the value at which the parameter jumps.
func TestTabulateLocatesJump(t *testing.T) {
	diagram, err := stationary.Tabulate(t.Context(), func(value float64) (stationary.Model, error) {
		network, err := coupling.Single(1 + math.Floor(3*value))
		return kolmogorov.Model{Gamma: 1, Phi: []float64{3}, Network: network}, err
	}, []float64{0, 0.25, 0.5}, 1e-6, stationary.Settings{})
	if err != nil || len(diagram.Branches) != 2 || len(diagram.Bifurcations) != 1 {
		t.Fatalf("diagram %+v, error %v, expected two branches and one bifurcation", diagram, err)
	}
	if b := diagram.Bifurcations[0]; b.Kind != stationary.BranchPoint || math.Abs(b.Value-1.0/3) > 1e-6 {
		t.Errorf("bifurcation %+v, expected a branch point at 1/3", b)
	}
	if actual := diagram.Branches[1].Points[0].Beta[0]; math.Abs(actual-1) > 1e-8 {
		t.Errorf("beta %g, expected 1", actual)
	}
}

func newDoubleWell(sigma float64) vlasov.Model {
	network, _ := coupling.Single(1.163)
	return vlasov.Model{
		Drift: func(x float64) float64 { return -2 * (x + 1.5) * (x + 0.412) * (x - 0.799) }, Intensity: func(x float64) float64 { return 2.513 * max(x-0.5, 0) },
		Sigma: sigma, Reset: 0.148, Network: network,
	}
}

// The left well holds most of two laws, although the flux into it is below tol. The expected values are from
// Scharfetter-Gummel fluxes on 6,000 cells, eliminated without subtraction in logarithms.
func TestRarelyEnteredWellIsResolved(t *testing.T) {
	result, err := stationary.FindStates(t.Context(), newDoubleWell(0.2496), stationary.Settings{})
	if err != nil || result.Search.Err != nil || len(result.States) != 3 {
		t.Fatalf("result %+v, error %v, expected three states", result, err)
	}
	for n, expected := range []float64{3.634e-5, 0.13865, 0.81158} {
		if actual := result.States[n].Beta[0]; math.Abs(actual-expected) > 2e-5 {
			t.Errorf("state %d has beta %g, expected %g", n+1, actual, expected)
		}
	}
}

func TestMetastableLawIsReported(t *testing.T) {
	for _, sigma := range []float64{0.1, 0.01} {
		result, err := stationary.FindStates(t.Context(), newDoubleWell(sigma), stationary.Settings{})
		if err == nil {
			err = result.Search.Err
		}
		if !errors.Is(err, meanfield.ErrMetastableLaw) {
			t.Errorf("sigma %g: error %v, expected ErrMetastableLaw", sigma, err)
		}
	}
}

// A strong input carries x far beyond the step of the intensity, where the mass decays at the height of the step.
func TestPlateauGivesEigenvalue(t *testing.T) {
	const height = 27.45
	network, _ := coupling.Single(1.545)
	for _, sigma := range []float64{0.003, 0.009} {
		result, err := stationary.FindStates(t.Context(), vlasov.Model{
			Drift: func(x float64) float64 { return -x }, Intensity: func(x float64) float64 { return height * (1 + math.Copysign(1, x-0.5)) / 2 },
			Sigma: sigma, Network: network,
		}, stationary.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		if actual := result.States[len(result.States)-1].Eigenvalue; !(cmplx.Abs(actual+height) < 1e-4*height) {
			t.Errorf("sigma %g: eigenvalue %g, expected %g", sigma, actual, -height)
		}
	}
}

// Every node of the search has a mean k far above the limit, and one attempt shows that.
func TestOversizedLawEndsSearch(t *testing.T) {
	network, _ := coupling.FromMatrix([][]float64{{9, -4}, {6, -1}})
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 1, P: 0.7, Eta: 0.3, Forgetting: 1e-9, Network: network}
	if _, err := stationary.FindStates(t.Context(), model, stationary.Settings{}); !errors.Is(err, meanfield.ErrOversizedLaw) {
		t.Errorf("error %v, expected ErrOversizedLaw", err)
	}
}

// The left well holds the whole law, and the eigenvalue is the rate at which it traps the neurons that fire in the right one.
// The expected value is that of Scharfetter-Gummel fluxes, extrapolated from 1,000 and 2,000 cells.
func TestTrappedLawHasEigenvalue(t *testing.T) {
	const expected = -0.0701053
	network, _ := coupling.Single(-0.145)
	result, err := stationary.FindStates(t.Context(), vlasov.Model{
		Drift: func(x float64) float64 { return -0.012 + x - x*x*x }, Intensity: func(x float64) float64 { return 12.136 * max(x-0.5, 0) },
		Sigma: 0.0471, Reset: 0.037, Network: network,
	}, stationary.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	if actual := result.States[0].Eigenvalue; !(cmplx.Abs(actual-expected) < 1e-4) {
		t.Errorf("eigenvalue %g, expected %g", actual, expected)
	}
}
