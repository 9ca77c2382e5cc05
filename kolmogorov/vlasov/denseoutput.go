package vlasov

import (
	"math"
	"slices"
	"sort"
	"unsafe"
)

// A summary holds what is reported of one type.
type summary [columnCount]float64

const (
	colBeta = iota
	colFirings
	colMean
	colVariance
	colLost
	columnCount
)

var columnNames = [columnCount]string{"beta", "firings", "mean_x", "var_x", "lost"}

// scale returns the error bound of a column, as a multiple of the tolerance.
func (s *summary) scale(column int) float64 {
	scale := max(1, math.Abs(s[column]))
	if column == colVariance || column == colFirings {
		return 10 * scale
	}
	return scale
}

// A point is a summary and its derivative in time.
type point struct{ value, slope summary }

// A denseOutput is the result of a pass: each type's point at the ends of the steps, between which it interpolates.
// It discards the points that no row needs, so that its size is bounded both by the steps and by the rows.
type denseOutput struct {
	times     []float64
	points    [][]point // by time, then type
	snapshots []Snapshot
	plan      passPlan
	stats     Stats
	isNoisy   bool // a fifth of the steps were rejected, other than for a new mesh
	// hasUnresolvedTransient says that β may be inaccurate before the first row, by as much in any pass like this one.
	hasUnresolvedTransient bool
	bytes                  int64
	// The errors that two passes may share, on the scale of the tolerance: of the domain, and of the narrowest elements.
	truncationError, resolutionError float64
	isRoundoffDominated              bool // at the end of the pass

	config         *solveConfig
	recycled       []point
	isAtBreakpoint bool
}

// hasTime reports whether the last points are at time t, in the current segment.
func (r *denseOutput) hasTime(t float64) bool {
	return len(r.times) > 0 && r.times[len(r.times)-1] == t && !r.isAtBreakpoint
}

// markBreakpoint lets the next points repeat the last time, with the slopes on its right. The step of length 0 between
// them is in no stencil, so no interpolation crosses the breakpoint.
func (r *denseOutput) markBreakpoint() { r.isAtBreakpoint = true }

// add appends the points at time t, unless it has them. The first ones are the most accurate: a new mesh starts with
// a brief transient, which perturbs the slopes.
func (r *denseOutput) add(t float64, points []point) {
	if r.hasTime(t) {
		return
	}
	r.isAtBreakpoint = false
	if r.recycled == nil {
		r.bytes += int64(len(points)) * int64(unsafe.Sizeof(point{}))
	}
	r.times, r.points, r.recycled = append(r.times, t), append(r.points, append(r.recycled[:0], points...)), nil
	// A row uses the two points on each side of it at most. A point is discarded only with a margin of one more.
	if n, cfg := len(r.times), r.config; !cfg.settings.Continuous && n >= 5 && cfg.rowTime(cfg.findRow(r.times[n-5])) > t {
		r.recycled = r.points[n-3]
		r.times, r.points = slices.Delete(r.times, n-3, n-2), slices.Delete(r.points, n-3, n-2)
	}
}

func (r *denseOutput) addSnapshot(snapshot Snapshot) {
	r.snapshots = append(r.snapshots, snapshot)
	for _, density := range snapshot.Densities {
		r.bytes += 8 * int64(len(density.Mesh().Nodes()))
	}
}

// A stencil holds the weights of Hermite interpolation at one time.
type stencil struct {
	points       [][]point
	value, slope [3]float64
	step         float64 // the length of the step that holds the time
}

// buildStencil interpolates from the ends of the step that holds t and of a neighbouring step, with degree 5,
// which is more accurate than the steps are. A much shorter neighbour would amplify errors and is omitted.
func (r *denseOutput) buildStencil(t float64) stencil {
	return r.buildStencilInStep(r.findStepEnd(t), t)
}

// findStepEnd returns the index of the end of the step that holds t.
func (r *denseOutput) findStepEnd(t float64) int {
	return min(max(sort.SearchFloat64s(r.times, t), 1), len(r.times)-1)
}

func (r *denseOutput) buildStencilInStep(to int, t float64) stencil {
	from, last := max(to-1, 0), len(r.times)-1
	s := stencil{step: r.times[to] - r.times[from]}
	switch {
	case to < last && r.times[to+1]-r.times[to] > s.step/2:
		to++
	case from > 0 && r.times[from]-r.times[from-1] > s.step/2:
		from--
	}
	s.points = r.points[from : to+1]
	times := r.times[from : to+1]
	for i, node := range times {
		lagrange, derivative := 1.0, 0.0
		for k, other := range times {
			if k != i {
				lagrange *= (t - other) / (node - other)
				derivative += 1 / (node - other)
			}
		}
		s.value[i], s.slope[i] = (1-2*derivative*(t-node))*lagrange*lagrange, (t-node)*lagrange*lagrange
	}
	return s
}

// interpolate returns the summary of type i.
func (s *stencil) interpolate(i int) (sum summary) {
	for k, points := range s.points {
		p, value, slope := &points[i], s.value[k], s.slope[k]
		for c := range sum {
			sum[c] += value*p.value[c] + slope*p.slope[c]
		}
	}
	return sum
}
