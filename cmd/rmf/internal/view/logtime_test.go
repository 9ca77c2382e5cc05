package view

import (
	"math"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
)

// powerLaw is the trajectory β = t^−0.3, with more knots than an envelope keeps.
type powerLaw struct{}

func (powerLaw) At(_ int, t float64) float64        { return math.Pow(t, -0.3) }
func (powerLaw) Max(_ int, from, _ float64) float64 { return math.Pow(from, -0.3) }
func (powerLaw) Knots() []float64 {
	return tabulateFunction(2001, func(i int) float64 { return 1e6 * math.Pow(float64(i)/2000, 6) })
}

func TestLogTimeShowsTheLocalExponentInEveryDecade(t *testing.T) {
	solution := NewSolution(Options{Columns: output.Columns(output.Real, "t", "threshold"), Secondary: "threshold", Until: 1e6, TypeCount: 1, LogTime: true})
	panels := solution.Figure(powerLaw{}).Panels
	if axis := panels[1].X; !axis.Log || !(axis.Min >= 1 && axis.Min < 1.1) {
		t.Errorf("the time axis is %+v, expected a log axis from 1", axis)
	}
	if times := panels[0].Layers[0].(figure.Curve).X; times[500] > 10 {
		t.Errorf("point 500 of beta is at t = %g, expected it in the first decade", times[500])
	}
	exponent := panels[1].Layers[0].(figure.Curve)
	for i, y := range exponent.Y {
		if !(math.Abs(y-0.3) <= 1e-9) {
			t.Fatalf("the exponent at t = %g is %g, expected 0.3", exponent.X[i], y)
		}
	}
	if len(exponent.Y) < 1000 {
		t.Errorf("the exponent has %d points, expected at least 1000", len(exponent.Y))
	}
}
