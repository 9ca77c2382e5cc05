package spiking

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/peak"
)

const (
	// tableTol is the tolerance of a cubic, relative to the maximum of |f| on its cell.
	tableTol = 1e-6
	// cellCheckCount is the number of equal parts of a cell at whose ends its cubic is checked.
	cellCheckCount = 48
	// maxCell bounds the lattice on each side of 0. Beyond it, cells are made one at a time.
	maxCell      = 1 << maxCellLevel
	maxCellLevel = 16
	// cellBias makes a cell's number positive, so that truncation rounds it down.
	cellBias = 1 << 20
	// A cell whose cubic exceeds the tolerance is divided into eight, at most maxSubdivisions times.
	maxSubdivisions = 6
	// maxPatchCount bounds the memory of the cells that lie off the lattice.
	maxPatchCount = 1 << 16
)

// A cubic is c0 + c1 s + c2 s² + c3 s³ on 0 ≤ s ≤ 1. It is NaN for a cell on which it exceeds the tolerance.
type cubic struct{ c0, c1, c2, c3 float64 }

// evaluate has conversions that prevent fused multiply-add, so that it is bit-identical to the assembly.
func (c *cubic) evaluate(s float64) float64 {
	return c.c0 + float64(s*c.c1) + float64(s*s*(c.c2+float64(s*c.c3)))
}

func (c *cubic) isValid() bool { return !math.IsNaN(c.c0) }

// A lattice numbers the cells [k w, (k+1) w) from the first that is tabulated. The width w is a power of two.
type lattice struct {
	perUnit float64 // 1/w
	first   int     // k + cellBias of the first cell
}

// locate returns the cell of x, which may be out of range, and the position of x within it.
func (l lattice) locate(x float64) (cell uint, s float64) {
	u := x*l.perUnit + cellBias
	k := int(u)
	return uint(k - l.first), u - float64(k)
}

// A patch is a cell off the lattice: [index, index + 1) / perUnit.
type patch struct{ perUnit, index float64 }

// A table approximates an expensive function by a cubic on each cell of a lattice, which is extended on demand, and
// on smaller cells around a kink. Its value at x does not depend on earlier calls, so each worker can have a copy.
type table struct {
	lattice
	octave       int // log₂ of perUnit
	f            func(float64) float64
	minAllowed   float64 // the minimum valid value of f
	absTolerance float64
	cubics       []cubic
	cellBounds   []float32                                   // upper bounds by cell
	windows      [maxCellLevel*levelsPerOctave + 1][]float32 // by level, on demand
	patches      map[patch]cubic
	maxima       map[patch]peak.Maximum // of the cells without a bound
}

// newTable tabulates f on [-maxCoordinate, maxCoordinate], in cells of at most the given width. It halves the width
// while more than 1/32 of the cells need subdivision.
func newTable(f func(float64) float64, minAllowed, absTolerance, width, maxCoordinate float64) *table {
	for halvingCount := 0; ; halvingCount++ {
		t := &table{octave: halvingCount - math.Ilogb(width), f: f, minAllowed: minAllowed, absTolerance: absTolerance, patches: map[patch]cubic{}, maxima: map[patch]peak.Maximum{}}
		t.lattice = lattice{perUnit: math.Ldexp(1, t.octave), first: cellBias}
		t.extendOver(-maxCoordinate, maxCoordinate)
		invalidCount := 0
		for i := range t.cubics {
			if !t.cubics[i].isValid() && t.cellBounds[i] != unknownBound {
				invalidCount++
			}
		}
		if invalidCount <= len(t.cubics)/32 || halvingCount == 5 {
			return t
		}
	}
}

// clone returns an independently extensible table. The existing cells are shared and immutable.
func (t *table) clone() *table {
	c := *t
	c.patches, c.maxima = map[patch]cubic{}, map[patch]peak.Maximum{}
	return &c
}

// isAllowed reports whether f may take the value y.
func (t *table) isAllowed(y float64) bool { return y >= t.minAllowed && y <= math.MaxFloat64 }

// lookUp returns f(x) from the lattice, or NaN if x is outside it or in a subdivided cell.
func (t *table) lookUp(x float64) float64 {
	if k, s := t.locate(x); k < uint(len(t.cubics)) {
		return t.cubics[k].evaluate(s)
	}
	return notANumber
}

var notANumber = math.NaN()

// evaluate returns f(x), or NaN if that value is invalid or x is near a pole.
func (t *table) evaluate(x float64) float64 {
	y := t.lookUp(x)
	if math.IsNaN(y) {
		y = t.evaluateSlowPath(x)
	}
	return max(y, t.minAllowed) // a cubic may be below it by rounding
}

// evaluateSlowPath extends the lattice to x; if the cell has no cubic it uses a patch, and finally f itself.
func (t *table) evaluateSlowPath(x float64) float64 {
	perUnit := 8 * t.perUnit
	if t.extendOver(x, x) {
		if y := t.lookUp(x); !math.IsNaN(y) {
			return y
		}
		if _, found := t.findPoleNear(x); found {
			return notANumber
		}
	} else {
		perUnit = math.Ldexp(32, -math.Ilogb(x))
	}
	for range maxSubdivisions {
		p := patch{perUnit, math.Floor(x * perUnit)}
		c, isCached := t.patches[p]
		if !isCached {
			if len(t.patches) == maxPatchCount {
				clear(t.patches)
			}
			c, _ = t.fitCell(p)
			t.patches[p] = c
		}
		if c.isValid() {
			return c.evaluate(x*perUnit - p.index)
		}
		perUnit *= 8
	}
	if y := t.f(x); t.isAllowed(y) {
		return y
	}
	return notANumber
}

// extendOver extends the lattice over [lo, hi], and reports false if that exceeds maxCell.
func (t *table) extendOver(lo, hi float64) bool {
	const lowestCell, endCell = cellBias - maxCell, cellBias + maxCell
	if lo, hi = lo*t.perUnit+cellBias, hi*t.perUnit+cellBias; !(lo >= lowestCell && hi < endCell) {
		return false
	}
	end, extraCount := t.first+len(t.cubics), len(t.cubics)/4+2
	if int(lo) < t.first {
		cubics, cellBounds := t.fitCells(max(int(lo)-extraCount, lowestCell), t.first)
		t.cubics, t.cellBounds = slices.Concat(cubics, t.cubics), slices.Concat(cellBounds, t.cellBounds)
		clear(t.windows[:])
		t.first -= len(cubics)
	}
	if int(hi) >= end {
		cubics, cellBounds := t.fitCells(end, min(int(hi)+extraCount, endCell))
		t.cubics, t.cellBounds = slices.Concat(t.cubics, cubics), slices.Concat(t.cellBounds, cellBounds)
		clear(t.windows[:])
	}
	return true
}

func (t *table) fitCells(first, end int) ([]cubic, []float32) {
	cubics, cellBounds := make([]cubic, end-first), make([]float32, end-first)
	for i := range cubics {
		cubics[i], cellBounds[i] = t.fitCell(patch{t.perUnit, float64(first + i - cellBias)})
	}
	return cubics, cellBounds
}

// fitCell interpolates f by a cubic at s = 0, 1/3, 2/3 and 1, and checks it at cellCheckCount + 1 points. It also
// returns an upper bound on f over the cell.
func (t *table) fitCell(cell patch) (cubic, float32) {
	const third = cellCheckCount / 3
	var y [cellCheckCount + 1]float64
	for i := range y {
		if y[i] = t.f((cell.index + float64(i)/cellCheckCount) / cell.perUnit); !t.isAllowed(y[i]) {
			return cubic{c0: notANumber}, unknownBound
		}
	}
	d1, d2, d3 := y[third]-y[0], y[2*third]-2*y[third]+y[0], y[cellCheckCount]-y[0]-3*(y[2*third]-y[third])
	c := cubic{y[0], 3*d1 - 1.5*d2 + d3, 4.5 * (d2 - d3), 4.5 * d3}
	tolerance := tableTol*max(slices.Max(y[:]), -slices.Min(y[:])) + t.absTolerance
	for i := range y {
		if !(math.Abs(c.evaluate(float64(i)/cellCheckCount)-y[i]) <= tolerance) {
			maximum := t.findMaximum(cell)
			if maximum.Pole {
				return cubic{c0: notANumber}, unknownBound
			}
			return cubic{c0: notANumber}, roundUpBound(2*maximum.Height - slices.Min(y[:]))
		}
	}
	// A polynomial stays below its largest Bernstein coefficient.
	return c, roundUpBound(max(y[0], y[0]+c.c1/3, y[0]+(2*c.c1+c.c2)/3, y[cellCheckCount]))
}

func (t *table) findMaximum(cell patch) peak.Maximum {
	return peak.FindMaximum(t.f, cell.index/cell.perUnit, (cell.index+1)/cell.perUnit)
}

// findPoleNear returns the pole of f in the lattice's cell of x, if there is one.
func (t *table) findPoleNear(x float64) (maximum peak.Maximum, found bool) {
	if k, _ := t.locate(x); k < uint(len(t.cellBounds)) && t.cellBounds[k] == unknownBound {
		cell := patch{t.perUnit, math.Floor(x * t.perUnit)}
		if maximum, found = t.maxima[cell]; !found {
			maximum = t.findMaximum(cell)
			t.maxima[cell] = maximum
		}
	}
	return maximum, maximum.Pole
}
