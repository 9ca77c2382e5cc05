package engine

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/vlasov"
	"github.com/elephant-rmf/rmf/validate"
)

// Each model in testdata/inaccurate has the curve that release 0.1.0 gives for it, which misses an error bound. That
// curve must fail both as an external curve and as the result of a solver.
func TestValidateFailsInaccurateCurves(t *testing.T) {
	paths, err := filepath.Glob("testdata/inaccurate/*.toml")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no models: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			model, err := modelfile.Source{Path: path}.Load()
			if err != nil {
				t.Fatal(err)
			}
			command := Validate{Against: strings.TrimSuffix(path, "toml") + "csv", Effort: new(0.001)}
			settings, err := command.newSettings(&Session{Model: model, Threads: 1, MaxMemory: 1 << 30})
			if err != nil {
				t.Fatal(err)
			}
			report, err := validateStoredCurve(t.Context(), model, command.Against, settings)
			if err != nil {
				t.Fatal(err)
			}
			if check := report.Check(validate.ExternalCurve); check.Verdict != validate.Fail {
				t.Errorf("the external curve: %s, expected fail", check.Verdict)
			}
			if !slices.ContainsFunc(report.Named(validate.Fail), func(name string) bool {
				return name == validate.RateError || name == validate.MeanError || name == validate.TailError
			}) {
				t.Errorf("failed %q, expected an error bound", report.Named(validate.Fail))
			}
		})
	}
}

// validateStoredCurve validates a solver that returns the rows at path for the model's own times, and otherwise nothing.
func validateStoredCurve(ctx context.Context, model *modelfile.Model, path string, settings validate.Settings) (*validate.Report, error) {
	var (
		columns      []table.Column
		elephantRows []kolmogorov.Row
		vlasovRows   []vlasov.Row
	)
	for _, name := range []string{"t", "beta", "rate", "firings", "lost", "mean_v", "mean_s", "mean_k", "threshold", "mean_x", "var_x"} {
		columns = append(columns, table.Column{Name: name, Optional: true})
	}
	err := table.Read(path, columns, func(x []float64) error {
		elephantRows = append(elephantRows, kolmogorov.Row{T: x[0], Beta: x[1], Rate: x[2], Firings: x[3], Lost: x[4], MeanV: x[5], MeanS: x[6], MeanK: x[7], Threshold: x[8]})
		vlasovRows = append(vlasovRows, vlasov.Row{T: x[0], Beta: x[1], Rate: x[2], Firings: x[3], Lost: x[4], MeanX: x[9], VarX: x[10]})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if definition, ok := model.Definition.(vlasov.Model); ok {
		return validate.Vlasov(ctx, definition, func(_ context.Context, _ vlasov.Model, request vlasov.Settings) (*vlasov.Solution, error) {
			if !request.Continuous {
				return nil, nil
			}
			return &vlasov.Solution{Rows: vlasovRows}, nil
		}, settings)
	}
	return validate.Elephant(ctx, model.Definition.(kolmogorov.Model), func(_ context.Context, _ kolmogorov.Model, request kolmogorov.Settings) (*kolmogorov.Solution, error) {
		if !request.Continuous {
			return nil, nil
		}
		return &kolmogorov.Solution{Rows: elephantRows}, nil
	}, settings)
}
