package engine

import (
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

func TestRemedySuggestsOnlyValidTolerances(t *testing.T) {
	for estimate, expected := range map[float64]string{2e-5: "; use --tol 4e-05 or lower --until", 0.4: "there; lower --until"} {
		if actual := appendRemedy(&meanfield.AccuracyError{Estimate: estimate, Tol: 1e-8}).Error(); !strings.HasSuffix(actual, expected) {
			t.Errorf("estimate %g: actual %q, expected the suffix %q", estimate, actual, expected)
		}
	}
}

func TestRemedyNamesTheFlagOfTheFailedComputation(t *testing.T) {
	for tolFlag, expected := range map[string]string{"--correction-tol": "use --correction-tol 0.003 or lower --until", "": "lower --until"} {
		if actual := describeAccuracyRemedy(&meanfield.AccuracyError{Estimate: 1.4e-3}, tolFlag); actual != expected {
			t.Errorf("flag %q: actual %q, expected %q", tolFlag, actual, expected)
		}
	}
}
