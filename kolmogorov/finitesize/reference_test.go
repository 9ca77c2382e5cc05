package finitesize_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
	"github.com/elephant-rmf/rmf/statespace"
)

var allTables = flag.Bool("all-tables", false, "also run the slowest tables at the tightest tolerance")

var systemNames = map[finitesize.System]string{finitesize.Replicas: "replicas", finitesize.Particles: "particles"}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func listCoefficients(r finitesize.Row) [4]float64 {
	return [...]float64{r.Beta.Coefficient, r.Firings.Coefficient, r.Beta.Variance, r.Firings.Variance}
}

// measureError returns the largest difference in any coefficient, relative to that coefficient's largest expected magnitude.
func measureError(actual, expected []finitesize.Row) (relativeError float64) {
	for c := range 4 {
		difference, scale := 0.0, 1e-12
		for n, row := range expected {
			value := listCoefficients(row)[c]
			difference, scale = max(difference, math.Abs(listCoefficients(actual[n])[c]-value)), max(scale, math.Abs(value))
		}
		relativeError = max(relativeError, difference/scale)
	}
	return relativeError
}

func readTable(t *testing.T, name string) (rows []finitesize.Row) {
	file := must(os.Open("../../testdata/finite-size/" + name + ".csv"))
	t.Cleanup(func() { _ = file.Close() })
	for _, record := range must(csv.NewReader(file).ReadAll())[1:] {
		parse := func(n int) float64 { return must(strconv.ParseFloat(record[n], 64)) }
		rows = append(rows, finitesize.Row{
			T: parse(0), Type: int(parse(1)) - 1,
			Beta:    finitesize.Expansion{Limit: parse(2), Coefficient: parse(3), Variance: parse(6)},
			Firings: finitesize.Expansion{Limit: parse(4), Coefficient: parse(5), Variance: parse(7)},
		})
	}
	return rows
}

var (
	restingLaw, activeLaw = must(statespace.Point(0, 1, 1)), must(statespace.Point(1, 1, 1))
	resting               = []statespace.Law{restingLaw}
	half                  = kolmogorov.Ratio(1, 2)
)

// The tables come from a dense integration of the full pair covariance, and are accurate to 1e-6.
func TestReferenceTables(t *testing.T) {
	ring := func(typeCount int) *coupling.Graph { return must(coupling.Ring(typeCount)) }
	front := []statespace.Law{activeLaw, restingLaw, restingLaw, restingLaw, restingLaw, restingLaw, restingLaw, restingLaw}
	for name, model := range map[string]kolmogorov.Model{
		"driven-ring":     {Alpha: half, Gamma: 0.2, P: 0.75, Eta: 0.4, Network: ring(5), Initial: resting},
		"front":           {Gamma: 0.5, P: 0.7, Phi: []float64{0.5, 1}, Network: ring(8), Initial: front},
		"memoryless":      {Gamma: 0.2, P: 0.7, Eta: 0.4, Initial: resting},
		"memoryless-ring": {Gamma: 0.2, P: 0.7, Eta: 0.4, Network: ring(100), Initial: resting},
		"undriven":        {Alpha: half, Gamma: 0.2, P: 0.7},
		"undriven-ring":   {Alpha: half, Gamma: 0.2, P: 0.7, Network: ring(100)},
	} {
		for system, systemName := range systemNames {
			for _, tol := range []float64{1e-3, 1e-6} {
				if tol == 1e-6 && strings.HasPrefix(name, "undriven") && !*allTables {
					continue
				}
				t.Run(fmt.Sprint(name, "/", systemName, "/", tol), func(t *testing.T) {
					expected := readTable(t, name+"."+systemName)
					last := expected[len(expected)-1]
					settings := finitesize.Settings{Until: last.T, Every: expected[last.Type+1].T, PerType: true, Threads: 1, System: system, Tol: tol}
					solution := must(finitesize.Solve(t.Context(), model, settings))
					var actual []finitesize.Row
					for _, row := range solution.Rows {
						if row.Type <= last.Type {
							actual = append(actual, row)
						}
					}
					relativeError := measureError(actual, expected)
					bound := 3 * tol
					if name == "front" { // its columns are nearly dependent, and rounding must not set a floor under the error
						bound = max(solution.Error, tol)
					}
					if !(relativeError <= bound) {
						t.Errorf("relative error %.3g, expected at most %g", relativeError, bound)
					}
				})
			}
		}
	}
}

func BenchmarkDrivenRing(b *testing.B) {
	model := kolmogorov.Model{Alpha: half, Gamma: 0.2, P: 0.75, Eta: 0.4, Network: must(coupling.Ring(100)), Initial: resting}
	for b.Loop() {
		must(finitesize.Solve(b.Context(), model, finitesize.Settings{Until: 300, Every: 5, Threads: 1}))
	}
}
