package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/output"
	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/finitesize"
)

// CorrectionOptions select the 1/M correction of a solve.
type CorrectionOptions struct {
	Correction    string   `json:"correction" group:"Finite size" placeholder:"SYSTEM" help:"Add the 1/M coefficients of the mean and the variance of replicas or particles. With --size, add the values for that M."`
	CorrectionTol *float64 `json:"correction_tol" group:"Finite size" placeholder:"X" help:"Error of each coefficient relative to its maximum (default 1e-3)."`
}

// A Correction is the 1/M correction of a [Job].
type Correction struct {
	System string  `json:"system"`
	Tol    float64 `json:"tol"`
	Size   int     `json:"size,omitempty"` // 0 for the coefficients alone
}

var correctionSystems = map[string]finitesize.System{"replicas": finitesize.Replicas, "particles": finitesize.Particles}

// newCorrection returns the correction that the options select for size neurons of each type, or nil.
func (o CorrectionOptions) newCorrection(size Count) (*Correction, error) {
	_, isKnown := correctionSystems[o.Correction]
	switch {
	case o.Correction == "" && (o.CorrectionTol != nil || size != 0):
		return nil, &fault.Input{Field: "--size or --correction-tol", Expected: "--correction with it"}
	case o.Correction == "":
		return nil, nil
	case !isKnown:
		return nil, &fault.Input{Field: "--correction", Value: o.Correction, Expected: "replicas or particles; the network itself is replicas with --size 1"}
	case o.CorrectionTol != nil && *o.CorrectionTol == 0: // the library would select the default
		return nil, fault.NewFloatError("correction-tol", 0, "a tolerance above 0")
	}
	return &Correction{System: o.Correction, Tol: *cmp.Or(o.CorrectionTol, new(finitesize.DefaultTol)), Size: int(size)}, nil
}

// listColumns names the columns that the correction adds; none if c is nil.
func (c *Correction) listColumns() (names []string) {
	if c != nil {
		names = []string{"beta_c1", "firings_c1", "beta_var", "firings_var"}
	}
	if c != nil && c.Size > 0 {
		names = append(names, "beta_corrected", "firings_corrected", "beta_sd", "firings_sd")
	}
	return names
}

// newCorrectionSettings returns the checked arguments of [finitesize.Solve].
func (j Job) newCorrectionSettings() (kolmogorov.Model, finitesize.Settings, error) {
	settings := finitesize.Settings{Options: j.newOptions(), System: correctionSystems[j.Correction.System], Tol: j.Correction.Tol}
	model, ok := j.Model.Definition.(kolmogorov.Model)
	if !ok {
		return model, settings, &fault.Input{Field: "model", Expected: "an Elephant model, since the Vlasov model has no 1/M correction"}
	}
	return model, settings, settings.Check(model)
}

// solveCorrection computes the coefficients. tolFlag names the flag that sets their tolerance, if there is one.
func (j Job) solveCorrection(ctx context.Context, tolFlag string) (*finitesize.Solution, error) {
	model, settings, err := j.newCorrectionSettings()
	if err != nil {
		return nil, err
	}
	solution, err := finitesize.Solve(ctx, model, settings)
	if accuracy, ok := errors.AsType[*kolmogorov.AccuracyError](err); ok { // not wrapped, since --tol is no remedy
		return nil, errors.New(accuracy.Error() + "; " + describeAccuracyRemedy(accuracy, tolFlag))
	}
	return solution, err
}

// solveWithCorrection computes the coefficients, and then solves and appends them to each row.
func (j Job) solveWithCorrection(ctx context.Context) (*Result, error) {
	correction, err := j.solveCorrection(ctx, "--correction-tol")
	if err != nil {
		return nil, err
	}
	columns, size, rows := j.Columns(), j.Correction.Size, correction.Rows
	betaIndex, firingsIndex := output.Index(columns, "beta"), output.Index(columns, "firings")
	var extended []float64
	onRow := j.OnRow
	j.OnRow = func(row []float64) error {
		beta, firings := rows[0].Beta, rows[0].Firings
		extended, rows = append(append(extended[:0], row...), beta.Coefficient, firings.Coefficient, beta.Variance, firings.Variance), rows[1:]
		if size > 0 {
			beta.Limit, firings.Limit = row[betaIndex], row[firingsIndex] // which are more accurate
			betaMean, betaDeviation := beta.Predict(size)
			firingsMean, firingsDeviation := firings.Predict(size)
			extended = append(extended, betaMean, firingsMean, betaDeviation, firingsDeviation)
		}
		return onRow(extended)
	}
	j.Progress = nil // the correction takes most of the time
	result, err := selectBackend(j.Model).solve(ctx, j)
	if err != nil {
		return nil, err
	}
	if size > 0 {
		result.Remarks = describeInvalidRows(correction.Rows, size)
	}
	stats := correction.Stats
	result.Stats = append(result.Stats,
		Stat{"correction_steps", float64(stats.Accepted)}, Stat{"correction_rank", float64(stats.Rank)}, Stat{"correction_error", correction.Error})
	return result, nil
}

// describeInvalidRows returns a remark for each quantity whose expansion fails for size neurons of each type.
func describeInvalidRows(rows []finitesize.Row, size int) (remarks []string) {
	for n, name := range []string{"beta", "firings"} {
		get := func(row finitesize.Row) finitesize.Validity {
			return [...]finitesize.Validity{row.Beta.Validity, row.Firings.Validity}[n]
		}
		if first := slices.IndexFunc(rows, func(row finitesize.Row) bool { return float64(size) < get(row).MinSize }); first >= 0 {
			worst := slices.MaxFunc(rows, func(a, b finitesize.Row) int { return cmp.Compare(get(a).MinSize, get(b).MinSize) })
			if rows[first].Type != kolmogorov.AllTypes {
				name += fmt.Sprint(" of type ", rows[first].Type+1)
			}
			remarks = append(remarks, fmt.Sprintf("%s has no corrected value from t = %g: at M = %d %v; the whole run needs M >= %.0f",
				name, rows[first].T, size, get(rows[first]).Cause, math.Ceil(get(worst).MinSize)))
		}
	}
	return remarks
}
