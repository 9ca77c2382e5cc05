package modelfile

import (
	"math/big"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

func mustAssign(t *testing.T, m *Model, name string, x int64) *Model {
	t.Helper()
	m, err := m.With(Assignment{name, big.NewRat(x, 1)})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestEqualPhiFunctionsAreShared(t *testing.T) {
	t.Parallel()
	m := getElephant(mustLoad(t, "", "types=5", "leak=decrement", "phi=['v/2', [1, 3], 'v/2', [1.0, '3'], 7]"))
	if phi := m.PhiFunctions; phi[0] != phi[2] || phi[1] != phi[3] || phi[0].At(4) != 2 || phi[1].At(4) != 3 || phi[4].At(4) != 7 || m.Leak != kolmogorov.DecrementLeak {
		t.Errorf("actual %+v", m)
	}
	for _, phi := range []string{"[[2], [2], [2]]", "1 + 1", "'2'", "['4/2']"} {
		if m := getElephant(mustLoad(t, "", "types=3", "phi="+phi)); !m.IsBaseModel() || !slices.Equal(m.Phi, []float64{2}) {
			t.Errorf("phi = %s: actual %+v, expected the base model with the list [2]", phi, m)
		}
	}
}

func TestAssignmentKeepsPhiByType(t *testing.T) {
	t.Parallel()
	m := mustLoad(t, "", "lattice=2", "phi=[[1], [2]]")
	if m = mustAssign(t, mustAssign(t, mustAssign(t, m, "phi.1", 3), "phi.2", 4), "phi.2.1", 5); !strings.Contains(marshalModel(t, m), `"phi":[[3],[5]]`) {
		t.Errorf("actual %s", marshalModel(t, m))
	}
	_, err := mustLoad(t, "", "lattice=2", "phi=['v', 1]").With(Assignment{"phi", big.NewRat(1, 1)})
	assertInputError(t, err, "this is a formula")
}

func TestPulseDurationFollowsItsStart(t *testing.T) {
	t.Parallel()
	m := mustLoad(t, writeModel(t, "stimulus = [{kind='pulse', rate=1, from=0.1, duration=0.2, period=9, count=2}]", ""))
	for expected, m := range map[stimulus.Pulse]*Model{
		{Rate: 1, From: 0.1, To: 0.3, Period: 9, Count: 2}: m,
		{Rate: 1, From: 3, To: 3.2, Period: 9, Count: 2}:   mustAssign(t, m, "stimulus.1.from", 3),
		{Rate: 1, From: 0.1, To: 4, Period: 9, Count: 2}:   mustAssign(t, m, "stimulus.1.to", 4),
		{Rate: 1, From: 0.1, To: 0.3, Period: 9, Count: 5}: mustAssign(t, m, "stimulus.1.count", 5),
	} {
		if actual := getElephant(m).Stimuli[0].Shape; actual != expected {
			t.Errorf("actual %+v, expected %+v", actual, expected)
		}
	}
}

func TestEqualVlasovFormulasAreShared(t *testing.T) {
	t.Parallel()
	m := getVlasov(mustLoad(t, writeModel(t, vlasovText+"network.types = 3", ""), "drift.2=I - x", "constants.I=5"))
	if groups := m.ListGroups(); len(groups) != 2 || !slices.Equal(groups[0], []int{0, 2}) || m.Type(1).Drift(1) != 4 {
		t.Errorf("actual groups %v, and drift %v of type 2 at x = 1; expected [[0 2] [1]] and 4", groups, m.Type(1).Drift(1))
	}
}

func TestCopySharesUnchangedFormulas(t *testing.T) {
	t.Parallel()
	parent := mustLoad(t, "", "phi=a*v", "constants.a=1", "network={types=2, kernel='b'}", "constants.b=1")
	for name, isShared := range map[string]bool{"gamma": true, "constants.b": true, "constants.a": false} {
		phi := getElephant(mustAssign(t, parent, name, 2)).PhiFunctions[0]
		if (phi == getElephant(parent).PhiFunctions[0]) != isShared || (phi.At(1) == 1) != isShared {
			t.Errorf("after assigning %s, phi(1) = %v; expected the parent's function: %t", name, phi.At(1), isShared)
		}
	}
}

func TestShortNameOverridesItsTable(t *testing.T) {
	t.Parallel()
	m, err := Source{Keys: []byte(`{"gain": 3, "network": {"neighbours": 1}}`)}.Load()
	if err != nil || m.network.Strength(0) != 3 {
		t.Errorf("actual %v, %v; expected the weight 3", m, err)
	}
}

func TestGainScalesLattice(t *testing.T) {
	t.Parallel()
	for periodic, expected := range map[string][]float64{"true": {0, -3, -3, -6, 0, 0}, "false": {0, -3, 0, -3, 0, 0}} {
		parent := mustLoad(t, "", "lattice=[2, 3]", "periodic="+periodic, "gain=2")
		m, actual := mustAssign(t, parent, "gain", -3), make([]float64, 6)
		sources, weights := getElephant(m).Network.Inputs(0)
		for n, source := range sources {
			actual[source] = weights[n]
		}
		if !slices.Equal(actual, expected) || m.unscaledNetwork != parent.unscaledNetwork {
			t.Errorf("periodic = %s: type 1 has the weights %v, expected %v from the same lattice", periodic, actual, expected)
		}
	}
	if actual := getElephant(mustAssign(t, mustLoad(t, ""), "gain", 3)).Network.Strength(0); actual != 6 {
		t.Errorf("the default network has the weight %v at gain 3, expected 6", actual)
	}
}
