package spiking

import (
	"math"
	"slices"
)

const (
	// levelsPerOctave is the number of levels over which a margin doubles.
	levelsPerOctave = 4
	// maxRate caps the bounds on an intensity: the waiting time at this rate is below the resolution of the clock.
	maxRate = 1e30
)

// unknownBound marks a cell for which the table has no bound.
var unknownBound = float32(math.Inf(1))

// roundUpBound returns a bound on rate in single precision.
func roundUpBound(rate float64) float32 {
	if !(rate > 0) {
		return 0
	}
	return float32(min(rate*(1+1e-7), maxRate))
}

// lookUpBound returns the entry for the cell of x in bounds, which are cellBounds or window bounds.
func (l lattice) lookUpBound(bounds []float32, x float64) float32 {
	if k, _ := l.locate(x); k < uint(len(bounds)) {
		return bounds[k]
	}
	return unknownBound
}

// computeCellCount returns the margin of a level in cells. It doubles every levelsPerOctave levels, and is
// linear in between.
func computeCellCount(level int) float64 {
	return math.Float64frombits(uint64(1023*levelsPerOctave+level) * (1 << 52 / levelsPerOctave))
}

func (t *table) computeMargin(level int) float64 { return computeCellCount(level) / t.perUnit }

// getWindowBounds returns, for each cell, a bound on f within computeMargin(level) of that cell. It returns nil for
// a margin below one cell or larger than the lattice.
func (t *table) getWindowBounds(level int) []float32 {
	if uint(level) >= uint(len(t.windows)) {
		return nil
	}
	if t.windows[level] == nil { // a sliding maximum of cellBounds, in passes that each triple its width
		bounds, finalRadius := t.cellBounds, int(math.Ceil(computeCellCount(level)))
		for radius := 0; radius < finalRadius; {
			shift, wider := min(2*radius+1, finalRadius-radius), slices.Repeat([]float32{unknownBound}, len(bounds))
			for k := shift; k+shift < len(bounds); k++ {
				wider[k] = max(bounds[k-shift], bounds[k], bounds[k+shift])
			}
			bounds, radius = wider, radius+shift
		}
		t.windows[level] = bounds
	}
	return t.windows[level]
}

// findWindowBound extends the table around x, and returns the window bound at x, which may be unknownBound.
func (t *table) findWindowBound(x float64, level int) float32 {
	radius := math.Ceil(computeCellCount(level)) / t.perUnit
	t.extendOver(x-radius, x+radius)
	return t.lookUpBound(t.getWindowBounds(level), x)
}

// sampleBound estimates a bound on f within computeMargin(level) of x from samples. It skips invalid values of f,
// since no neuron may reach them.
func (t *table) sampleBound(x float64, level int) float32 {
	margin := t.computeMargin(level)
	minValue, maxValue := math.Inf(1), 0.0
	for i := -4; i <= 4; i++ {
		if y := t.evaluate(x + float64(i)*margin/4); !math.IsNaN(y) {
			minValue, maxValue = min(minValue, y), max(maxValue, y)
		}
	}
	return roundUpBound(2*maxValue - minValue)
}
