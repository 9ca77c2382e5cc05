package reproduce

import (
	"math"
	"strings"
	"testing"
)

// For ln β = (ln t − ln 1e5)²/100 the local exponent is ln(1e5/t)/50, and the minimum is at t = 1e5.
func TestAsymptoticCurveFindsExponentsAndMinimum(t *testing.T) {
	c := asymptoticCurve{setting: "p=0.9"}
	for i := range rowsPerDecade*asymptoticDecades + 1 {
		time := math.Pow(10, float64(i)/rowsPerDecade)
		c.t, c.beta = append(c.t, time), append(c.beta, math.Exp(math.Pow(math.Log(time/1e5), 2)/100))
	}
	c.exponent = computeLocalExponents(c.t, c.beta)
	for i, actual := range c.exponent {
		if expected := math.Log(1e5/c.t[i]) / 50; !(math.Abs(actual-expected) <= 1e-12) {
			t.Fatalf("the exponent at t = %g is %g, expected %g", c.t[i], actual, expected)
		}
	}
	if text := c.describeTail(); !strings.Contains(text, "minimum of 1.00000 near t = 100000,") {
		t.Errorf("%q lacks the minimum at t = 100000", text)
	}
}
