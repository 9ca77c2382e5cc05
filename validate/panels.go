package validate

import (
	"math"
	"sort"

	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// degree is that of the polynomial that approximates a function of time on one panel.
const degree = 12

// nodalValues holds a value for each node of a panel.
type nodalValues = [degree + 1]float64

// A panel is a time interval, sampled at its Chebyshev-Lobatto nodes. Its ends are nodes.
type panel struct{ from, to float64 }

func (p panel) listNodes() (times nodalValues) {
	for j := range degree {
		times[j] = p.from + (p.to-p.from)*(1-math.Cos(math.Pi*float64(j)/degree))/2
	}
	times[degree] = p.to
	return times
}

// chebyshev[k][j] is T_k at node j, up to degree+1.
var chebyshev = func() (values [degree + 2]nodalValues) {
	for k := range values {
		for j := range values[k] {
			values[k][j] = math.Cos(math.Pi * float64(k*(degree-j)) / degree)
		}
	}
	return values
}()

// computeCoefficient returns that of T_k in the polynomial through the values.
func computeCoefficient(values *nodalValues, k int) float64 {
	sum := (values[0]*chebyshev[k][0] + values[degree]*chebyshev[k][degree]) / 2
	for j := 1; j < degree; j++ {
		sum += values[j] * chebyshev[k][j]
	}
	if k == 0 || k == degree {
		sum /= 2
	}
	return 2 * sum / degree
}

// estimateInterpolationError estimates the distance of a function from the polynomial through its values, from the last two coefficients.
func estimateInterpolationError(values *nodalValues) float64 {
	return math.Abs(computeCoefficient(values, degree-1)) + math.Abs(computeCoefficient(values, degree))
}

// integrate returns the integral of that polynomial from the panel's start to each node (Clenshaw-Curtis).
func (p panel) integrate(values *nodalValues) (sums nodalValues) {
	var c [degree + 3]float64
	for k := range degree + 1 {
		c[k] = computeCoefficient(values, k)
	}
	c[0] *= 2
	for k := 1; k <= degree+1; k++ {
		term := (c[k-1] - c[k+1]) / float64(2*k) * (p.to - p.from) / 2
		for j := range sums {
			sums[j] += term * (chebyshev[k][j] - chebyshev[k][0])
		}
	}
	return sums
}

// A panelBuilder builds panels on which the solution is smooth.
type panelBuilder struct {
	*validation
	start, maxInitialWidth float64
	minWidth               float64                   // of any panel that does not end at a breakpoint
	probes                 []func(t float64) float64 // functions that each panel must resolve
}

// newPanelBuilder returns a builder whose panels resolve the β of the reference and the stimuli.
func (v *validation) newPanelBuilder() panelBuilder {
	b := panelBuilder{validation: v, start: v.Start, maxInitialWidth: v.duration()}
	for class := range v.classCount {
		b.probes = append(b.probes, func(t float64) float64 { return v.evaluateReference(class, t) })
	}
	for _, s := range v.Stimuli {
		if sine, ok := s.Shape.(stimulus.Sine); ok {
			b.probes = append(b.probes, sine.Piece(0).Rate)
		}
	}
	return b
}

// buildPanels returns at most maxCount panels. If they cannot cover the whole time, half of them cover its start,
// which has the fastest transients, and the others are evenly spaced windows over the rest.
func (b panelBuilder) buildPanels(maxCount int) (panels []panel) {
	for from, width := b.start, b.computeInitialWidth(b.start); from < b.Until && len(panels) < maxCount; {
		next := b.fitPanel(from, min(width, max(1.0/8, 4/float64(maxCount))*b.duration())) // their ends serve as checkpoints
		panels = appendUsable(panels, next)
		if from, width = next.to, 2*(next.to-next.from); from == b.findBreakpoint(next.from) {
			width = b.computeInitialWidth(from)
		}
	}
	if len(panels) < maxCount || panels[maxCount-1].to == b.Until {
		return panels
	}
	width := panels[maxCount-1].to - panels[maxCount-1].from
	panels = panels[:(maxCount+1)/2]
	start, windowCount := panels[len(panels)-1].to, maxCount/2
	for n := windowCount - 1; n >= 0; n-- {
		from := max(panels[len(panels)-1].to, b.Until-(b.Until-start)*float64(n)/float64(windowCount)-width)
		panels = appendUsable(panels, b.fitPanel(from, width))
	}
	return panels
}

// appendUsable omits a panel whose nodes would coincide after rounding.
func appendUsable(panels []panel, next panel) []panel {
	if next.to-next.from <= 1e-11*next.to {
		return panels
	}
	return append(panels, next)
}

// computeInitialWidth returns the width of a first panel: that of some steps of the solve. Panels at most double from
// there, which resolves a transient of any speed even if β does not show it.
func (b panelBuilder) computeInitialWidth(from float64) float64 {
	const stepCount = 12
	knots := b.reference.beta.Knots()
	end := knots[min(sort.SearchFloat64s(knots, from)+stepCount, len(knots)-1)]
	return max(b.minWidth, min(b.maxInitialWidth, end-from))
}

// fitPanel returns a panel of at most about the given width that resolves every probe.
func (b panelBuilder) fitPanel(from, width float64) panel {
	next := panel{from, min(b.findBreakpoint(from), b.Until)}
	if next.to-from > 1.25*width {
		next.to = from + width
	}
	for minWidth := max(b.minWidth, b.computeInitialWidth(from)/64); next.to-from > minWidth && !b.isResolved(next); {
		next.to = from + (next.to-from)*2/3
	}
	next.to = max(next.to, min(math.Nextafter(from, math.Inf(1)), b.Until))
	return next
}

func (b panelBuilder) isResolved(next panel) bool {
	var values nodalValues
	times := next.listNodes()
	for _, probe := range b.probes {
		for j, t := range times {
			values[j] = probe(t)
		}
		if estimateInterpolationError(&values) > 10*b.defaultTol*max(1, math.Abs(values[0]), math.Abs(values[degree])) {
			return false
		}
	}
	return true
}
