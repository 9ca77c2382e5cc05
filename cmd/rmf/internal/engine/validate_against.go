package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/validate"
)

// readExternalCurves reads the file of c.Against. Several runs become their mean and its standard error.
// A file with the column lost, as a solve writes it, is a deterministic solution at the model's tolerance.
func (c *Validate) readExternalCurves(model *modelfile.Model) (curves []validate.Curve, err error) {
	momentNames := selectBackend(model).quantities
	file, err := c.ReadCurves(c.Against, append([]string{"lost"}, momentNames...)...)
	if err != nil {
		return nil, err
	}
	runsByType := map[int][]table.Curve{}
	var lowerQuartiles, upperQuartiles, standardErrors []float64
	for _, s := range file.Series {
		runsByType[s.Type] = append(runsByType[s.Type], s)
		if s.RateQ25 != nil && s.RateQ75 != nil && s.RateSE != nil {
			lowerQuartiles, upperQuartiles, standardErrors = append(lowerQuartiles, s.RateQ25...), append(upperQuartiles, s.RateQ75...), append(standardErrors, s.RateSE...)
		}
	}
	runCount := cmp.Or(int(c.AgainstRuns), validate.EstimateRunCount(lowerQuartiles, upperQuartiles, standardErrors))
	for _, typeNumber := range slices.Sorted(maps.Keys(runsByType)) {
		var runs []validate.Curve
		first := runsByType[typeNumber][0]
		for _, s := range runsByType[typeNumber] {
			if !slices.Equal(s.T, first.T) {
				return nil, &table.Error{Path: c.Against, Err: fmt.Errorf("runs %d and %d have different times: expected the same in all", first.Run, s.Run)}
			}
			// A file without types has the type number 0, which becomes the index of the mean over types.
			runs = append(runs, validate.Curve{
				Type: typeNumber - 1, T: s.T, BinStart: s.Start, BinEnd: s.End, Beta: s.Beta, Rate: s.Rate, Firings: s.Firings,
				BetaSE: s.BetaSE, RateSE: s.RateSE, FiringsSE: s.FiringsSE, Runs: runCount,
			})
		}
		curve := runs[0]
		if len(runs) > 1 {
			curve = validate.AverageRuns(runs, model.Start)
		}
		if c.AgainstTol != nil {
			curve.Tol = *c.AgainstTol
		} else if first.Other[0] != nil && curve.BetaSE == nil && curve.RateSE == nil {
			curve.Tol = model.Tol
		}
		if curve.Tol > 0 {
			curve.Moments = map[string][]float64{}
			for n, name := range momentNames {
				curve.Moments[name] = first.Other[n+1]
			}
		}
		curves = append(curves, curve)
	}
	return curves, nil
}
