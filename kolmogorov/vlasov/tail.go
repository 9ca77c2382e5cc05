package vlasov

import (
	"math"
	"slices"
	"sync"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// Where the drift repels, a negligible mass can later carry the variance. An error in mass at x must then be weighted
// by the second moment U(x, h) that a neuron can reach from x within the time h, before it fires. A Chernoff bound on
// the time to reach each y gives
//
//	U(x, h) = max_y V(y) min_λ exp(λ h − ∫ₓʸ κ_λ),   V(y) = V₀ + y²,   D κ² + v κ = ν + λ,
//
// where v is the total drift towards y, and κ is the WKB decay rate of the probability to arrive. The weight is
// U / E[U], the effect on the predicted moment relative to its size, maximized over the horizons h. The mean has
// weights of the same form, with √V in place of V.
//
// Two kinds of tail have no weights, and count as lost when they leave the domain: one behind a barrier above
// maxDriftBarrier, and one that a superlinear drift takes to infinity in finite time, where it has no moments.

const (
	horizonCount = 8
	// Up to this ratio U/V, the weights of the current moments suffice.
	maxUnweightedAmplification = 10
	// A probability below 1e-50 of crossing a barrier of the drift is not followed.
	maxDriftBarrier = 50 * math.Ln10
	// Beyond a barrier of the drift and the firing of this height, in e-folds, no mass is left that maxCoordinate²
	// could make significant.
	maxBarrier   = 500
	logMaxMoment = 200 * math.Ln10 // of maxCoordinate²
	// The table is at x = r + L sinh(tailGridScale sinh(j tailGridStep / tailGridScale)), for the reset r and the diffusion length L.
	tailGridStep, tailGridScale = 0.05, 5
)

// computeTailAngle returns asinh((x − r)/L) at point j of the table.
func computeTailAngle(j int) float64 {
	return tailGridScale * math.Sinh(float64(j)*tailGridStep/tailGridScale)
}

// A tailForecaster tabulates U for each level of the input, on first use. It is safe for concurrent use.
type tailForecaster struct {
	parameters   Parameters
	length       float64               // L
	horizons     [horizonCount]float64 // increasing, up to the duration
	start        mesh.Element          // holds the reset and the initial laws
	stimulusPeak float64

	mu     sync.Mutex
	tables map[tailTableKey]*tailTable
}

type tailTableKey struct {
	level           float64 // of the input
	hasBarrierLimit bool
}

func newTailForecaster(cfg *solveConfig, g *typeGroup) *tailForecaster {
	f := &tailForecaster{
		parameters: g.Parameters, length: g.diffusionLength, start: mesh.Element{Left: g.Reset, Right: g.Reset},
		stimulusPeak: cfg.stimulusPeak, tables: map[tailTableKey]*tailTable{},
	}
	longest := max(cfg.duration, g.timeScale)
	for k := range f.horizons {
		f.horizons[k] = longest * math.Pow(min(g.timeScale/longest, 0.125), 1-float64(k)/(horizonCount-1))
	}
	for _, i := range g.types {
		law, radius := cfg.laws[i], math.Sqrt(2*maxDriftBarrier)
		from, to := law.Mean-radius*law.SD, law.Mean+radius*law.SD
		if density, ok := cfg.model.InitialDensity(i); ok {
			from, to = density.Support()
		}
		f.start = mesh.Element{Left: min(f.start.Left, from), Right: max(f.start.Right, to)}
	}
	return f
}

// A momentForecast holds a value for the first and for the second moment, at each horizon in turn.
type momentForecast [2 * horizonCount]float64

// A tailTable holds log U for a range of inputs.
type tailTable struct {
	inputs        inputRange
	reset, length float64
	origin        int              // the index of the reset
	logMoments    []momentForecast // nil if the model does not amplify its tails
	// finiteCounts holds, for each point, the number of horizons within which no significant mass reaches maxCoordinate.
	// It is nil if no mass can travel far.
	finiteCounts []int
}

// getTable returns the table for an input. Levels are about D/L apart, which changes U by a factor e over a length L.
func (f *tailForecaster) getTable(input float64, hasBarrierLimit bool) *tailTable {
	const levelsPerEFold = 64
	scale := levelsPerEFold * f.parameters.diffusion() / f.length
	level := math.Round(levelsPerEFold * math.Asinh(input/scale))
	key := tailTableKey{level, hasBarrierLimit}
	f.mu.Lock()
	defer f.mu.Unlock()
	if table := f.tables[key]; table != nil {
		return table
	}
	computeInput := func(level float64) float64 { return scale * math.Sinh(level/levelsPerEFold) }
	table := f.buildTable(computeInput(level), hasBarrierLimit)
	table.inputs = inputRange{computeInput(level - 0.5), computeInput(level + 0.5)}
	f.tables[key] = table
	return table
}

// A tailCell is the interval between two points of the table.
type tailCell struct {
	width, drift, intensity float64
	logOuterMoment          float64 // log V at the end that is farther from the reset
}

// computeDecay returns ∫ κ_λ across the cell, to the right (direction 1) or to the left (−1).
func (c *tailCell) computeDecay(direction, lambda, diffusion float64) float64 {
	v, rate := direction*c.drift, c.intensity+lambda
	root := math.Sqrt(v*v + 4*diffusion*rate)
	if v > 0 {
		return c.width * 2 * rate / (root + v)
	}
	return c.width * (root - v) / (2 * diffusion)
}

func (f *tailForecaster) computeLogMoment(x float64) float64 {
	return math.Log(max(1, f.length*f.length) + x*x)
}

// sampleCells returns the cells from the reset outwards, as far as mass is followed, and the largest log(U/V) that
// they can cause.
func (f *tailForecaster) sampleCells(direction, input float64, hasBarrierLimit bool) (cells []tailCell, logAmplification float64) {
	cells = make([]tailCell, 0, 128)
	lambda, diffusion := 1/f.horizons[horizonCount-1], f.parameters.diffusion()
	gain, barrier, driftBarrier, logMoment := 0.0, 0.0, 0.0, f.computeLogMoment(0)
	// The cells up to the last one whose drift points inwards, and the time that the drift takes across the distant ones.
	confinedCount, confinedAmplification, escapeTime := 0, 0.0, 0.0
	for from, to := 0.0, computeTailAngle(1); from < maxBarrier/2; from, to = to, computeTailAngle(len(cells)+1) {
		middle, end := math.Exp((from+to)/2), f.length*math.Sinh(to)
		x := f.parameters.Reset + direction*f.length*(middle-1/middle)/2
		if barrier > maxBarrier || hasBarrierLimit && driftBarrier > maxDriftBarrier {
			break
		}
		c := tailCell{ // the width makes the midpoint rule exact for κ ∝ 1/x
			width: f.length * (to - from) * (middle + 1/middle) / 2, drift: f.parameters.Drift(x) + input, intensity: f.parameters.Intensity(x),
			logOuterMoment: f.computeLogMoment(end),
		}
		speed := direction * c.drift
		if speed > 1e150 || logMoment > logMaxMoment {
			if escapeTime < f.horizons[0] { // the drift is superlinear
				return cells[:confinedCount], confinedAmplification
			}
			if logMoment > logMaxMoment {
				break
			}
		}
		if !(c.intensity >= 0 && c.intensity < 1e150 && speed > -1e150) { // undefined, or too large for any mass to cross
			break
		}
		c.drift = direction * min(speed, 1e150)
		decay := c.computeDecay(direction, lambda, diffusion)
		if x < f.start.Left || x > f.start.Right {
			barrier, driftBarrier = barrier+decay, driftBarrier+max(0, -speed)*c.width/diffusion
		}
		gain = max(0, gain+c.logOuterMoment-logMoment-decay)
		cells, logMoment, logAmplification = append(cells, c), c.logOuterMoment, max(logAmplification, gain)
		if speed <= 0 {
			confinedCount, confinedAmplification = len(cells), logAmplification
		}
		if logMoment > logMaxMoment/2 {
			escapeTime += c.width / max(speed, 0)
		}
	}
	return cells, logAmplification
}

func (f *tailForecaster) buildTable(input float64, hasBarrierLimit bool) *tailTable {
	cells, leftGain := f.sampleCells(-1, input, hasBarrierLimit)
	right, rightGain := f.sampleCells(1, input, hasBarrierLimit)
	table := &tailTable{reset: f.parameters.Reset, length: f.length, origin: len(cells)}
	if max(leftGain, rightGain) <= math.Log(maxUnweightedAmplification) {
		return table
	}
	slices.Reverse(cells)
	cells = append(cells, right...)
	logV := make([]float64, len(cells))
	for j, c := range cells {
		logV[j] = c.logOuterMoment
	}
	logV = slices.Insert(logV, table.origin, f.computeLogMoment(0))

	lambdas := []float64{0}
	for lambda := 0.3 / f.horizons[horizonCount-1]; lambda*f.horizons[0] < maxBarrier; lambda *= 1.4 {
		lambdas = append(lambdas, lambda)
	}
	table.logMoments = make([]momentForecast, len(logV))
	table.finiteCounts = slices.Repeat([]int{horizonCount}, len(logV))
	for _, direction := range [...]float64{-1, 1} { // the reversals leave the order as it was
		slices.Reverse(cells)
		slices.Reverse(logV)
		slices.Reverse(table.logMoments)
		slices.Reverse(table.finiteCounts)
		f.maximizeOverTargets(table, logV, cells, direction, lambdas)
	}
	if table.hasSmallAmplification(logV) {
		table.logMoments = nil
	}
	return table
}

// hasSmallAmplification reports whether U <= maxUnweightedAmplification max(V, min U) everywhere, as when a strong input moves the whole law.
// Then U / E[U] is within that factor of the weights of the current moments.
func (t *tailTable) hasSmallAmplification(logV []float64) bool {
	for k := 1; k < len(momentForecast{}); k += 2 {
		smallest := math.Inf(1)
		for j := range t.logMoments {
			smallest = min(smallest, t.logMoments[j][k])
		}
		for j := range t.logMoments {
			if t.logMoments[j][k] > math.Log(maxUnweightedAmplification)+max(logV[j], smallest) || t.finiteCounts[j] < horizonCount {
				return false
			}
		}
	}
	return true
}

// maximizeOverTargets raises the table to what each point can reach at the points after it, which lie in the given
// direction. The exponent is convex in λ, and the best λ grows with the distance, so one scan finds it for all targets.
func (f *tailForecaster) maximizeOverTargets(table *tailTable, logV []float64, cells []tailCell, direction float64, lambdas []float64) {
	count, diffusion := len(lambdas), f.parameters.diffusion()
	decays := make([]float64, len(logV)*count) // cumulative, by point and then λ
	for j := range cells {
		for n, lambda := range lambdas {
			decays[(j+1)*count+n] = decays[j*count+n] + min(cells[j].computeDecay(direction, lambda, diffusion), 10*maxBarrier)
		}
	}
	logMoments := table.logMoments
	for j := range logMoments {
		source := decays[j*count:][:count]
		for k, horizon := range &f.horizons {
			n, logProbability, first, second := 0, 0.0, logMoments[j][2*k], logMoments[j][2*k+1]
			for y := j; y < len(logV) && logProbability > -maxBarrier; y++ {
				target := decays[y*count:][:count]
				for logProbability = lambdas[n]*horizon - (target[n] - source[n]); n+1 < count; n++ {
					next := lambdas[n+1]*horizon - (target[n+1] - source[n+1])
					if next >= logProbability {
						break
					}
					logProbability = next
				}
				first, second = max(first, logV[y]/2+logProbability), max(second, logV[y]+logProbability)
				if logV[y] > logMaxMoment && logProbability > -maxBarrier {
					table.finiteCounts[j] = min(table.finiteCounts[j], k)
				}
			}
			logMoments[j][2*k], logMoments[j][2*k+1] = first, second
		}
	}
}

// locate returns the fractional index of x.
func (t *tailTable) locate(x float64) float64 {
	position := float64(t.origin) + tailGridScale/tailGridStep*math.Asinh(math.Asinh((x-t.reset)/t.length)/tailGridScale)
	return min(max(position, 0), float64(len(t.logMoments)-1))
}

// interpolate returns log U at x, for each horizon.
func (t *tailTable) interpolate(x float64) (logMoments momentForecast) {
	position := t.locate(x)
	j := min(int(position), len(t.logMoments)-2)
	for k, left := range &t.logMoments[j] {
		logMoments[k] = left + (position-float64(j))*(t.logMoments[j+1][k]-left)
	}
	return logMoments
}
