package finitesize

import (
	"context"
	"math"

	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

const (
	localFraction  = 0.4 // the local tolerance of the first full pass, in units of Tol
	passFactor     = 16  // the least ratio of the local tolerances of consecutive passes
	probeTimeCount = 32  // the most row times at which the probe, the pass before that one, stops
	acceptedRatio  = 2   // of the error estimate to Tol
	roundingRatio  = 100 // likewise, at minLocalTol
	minLocalTol    = 1e-9
	minScale       = 1e-4 // of a coefficient, relative to the largest mean field
)

// Solve computes the 1/M coefficients of the model. It estimates their global error from a coarser pass, and refines
// until that meets the tolerance: a coefficient is often a small difference of large terms.
//
// The error is a [*kolmogorov.InputError], a [*kolmogorov.MemoryError], a [*kolmogorov.AccuracyError] or that of the context.
func Solve(ctx context.Context, model kolmogorov.Model, settings Settings) (*Solution, error) {
	grid, modes, err := settings.resolve(model)
	if err != nil {
		return nil, err
	}
	pass, probe := settings, settings
	pass.Tol *= localFraction
	probe.Tol, probe.Every, probe.Times = passFactor*pass.Tol, 0, nil
	for n, count := 0, min(probeTimeCount, grid.Len()-1); n <= count; n++ {
		probe.Times = append(probe.Times, grid.At(n*(grid.Len()-1)/max(count, 1)))
	}
	probeGrid, err := probe.Resolve(model.TypeCount())
	if err != nil {
		return nil, err
	}
	remaining := 1.0 // of the progress
	runPass := func(pass Settings, grid meanfield.Grid, fraction float64) (*Solution, error) {
		if settings.Progress != nil {
			pass.Progress = func(done float64) { settings.Progress(1 - remaining*(1-fraction*done)) }
		}
		defer func() { remaining *= 1 - fraction }()
		return integrate(ctx, pass, modes, grid)
	}
	coarse, err := runPass(probe, probeGrid, 0.25)
	for coarseTol, passCount := probe.Tol, 2; err == nil; passCount++ {
		fine, err := runPass(pass, grid, 0.8)
		if err != nil {
			return nil, err
		}
		worst := estimateGlobalError(coarse, fine, coarseTol/pass.Tol)
		fine.Error, fine.Stats.Passes, worst.Tol = worst.Estimate, passCount, settings.Tol
		ratio := worst.Estimate / settings.Tol
		if ratio <= acceptedRatio || pass.Tol <= minLocalTol && ratio <= roundingRatio {
			return fine, nil
		} else if pass.Tol <= minLocalTol {
			return nil, &worst
		}
		coarse, coarseTol, pass.Tol = fine, pass.Tol, max(pass.Tol/max(math.Pow(ratio, 1.5), passFactor), minLocalTol)
	}
	return nil, err
}

var coefficientNames = [...]string{"beta_c1", "beta_var", "firings_c1", "firings_var"}

func (r Row) listCoefficients() [4]float64 {
	return [...]float64{r.Beta.Coefficient, r.Beta.Variance, r.Firings.Coefficient, r.Firings.Variance}
}

// estimateGlobalError returns the largest error of fine, relative to the maximum of each coefficient. The times of
// coarse are among those of fine, and its local tolerance is tolRatio times as large.
func estimateGlobalError(coarse, fine *Solution, tolRatio float64) (worst meanfield.AccuracyError) {
	var scales [4]float64
	for _, row := range fine.Rows {
		for c, value := range row.listCoefficients() {
			scales[c] = max(scales[c], math.Abs(value), minScale*[...]float64{row.Beta.Limit, row.Firings.Limit}[c/2], 1e-100)
		}
	}
	// The error falls with the tolerance, but by less where rows, breakpoints or stability set the steps.
	// Steps that are long compared with 1/(a + γ + φ) show about order 3, not 5.
	stepRatio := float64(fine.Stats.Accepted+1) / float64(coarse.Stats.Accepted+1)
	reduction := max(min(tolRatio, math.Pow(stepRatio, 2.75))-1, 1)
	rows := fine.Rows
	for _, row := range coarse.Rows {
		for rows[0].T < row.T || rows[0].Type != row.Type {
			rows = rows[1:]
		}
		for c, value := range row.listCoefficients() {
			if estimate := math.Abs(value-rows[0].listCoefficients()[c]) / scales[c] / reduction; estimate > worst.Estimate {
				worst = meanfield.AccuracyError{Quantity: coefficientNames[c], Type: max(row.Type, 0), T: row.T, Estimate: estimate}
			}
		}
	}
	return worst
}
