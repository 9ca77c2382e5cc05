package engine

import (
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
)

// The rows of a simulation are assembled by position, so check each against its name.
func TestSimulatedColumnsMatchTheirNames(t *testing.T) {
	for _, name := range []string{"ring", "vlasov-ring"} {
		model, err := modelfile.Source{Path: "../../../../examples/" + name + ".toml", Keys: []byte(`{"until": 1, "every": 0.5}`)}.Load()
		if err != nil {
			t.Fatal(err)
		}
		job := Job{Model: model, PerType: true, Simulation: &Simulation{Size: 10, Runs: 7}}
		actual := map[string][]float64{}
		job.OnRow = func(row []float64) error {
			for i, column := range job.Columns() {
				actual[column.Name] = append(actual[column.Name], row[i])
			}
			return nil
		}
		result, err := job.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		for _, column := range job.Columns()[2:] {
			var expected []float64
			for _, c := range result.Ensemble.Columns {
				if suffix, ok := strings.CutPrefix(column.Name, c.Name); ok {
					expected = map[string][]float64{"": c.Mean, "_se": c.SE, "_q25": c.Q25, "_q50": c.Median, "_q75": c.Q75}[suffix]
				}
			}
			if len(expected) != 3*model.TypeCount() || !slices.Equal(actual[column.Name], expected) {
				t.Errorf("%s: the column %s differs from the simulator's", name, column.Name)
			}
		}
	}
}
