package validate

import (
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

func TestFiniteSizeCheckRejectsWrongCoefficient(t *testing.T) {
	t.Parallel()
	model := kolmogorov.Model{Alpha: kolmogorov.Ratio(1, 2), Gamma: 0.2, P: 0.7}
	v, err := newElephantValidation(t.Context(), model, kolmogorov.Solve, Settings{Until: 10, Effort: 0.3, FiniteSize: true})
	if err != nil {
		t.Fatal(err)
	}
	evidence, err := v.collectFiniteSystems(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, expected := range []Verdict{Pass, Fail} {
		if check := (&Report{Checks: v.checkFiniteSystems(evidence)}).Check(FiniteCoefficient); check.Verdict != expected {
			t.Errorf("%+v, expected the verdict %s", check, expected)
		}
		for n := range evidence.rows {
			evidence.rows[n].Firings.Coefficient *= -1
		}
	}
}
