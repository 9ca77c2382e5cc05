package vlasov

import "testing"

// A parameter that parameterKey omits would merge types that differ in it.
func TestKeyDependsOnEveryParameter(t *testing.T) {
	t.Parallel()
	for _, parameter := range Schema {
		var changed Parameters
		switch field := parameter.Field(&changed).(type) {
		case *float64:
			*field = 1
		case *func(float64) float64:
			*field = func(x float64) float64 { return x }
		}
		if changed.computeKey() == (Parameters{}).computeKey() {
			t.Errorf("parameterKey does not depend on %s", parameter.Key)
		}
	}
}
