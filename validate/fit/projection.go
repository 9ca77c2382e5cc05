package fit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A formFit is the fit of a form in progress. It holds the rows on the scale u on which a form is c + a exp(−k u):
// u = t for the exponential, and u = ln(t+1) for the power law. With dt = exp(g u) du, the mean of exp(−k u) over a
// window [u, u+w] is
//
//	exp(−k u) E((g−k) w) / E(g w),   E(x) = (eˣ − 1)/x.
//
// A value at one time has w = 0.
type formFit struct {
	*sample
	g, first      float64   // first is the start of the first window
	u, w          []float64 // u counts from first
	windowFactors []float64 // 1/E(g w)
	minExponent   float64   // ln φ below which a row is negligible, whatever its weight

	centred     []float64 // y − dataMean
	dataMean    float64
	movesOrigin bool // a refers to the first row, not to t = 0
	scan        []scanPoint
}

func newFormFit(form Form, s *sample) *formFit {
	d := &formFit{sample: s, first: s.start[0], centred: slices.Clone(s.y)}
	d.dataMean, d.minExponent = s.subtractMean(d.centred), math.Log(floats.Min(s.weights)/floats.Max(s.weights))-50
	between := func(from, to float64) float64 { return to - from }
	if form == PowerLaw {
		between = func(from, to float64) float64 { return math.Log1p((to - from) / (from + 1)) }
		d.g, d.first = 1, math.Log1p(d.first)
	}
	for i, start := range s.start {
		d.u, d.w = append(d.u, between(s.start[0], start)), append(d.w, between(start, s.end[i]))
		mean, _ := computeMeanDecay(d.g * d.w[i])
		d.windowFactors = append(d.windowFactors, math.Exp(-d.g*d.w[i])/mean)
	}
	return d
}

// span returns the length of time that the rows cover.
func (d *formFit) span() float64 { return d.u[len(d.u)-1] + d.w[len(d.w)-1] }

// origin returns the u, counted from first, at which the basis function of rate k is largest and is scaled to 1.
func (d *formFit) origin(k float64) float64 {
	if k < 0 {
		return d.span()
	}
	return 0
}

// computeMeanDecay returns the mean of exp(−x v) over v in [0, 1], for x >= 0, and the mean of v under that weight.
func computeMeanDecay(x float64) (mean, centroid float64) {
	if x < 0x1p-6 { // the series are exact to rounding, and the formulas below would cancel
		return 1 - x*(1.0/2-x*(1.0/6-x*(1.0/24-x*(1.0/120-x*(1.0/720-x*(1.0/5040)))))), 0.5 - x*(1.0/12-x*x*(1.0/720-x*x*(1.0/30240)))
	}
	drop := -math.Expm1(-x)
	return drop / x, 1/x + 1 - 1/drop
}

// A projection fits c + a φ for one rate k at a time. Since c and a enter linearly, the search is over k alone.
type projection struct {
	*formFit
	basisMoments
	basis, derivative []float64 // φ minus its mean, and −∂φ/∂k, both weighted
}

// basisMoments are the mean of φ and |basis|². With its inner product with the data, they determine c and a.
type basisMoments struct{ mean, squaredNorm float64 }

func (d *formFit) newProjection() *projection {
	return &projection{formFit: d, basis: make([]float64, len(d.y)), derivative: make([]float64, len(d.y))}
}

// tabulateBasis evaluates the basis function and its derivative at rate k.
func (p *projection) tabulateBasis(k float64) {
	origin, width := p.origin(k), math.NaN()
	var mean, centroid float64
	for i, u := range p.u {
		x := (k - p.g) * p.w[i]
		exponent := -k * (u - origin)
		if x < 0 { // the window's largest value is at its end
			exponent -= x
		}
		if exponent < p.minExponent {
			p.basis[i], p.derivative[i] = 0, 0
			continue
		}
		if p.w[i] != width { // these are the same for windows of equal width
			width = p.w[i]
			if mean, centroid = computeMeanDecay(math.Abs(x)); x < 0 {
				centroid = 1 - centroid
			}
		}
		p.basis[i] = math.Exp(exponent) * mean * p.windowFactors[i] * p.weights[i]
		p.derivative[i] = p.basis[i] * (u - origin + centroid*width)
	}
	p.mean = p.subtractMean(p.basis)
	p.squaredNorm = max(floats.Dot(p.basis, p.basis), math.SmallestNonzeroFloat64)
}

// solveLinear returns the least-squares c and a for a curve with the given mean and innerProduct with the basis,
// and by how much they lower the RSS below that of the mean. Where c >= 0 is required and violated, c = 0.
func (d *formFit) solveLinear(p basisMoments, dataMean, innerProduct float64) (c, a, reduction float64) {
	a = innerProduct / p.squaredNorm
	c, reduction = dataMean-a*p.mean, a*innerProduct
	if c >= 0 || d.AllowNegativeAsymptote {
		return c, a, reduction
	}
	rawSquaredNorm := p.squaredNorm + d.weightSum*p.mean*p.mean
	return 0, (innerProduct + d.weightSum*dataMean*p.mean) / rawSquaredNorm, reduction - c*c*d.weightSum*p.squaredNorm/rawSquaredNorm
}

// A linearFit is the best fit at one rate.
type linearFit struct {
	k, c, a, rss        float64 // a multiplies φ, which is 1 at the origin
	gradient, curvature float64 // of rss/2 in k, the second in the Gauss-Newton approximation
}

// fitAtRate fits the curve dataMean + y, where y is centred, at rate k.
func (p *projection) fitAtRate(k, dataMean float64, y []float64) linearFit {
	p.tabulateBasis(k)
	derivativeMean := p.subtractMean(p.derivative)
	t := linearFit{k: k}
	t.c, t.a, _ = p.solveLinear(p.basisMoments, dataMean, floats.Dot(y, p.basis))
	// The means act as one more row, of squared weight meanWeight, whose residual is 0 unless c is fixed at its bound.
	meanWeight := 0.0
	if t.c == 0 && !p.AllowNegativeAsymptote {
		meanWeight = p.weightSum
	}
	parallelPart := (floats.Dot(p.derivative, p.basis) + meanWeight*derivativeMean*p.mean) / (p.squaredNorm + meanWeight*p.mean*p.mean)
	addRow := func(weight, y, basis, derivative float64) {
		residual, change := y-t.a*basis, t.a*(derivative-parallelPart*basis)
		t.rss += weight * residual * residual
		t.gradient += weight * residual * change
		t.curvature += weight * change * change
	}
	for i, basis := range p.basis {
		addRow(1, y[i], basis, p.derivative[i])
	}
	addRow(meanWeight, dataMean, p.mean, derivativeMean)
	return t
}

// refineRate finds the best rate in [low, high], starting at k, to the relative tolerance tol. It solves for a zero of the
// gradient, which gives twice the digits of comparing sums of squares, by the secant method with bisection.
func (p *projection) refineRate(dataMean float64, y []float64, low, k, high, tol float64) linearFit {
	t := p.fitAtRate(k, dataMean, y)
	first, curvature := t, t.curvature
	for range 100 {
		if t.gradient > 0 {
			high = t.k
		} else {
			low = t.k
		}
		next := t.k - t.gradient/curvature
		if minStep := tol * math.Abs(t.k); t.gradient == 0 || math.Abs(next-t.k) <= minStep || high-low <= minStep {
			break
		}
		if !(next > low && next < high) {
			next = (low + high) / 2
		}
		if minRate := minTotalDecay / p.span(); math.Abs(next) < minRate {
			next = math.Copysign(minRate, next)
		}
		if next == t.k {
			break
		}
		before := t
		t = p.fitAtRate(next, dataMean, y)
		curvature = (t.gradient - before.gradient) / (t.k - before.k)
	}
	if first.rss < t.rss { // the iteration reached a worse local minimum
		return first
	}
	return t
}
