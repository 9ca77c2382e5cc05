package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov"
)

// The names of the scales among the parameters of a [Result].
const (
	TimeScale = "time_scale"
	RateScale = "rate_scale"
)

// A free scale is searched as a multiplier of its start, so that the search does not depend on the curve's units.
var (
	durationMultiplier = Free{Name: TimeScale, Start: kolmogorov.Ratio(1, 1), Min: 1e-3, Max: math.Inf(1)}
	rateMultiplier     = Free{Name: RateScale, Start: kolmogorov.Ratio(1, 1), Max: math.Inf(1)}
)

// maxDuration limits the model time that a free time scale may give the curve, because the cost of a solve grows
// quickly with it. A start that gives more allows initialBoundFactor times as much.
const maxDuration = 200

// computeScales returns the scales at x, and the rest of x, which belongs to the model.
func (c *calibration) computeScales(x []float64) (timeScale, rateScale float64, modelX []float64) {
	timeScale, rateScale = c.timeScale, c.rateScale
	if last := len(x) - 1; c.family.FreeRateScale {
		rateScale, x = rateScale*x[last], x[:last]
	}
	if last := len(x) - 1; c.family.FreeTimeScale {
		timeScale, x = timeScale/x[last], x[:last]
	}
	if c.rateScale == 0 {
		rateScale = 1 / timeScale
	}
	return timeScale, rateScale, x
}

// initializeScales sets the scales that the curve leaves at 0. A free time scale starts at the best of those that
// make the model last 1/4, ..., 64 time units, and a free rate scale at its least-squares value.
func (c *calibration) initializeScales(ctx context.Context, curve Curve) error {
	c.timeScale, c.rateScale = cmp.Or(curve.TimeScale, 1), curve.RateScale
	fitsRateScale, timeScales := c.family.FreeRateScale && c.rateScale == 0, []float64{c.timeScale}
	if c.family.FreeTimeScale && curve.TimeScale == 0 {
		timeScales = floats.LogSpan(make([]float64, 17), c.end[len(c.end)-1]*4, c.end[len(c.end)-1]/64)
	} else if !fitsRateScale {
		return nil
	}
	candidates := collectPoints(len(timeScales), c.Threads, func(i, threads int) (*point, error) {
		trial := *c
		if trial.timeScale = timeScales[i]; fitsRateScale {
			trial.rateScale = floats.Max(c.denormalize(c.y)) // keeps the curve's square in range
		}
		p, err := trial.evaluatePoint(ctx, c.best.x, c.best.slope, threads)
		if err != nil {
			return nil, err
		}
		if factor := floats.Dot(c.y, p.curve) / floats.Dot(p.curve, p.curve); fitsRateScale && factor > 0 && factor < 1e6 {
			floats.Scale(factor, p.curve)
			trial.rateScale *= factor
		}
		return &point{x: []float64{trial.timeScale, trial.rateScale}, rss: c.computeRSS(p.curve)}, nil
	})
	if len(candidates) > 0 {
		best := slices.MinFunc(candidates, compareRSS)
		c.timeScale, c.rateScale = best.x[0], best.x[1]
	}
	if fitsRateScale && c.rateScale <= 0 {
		c.rateScale = 1 / c.timeScale
	}
	return ctx.Err()
}

// convertScale converts p from a multiplier to the scale itself.
func (c *calibration) convertScale(p *Parameter) {
	if p.Name == RateScale {
		p.Value, p.Low, p.High = c.rateScale*p.Value, c.rateScale*p.Low, c.rateScale*p.High
		return
	}
	if p.Low <= durationMultiplier.Min {
		p.Low = 0
	}
	p.Value, p.Low, p.High = c.timeScale/p.Value, c.timeScale/p.High, c.timeScale/p.Low
}
