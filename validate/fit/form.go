package fit

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// A Form is a curve with three parameters. It levels off at c if tau or b is positive, and is otherwise unbounded.
type Form int

// The forms.
const (
	Exponential Form = iota // c + a exp(−t/tau)
	PowerLaw                // c + a (t+1)^−b
)

// String returns "exponential" or "power".
func (f Form) String() string {
	if f == PowerLaw {
		return "power"
	}
	return "exponential"
}

// The range of the search, for a rate k as in [formFit].
const (
	minTotalDecay  = 1e-4 // |k| × the span of the rows: below it the form is a straight line, and c and a cancel
	maxDecayPerRow = 30   // |k| × the spacing of the two outermost rows: above it only one row differs from c
	scanStep       = 0.25 // in asinh(k × span); the basin of a local minimum is several times wider
)

// minLikelihoodRatio is the 95% point of χ² with two degrees of freedom. A form that lowers n ln RSS by less, against
// a constant, is not significant even for independent noise.
const minLikelihoodRatio = 6

// maxOriginExponent bounds ln of the factor that refers a to t = 0. Beyond it a refers to [Result.Origin].
const maxOriginExponent = 100

// Describe fits a form to a curve. It needs no starting values, since it scans every rate of decay or
// growth that the rows can show. The parameters are "c", "a", and "tau" or "b".
func Describe(ctx context.Context, curve Curve, form Form, settings Settings) (*Result, error) {
	if form != Exponential && form != PowerLaw {
		return nil, fault.NewIntError("form", int(form), "Exponential or PowerLaw")
	}
	s, err := newSample(curve, settings, 3)
	if err != nil {
		return nil, err
	}
	d := newFormFit(form, s)
	if err := d.scanRates(ctx); err != nil {
		return nil, err
	}
	p := d.newProjection()
	best := p.searchRate(d.dataMean, d.centred, nil, 1e-14)
	d.movesOrigin = math.Abs(best.k)*d.first > maxOriginExponent
	p.tabulateBasis(best.k)
	fitted := floats.ScaleTo(make([]float64, len(s.y)), best.a, p.basis)
	floats.AddScaled(fitted, best.c+best.a*p.mean, s.weights)
	r := s.newResult(form.String(), []string{"c", "a", "b"}, d.computeParameters(best), fitted)
	if d.movesOrigin {
		r.Origin = s.start[0]
	}
	if s.deviations != nil {
		if err := s.bootstrap(ctx, r, d.fitResample); err != nil {
			return nil, err
		}
	}
	p.markUndeterminedParameters(r, form, best)
	return r, nil
}

// A scanPoint holds the basis function of one rate k, by its moments and its inner products with y and with each run's
// deviation. They give the scan of any resample without a pass over the rows.
type scanPoint struct {
	basisMoments
	k, innerProduct  float64
	runInnerProducts []float64
}

// scanRates tabulates a grid of rates that is uniform near 0 and geometric beyond.
func (d *formFit) scanRates(ctx context.Context) (err error) {
	n, span := len(d.u), d.span()
	countSteps := func(spacing float64) int { return int(math.Asinh(maxDecayPerRow*min(span/spacing, 1e15)) / scanStep) }
	first, end := -countSteps(span-d.u[n-2]-d.w[n-2]), countSteps(d.u[1])
	computeRate := func(i int) float64 { return math.Sinh((float64(i)+0.5)*scanStep) / span }
	if first >= end || !fault.IsFinite(computeRate(first)) || !fault.IsFinite(computeRate(end-1)) {
		return &fault.Input{Field: "t", Expected: "times that lie further apart"}
	}
	d.scan, err = mapInParallel(end-first, d.Threads, func(i, _ int) (point scanPoint, err error) {
		if err := ctx.Err(); err != nil {
			return point, err
		}
		p, k := d.newProjection(), computeRate(first+i)
		p.tabulateBasis(k)
		point = scanPoint{p.basisMoments, k, floats.Dot(d.centred, p.basis), nil}
		for _, run := range d.deviations {
			point.runInnerProducts = append(point.runInnerProducts, floats.Dot(run, p.basis))
		}
		return point, nil
	})
	return err
}

// searchRate returns the best fit to dataMean + y, which is the resample with the given runWeights, if any.
func (p *projection) searchRate(dataMean float64, y, runWeights []float64, tol float64) linearFit {
	best, maxReduction := 0, math.Inf(-1)
	for i, point := range p.scan {
		innerProduct := point.innerProduct + floats.Dot(runWeights, point.runInnerProducts[:len(runWeights)])
		if _, _, reduction := p.solveLinear(point.basisMoments, dataMean, innerProduct); reduction > maxReduction {
			best, maxReduction = i, reduction
		}
	}
	low, k, high := p.scan[max(best-1, 0)].k, p.scan[best].k, p.scan[min(best+1, len(p.scan)-1)].k
	if low > 0 || high < 0 || p.AllowNegativeAsymptote {
		return p.refineRate(dataMean, y, low, k, high, tol)
	}
	// The unconstrained c changes sign through infinity at k = 0, so the constrained RSS jumps there.
	negative, positive := p.refineRate(dataMean, y, low, -math.Abs(k), 0, tol), p.refineRate(dataMean, y, 0, math.Abs(k), high, tol)
	if negative.rss < positive.rss {
		return negative
	}
	return positive
}

// computeParameters returns c, a and k in the curve's units.
func (d *formFit) computeParameters(t linearFit) []float64 {
	offset := d.origin(t.k)
	if !d.movesOrigin {
		offset += d.first
	}
	// The factor exp(k offset) may overflow where its product with a does not.
	magnitude := math.Exp(math.Log(math.Abs(t.a)) + math.Log(d.unit) + t.k*offset)
	return []float64{t.c * d.unit, math.Copysign(magnitude, t.a), t.k}
}

func (d *formFit) fitResample(y, runWeights []float64) (values []float64, rss float64) {
	t := d.newProjection().searchRate(d.subtractMean(y), y, runWeights, 1e-9)
	return d.computeParameters(t), t.rss
}

// markUndeterminedParameters marks the parameters that are not identifiable, and converts the exponential's k to tau.
func (p *projection) markUndeterminedParameters(r *Result, form Form, best linearFit) {
	c, a, k := &r.Parameters[0], &r.Parameters[1], &r.Parameters[2]
	inf, n := math.Inf(1), float64(len(p.y))
	roundoffRSS := 16 * epsilon * epsilon * n
	fitsAsWell := func(rss float64) bool { return rss <= best.rss*(1+1e-9)+roundoffRSS }
	markUnidentifiable := func(reason string, parameters ...*Parameter) {
		for _, parameter := range parameters {
			parameter.markUnidentifiable(reason, -inf, inf)
		}
	}
	switch {
	case floats.Dot(p.centred, p.centred) <= roundoffRSS:
		c.Value, a.Value, k.Value, r.Origin = p.dataMean*p.unit, 0, math.NaN(), 0
		markUnidentifiable("the curve is constant", k)
	case fitsAsWell(p.fitAtRate(p.scan[0].k, p.dataMean, p.centred).rss) || fitsAsWell(p.fitAtRate(p.scan[len(p.scan)-1].k, p.dataMean, p.centred).rss):
		markUnidentifiable("the best fit changes within a single row", a, k)
	case math.Abs(best.k)*p.span() <= 2*minTotalDecay:
		markUnidentifiable("the best fit is the limit in which the form does not level off", c, a, k)
	case n*math.Log(floats.Dot(p.centred, p.centred)/best.rss) < minLikelihoodRatio:
		markUnidentifiable("a constant fits about as well", k)
	case k.Low < 0 && k.High > 0:
		markUnidentifiable("the runs do not determine whether the curve levels off", c, a)
		if form == Exponential {
			markUnidentifiable(c.Unidentifiable, k)
		}
	}
	if form == Exponential {
		k.Name, k.Value = "tau", 1/k.Value
		if k.Unidentifiable == "" {
			k.Low, k.High = 1/k.High, 1/k.Low
		}
	}
}
