package view

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/figure"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/statespace"
)

// pulseTrajectory is β_i(t) = (i + 1) (1 + 4u(1 − u)), u = (t − 500)/0.01, during one short step, and i + 1 otherwise.
type pulseTrajectory struct{ meanfield.Trajectory }

func (pulseTrajectory) Knots() []float64 { return []float64{100, 500, 500.01, 1e4} }

func (pulseTrajectory) At(i int, t float64) float64 {
	u := (t - 500) / 0.01
	return float64(i+1) * (1 + max(0, 4*u*(1-u)))
}

// pairedTrajectory gives types 2c and 2c + 1 the β of type c of a pulseTrajectory.
type pairedTrajectory struct{ pulseTrajectory }

func (pairedTrajectory) Classes() []int { return []int{0, 0, 1, 1, 2} }

func (p pairedTrajectory) At(i int, t float64) float64 { return p.pulseTrajectory.At(i/2, t) }

func assertClose(t *testing.T, name string, actual, expected []float64) {
	t.Helper()
	if !floats.EqualApprox(actual, expected, 1e-9) {
		t.Errorf("%s: %v, expected %v", name, actual, expected)
	}
}

func TestSolutionShowsAPeakBetweenRows(t *testing.T) {
	solution := NewSolution(Options{
		Columns: output.Columns(output.Real, "t", "threshold"), Secondary: "threshold", Until: 1e4, TypeCount: 5, TypeLabels: []string{"a", "b", "c", "d", "e"},
	})
	if err := errors.Join(solution.Add([]float64{100, 0}), solution.Add([]float64{1e4, 1})); err != nil {
		t.Fatal(err)
	}
	panels := solution.Figure(pairedTrajectory{}).Panels
	var peaks []float64
	for _, layer := range panels[0].Layers {
		peaks = append(peaks, slices.Max(layer.(figure.Curve).Y))
	}
	assertClose(t, "peaks of the types and of their mean", peaks, []float64{2, 2, 4, 4, 6, 3.6})
	assertClose(t, "peak of the heat map", []float64{slices.Max(panels[2].Layers[0].(figure.Heat).Z)}, []float64{6})
	assertClose(t, "time axis", []float64{panels[2].X.Min, panels[2].X.Max}, []float64{100, 1e4})
	if label := panels[0].Layers[1].(figure.Curve).Label; label != "b" {
		t.Errorf("the second type has the label %q, expected b", label)
	}
}

func TestManyTypesAreAveragedInBins(t *testing.T) {
	_, _, m := Options{Until: 1e4, TypeCount: 1001}.sampleTrajectory(pulseTrajectory{}, 0)
	// Bins of three: types 1 to 3 are first, and 1000 and 1001 last.
	assertClose(t, "bin count, first centre, first and last value",
		[]float64{float64(len(m.heat.Y)), m.heat.Y[0], m.heat.Z[0], m.heat.Z[len(m.heat.Z)-1]}, []float64{334, 2, 2, 1000.5})
}

func TestHeatMapOfManyRowsIsBoundedAndKeepsTheMean(t *testing.T) {
	const timeCount, typeCount = 10*heatColumnCount + 1, 7
	series := Options{Until: 50 + timeCount - 1}.newTimeSeries(typeCount, heatRowCount)
	for row := range timeCount * typeCount {
		series.addValue(float64(50+row/typeCount), float64(row))
	}
	heat := series.heat
	assertClose(t, "column count, first time, first two cells",
		[]float64{float64(len(heat.X)), heat.X[0], heat.Z[0], heat.Z[1]}, []float64{heatColumnCount + 1, 54.5, 31.5, 32.5})
}

func TestManyDensitiesAreThinnedEvenly(t *testing.T) {
	d := Densities{TimeCount: 1000}
	law, _ := statespace.Point(0, 1, 1)
	for n := range 1000 {
		d.Add(Snapshot{T: float64(n), TypeCount: 1, Laws: []statespace.Law{law}})
	}
	var actual, expected []string
	for _, curve := range d.marginals[0] {
		actual = append(actual, curve.Label)
	}
	for n := 0; n < 1000; n += 16 {
		expected = append(expected, fmt.Sprint("t = ", n))
	}
	if expected = append(expected, "t = 999"); !slices.Equal(actual, expected) {
		t.Errorf("the curves are %q, expected %q", actual, expected)
	}
}

func TestParityGapsAreFilled(t *testing.T) {
	first, _ := statespace.Point(0, 1, 1)
	second, _ := statespace.Point(5, 0, 2)
	heat := computeJointLaw([]statespace.Law{first, second}, newCells([]float64{1, 2}), newCells([]float64{0, 1}))
	if !slices.Equal(heat.Y, []float64{-0.5, 0.5, 1.5}) || !slices.Equal(heat.Z, []float64{0, 0.5, 0.5, 0.5, 0.5, 0}) {
		t.Errorf("the cells at s = %v hold %v", heat.Y, heat.Z)
	}
}

func TestTheDensityOfAllTypesIsTheirMixture(t *testing.T) {
	d := Densities{TimeCount: 1}
	d.Add(Snapshot{TypeCount: 2, Table: func(i int) (x, density []float64) { // triangles around 1 and 4
		left := 3 * float64(i)
		return []float64{left, left + 1, left + 2}, []float64{0, 1, 0}
	}})
	curve := d.marginals[0][0]
	step := curve.X[1] - curve.X[0]
	if actual := []float64{step * floats.Sum(curve.Y), step * floats.Dot(curve.X, curve.Y)}; !floats.EqualApprox(actual, []float64{1, 2.5}, 1e-4) {
		t.Errorf("mass and mean are %v, expected 1 and 2.5", actual)
	}
}
