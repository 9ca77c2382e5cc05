package fit

import (
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A MisfitError says that the best curve of a family is far from the data, so that its parameters are no estimate.
type MisfitError struct {
	From, Until        float64 // the times that were compared
	DataMin, DataMax   float64
	ModelMin, ModelMax float64 // of the best curve, in the units of the data
}

func (e *MisfitError) Error() string {
	return fmt.Sprintf("the model cannot reach the data: from t = %.4g to %.4g the data range from %.3g to %.3g, and the best fit from %.3g to %.3g",
		e.From, e.Until, e.DataMin, e.DataMax, e.ModelMin, e.ModelMax)
}

func (c *calibration) newMisfitError() error {
	data, model := c.denormalize(c.y), c.denormalize(c.best.curve)
	return &MisfitError{c.start[0], c.end[len(c.end)-1], floats.Min(data), floats.Max(data), floats.Min(model), floats.Max(model)}
}

// isMisfit reports whether p is a failed fit: its RSS is more than twice that of the noise, and its distance from the
// data is more than half their norm, or more than a tenth and worse than a constant's.
func (c *calibration) isMisfit(p *point) bool {
	residual, centred := c.computeResidual(p), slices.Clone(c.y)
	c.subtractMean(centred)
	// The mean square of successive differences is an estimate of the noise that sparse counts do not bias downwards.
	differenceNorm := floats.Distance(residual[1:], residual[:len(residual)-1], 2)
	noiseRSS, squaredNorm := max(differenceNorm*differenceNorm/2, c.estimateNoiseRSS(p)), floats.Dot(c.y, c.y)
	return p.rss > 2*noiseRSS && p.rss > min(squaredNorm/4, max(squaredNorm/100, floats.Dot(centred, centred)))
}

// checkFirstRows fails early on data in other units, for which a solve to the last row can be very long. It returns
// a MisfitError if the first rows are of typical size, and the best fit to them alone is off by a factor of 10.
func (c *calibration) checkFirstRows(ctx context.Context) (err error) {
	n := max(3, len(c.y)/16)
	if c.family.FreeTimeScale || c.family.FreeRateScale || n >= len(c.y) ||
		4*floats.Dot(c.y[:n], c.y[:n])/float64(n) < floats.Dot(c.y, c.y)/float64(len(c.y)) {
		return nil
	}
	rows, first := *c.sample, *c
	rows.start, rows.end, rows.weights, rows.y, rows.deviations = c.start[:n], c.end[:n], c.weights[:n], c.y[:n], nil
	first.sample, first.ranges, rows.weightSum = &rows, slices.Clone(c.ranges), floats.Dot(rows.weights, rows.weights)
	isOutOfScale := func(p *point) bool {
		lowCount := 0 // counted by row, since one spike in sparse data would dominate a norm
		for i, y := range rows.y {
			if 10*p.curve[i] < y {
				lowCount++
			}
		}
		return 4*lowCount > 3*n || floats.Norm(p.curve, 2) > 10*floats.Norm(rows.y, 2)
	}
	if first.best, err = first.evaluatePoint(ctx, c.best.x, c.best.slope, c.Threads); err != nil || !isOutOfScale(first.best) {
		return err
	}
	if first.minimizeRSS(ctx) == nil && isOutOfScale(first.best) {
		return first.newMisfitError()
	}
	return ctx.Err()
}
