package kolmogorov_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
)

type reference struct {
	model
	until, every float64
}

// references are the model files of testdata/elephant, whose curves come from an independent solver.
func references() map[string]reference {
	ratio, atRest := kolmogorov.Ratio, point(0, 1, 1)
	graph := must(coupling.FromMatrix([][]float64{{0, 0, 0, 0.25}, {2, 0.5, 0, 0}, {0, 1.5, 0, 0}, {0, 0, 1, 0}}))
	density := adaptation(0.75)
	return map[string]reference{
		"adaptation-p0.6":  {model: adaptation(0.6), until: 300, every: 5},
		"adaptation-p0.75": {model: adaptation(0.75), until: 300, every: 5},
		"adaptation-p0.9":  {model: adaptation(0.9), until: 300, every: 5},
		"density":          {model: density, until: 5},
		"graded": {until: 20, model: model{Alpha: half, Gamma: 0.2, P: 0.8, Phi: []float64{0.5, 1, 1.5, 2},
			Initial: mixture(atom(3, -2, 4, 1), atom(0, 0, 1, 2), atom(40, 5, 7, 1)),
			Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Sine{Rate: 0.3, Period: 8}}}}},
		"graph": {until: 30, every: 2, model: model{Network: graph, Initial: atRest, PerType: []kolmogorov.Parameters{
			{Alpha: half, Gamma: 0.2, P: 0.7, Eta: 0.5}, {Alpha: ratio(1, 3), Gamma: 0.1, P: 0.2},
			{Alpha: ratio(1, 1), Gamma: 0.4, P: 1}, {Alpha: ratio(1, 4), Gamma: 0.3}}}},
		"ignition": {until: 50, model: model{Gamma: 0.2, P: 0.7, Initial: mixture(atom(0, 1, 1, 1), atom(1, 1, 1, 1e-12))}},
		"pulse": {until: 80, every: 2, model: model{Alpha: half, Gamma: 0.2, P: 0.7, Initial: atRest, Stimuli: []kolmogorov.Stimulus{
			{Shape: kolmogorov.Pulse{Rate: 100, From: 20.5, To: 20.51}}, {Shape: kolmogorov.Pulse{Rate: 0.8, From: 45, To: 47, Period: 10}},
			{Shape: kolmogorov.Table{Times: []float64{60, 65, 72.5}, Rates: []float64{0, 0.5, 0.1}}}}}},
		"ring-seed":          {until: 30, every: 2, model: model{Alpha: half, Gamma: 0.2, P: 0.3, Network: must(coupling.Ring(12)), Initial: newRingLaws(12, 0, 0)}},
		"threshold-rounding": {until: 10, model: model{Alpha: ratio(29, 100), Gamma: 0.2, P: 0.7, Eta: 0.4, Initial: point(29, 100, 100)}},
		"decay-after-drive": {until: 100, model: model{
			PerType: []kolmogorov.Parameters{{Gamma: 1, P: 0.5}, {Alpha: ratio(1, 1), Gamma: 1, P: 0.5}},
			Network: must(coupling.FromMatrix([][]float64{{0.8, 0}, {1, 0}})), Initial: append(point(1, 1, 1), point(0, 20, 20)...),
			Stimuli: []kolmogorov.Stimulus{{Shape: kolmogorov.Pulse{Rate: 20, To: 20}, Types: []int{1}}}}},
		"falling-phi": {until: 0.75, every: 0.0075, model: model{Alpha: ratio(208, 1000), P: 0.0451, Gamma: 0.0214, Eta: 0.00719, Phi: []float64{418, 0}}},
		"graded-phi":  {until: 6, every: 0.025, model: model{P: 1, Eta: 1.5, Phi: append(slices.Repeat([]float64{0.01}, 28), 10), Network: must(coupling.Single(140))}},
		"near-fold":   {until: 225, every: 1.5, model: model{P: 1, Gamma: 0.214, Eta: 0.005135, Phi: []float64{0, 1}, Initial: atRest, Network: must(coupling.Single(14))}},
		"separatrix": {until: 20, every: 0.2, model: model{Alpha: half, P: 0.782, Gamma: 0.108, Initial: point(0, 7, 7), Network: must(coupling.Single(54)),
			Stimuli: stimulus(kolmogorov.Pulse{Rate: 0.5049, To: 1})}},
		"slow-sine": {until: 20, every: 0.05, model: model{Alpha: ratio(744, 10000), P: 0.114, Gamma: 0.225, Eta: 2.41, Network: must(coupling.Single(2.66)),
			Phi: append(slices.Repeat([]float64{7.22e-6}, 6), 0.348), Stimuli: []kolmogorov.Stimulus{
				{Shape: kolmogorov.Sine{Rate: 0.00034, Period: 3.82}}, {Shape: kolmogorov.Sine{Rate: 0.000106, Period: 24.6}}, {Shape: kolmogorov.Sine{Rate: 3.93, Period: 18.6}}}}},
		"strong-coupling": {until: 6, every: 0.05, model: model{Alpha: ratio(239, 100), P: 0.5, Gamma: 0.14, Eta: 0.0591, Network: must(coupling.Single(97.3)),
			Initial: mixture(atom(0, 1, 1, 1), atom(1, 1, 1, 1.83e-6))}},
		"undriven": {until: 100, every: 2, model: model{Alpha: half, Gamma: 0.2, P: 0.7}},
	}
}

func readTable(path string) [][]float64 {
	file := must(os.Open("../testdata/" + path + ".csv"))
	defer file.Close()
	var table [][]float64
	for _, record := range must(csv.NewReader(file).ReadAll())[1:] {
		numbers := make([]float64, len(record))
		for i, text := range record {
			numbers[i] = must(strconv.ParseFloat(text, 64))
		}
		table = append(table, numbers)
	}
	return table
}

func readRows(name string) []row { return readRowsFrom("elephant/" + name) }

func readRowsFrom(path string) []row {
	var rows []row
	for _, r := range readTable(path) {
		rows = append(rows, row{T: r[0], Type: int(r[1]) - 1, Beta: r[2], Rate: math.NaN(), Firings: r[3], MeanV: r[4], MeanS: r[5], MeanK: r[6], Threshold: r[7]})
	}
	return rows
}

func TestReferenceCurves(t *testing.T) {
	for name, ref := range references() {
		expected := readRows(name)
		for _, tol := range []float64{1e-2, 1e-4, 1e-6, 1e-8, 1e-10} {
			if name == "near-fold" && tol < 1e-9 { // that file is 7e-11 from a 40-digit Taylor integration at t = 213
				continue
			}
			t.Run(fmt.Sprint(name, "/", tol), func(t *testing.T) {
				t.Parallel()
				solution := solve(t, ref.model, settings{Until: ref.until, Every: ref.every, Tol: tol, PerType: true})
				maxError := compare(ref.model, solution.Rows, expected, tol)
				t.Logf("%.3f of the error bound, %+v: %s", maxError.ratio, solution.Stats, maxError.description)
				maxError.check(t)
			})
		}
	}
}

func TestDecayingReferenceKeepsRelativeAccuracy(t *testing.T) {
	for _, name := range []string{"undriven", "decay-after-drive"} {
		ref, expected := references()[name], readRows(name)
		for i, actual := range solve(t, ref.model, settings{Until: ref.until, Every: ref.every, PerType: true}).Rows {
			assertNear(t, fmt.Sprintf("%s: beta of type %d at %g", name, actual.Type, actual.T), actual.Beta, expected[i].Beta, 1e-4*expected[i].Beta)
		}
	}
}

func TestReferenceDensity(t *testing.T) {
	var atoms []statespace.Atom
	for _, r := range readTable("elephant/density.density") {
		atoms = append(atoms, atom(int(r[2]), int(r[3]), int(r[4]), r[5]))
	}
	expected := must(statespace.NewLaw(atoms))
	for _, tol := range []float64{1e-4, 1e-6, 1e-8, 1e-10} {
		solution := solve(t, references()["density"].model, settings{Until: 5, Tol: tol, LawsAt: []float64{5}})
		law := solution.Snapshots[0].Laws[0]
		assertNear(t, "distance", law.Distance(expected), 0, 10*tol)
		assertNear(t, "mass + lost", law.Mass()+solution.Final().Lost, 1, 1e-13)
	}
}
