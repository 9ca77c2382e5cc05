package mesh

import (
	"math"
	"sync"
	"sync/atomic"
)

const (
	// A scanner evaluates its function at tileSampleCount points of each tile.
	tileSampleCount = 256
	// It takes fewer where the function is monotonic and so flat that any structure between two of them has an area
	// below about maxUnsampledAreaRatio · noiseFloor · length.
	maxUnsampledAreaRatio = 1e3
	// Tile k starts at origin + 2 length sinh(k / tileGrowth), so that tiles widen with their distance.
	tileGrowth = 16
)

// A Bounds function encloses a function g on [from, to], up to rounding: low <= g(x) <= high. The bounds may be
// infinite, and must tighten as the interval shrinks. It reports monotonic only if g is known to be monotonic there.
// It must be safe for concurrent use.
type Bounds = func(from, to float64) (low, high float64, monotonic bool)

// A FeatureScanner finds the features of a function that fall between the samples of an element.
// It scans each part of the line on first use, and caches the result. Concurrent callers share that work.
type FeatureScanner struct {
	g                          func(float64) float64
	bounds                     Bounds
	origin, length, noiseFloor float64

	mu    sync.Mutex
	tiles map[int]*tile
}

type tile struct {
	Element
	claimed  atomic.Bool
	features atomic.Pointer[[]float64] // nil until it has been scanned
}

// NewFeatureScanner returns a scanner of g whose points are length/2048 apart near origin, and elsewhere about 1/4096 of their distance from it.
// A peak is found even if only its far flank touches a point, as long as that is above noiseFloor and rounding.
// If bounds is not nil, so is every peak between the points whose area exceeds noiseFloor · length.
func NewFeatureScanner(g func(float64) float64, bounds Bounds, origin, length, noiseFloor float64) *FeatureScanner {
	return &FeatureScanner{g: g, bounds: bounds, origin: origin, length: length, noiseFloor: noiseFloor, tiles: map[int]*tile{}}
}

// FindFeatures returns the points inside el at which the function has a narrow peak, a dip or a kink.
func (s *FeatureScanner) FindFeatures(el Element) (points []float64) {
	tiles := s.listTiles(el)
	for _, t := range tiles {
		if !t.claimed.Swap(true) {
			s.loadFeatures(t)
		}
	}
	for _, t := range tiles {
		for _, x := range s.loadFeatures(t) {
			if x >= el.Left && x <= el.Right {
				points = append(points, x)
			}
		}
	}
	return points
}

// loadFeatures returns those of a tile. Rescanning one that another caller has not finished is faster than blocking.
func (s *FeatureScanner) loadFeatures(t *tile) []float64 {
	if t.features.Load() == nil {
		t.features.Store(new(s.scanTile(t.Element)))
	}
	return *t.features.Load()
}

// listTiles returns the tiles that cover el.
func (s *FeatureScanner) listTiles(el Element) []*tile {
	computeEdge := func(k int) float64 { return s.origin + 2*s.length*math.Sinh(float64(k)/tileGrowth) }
	findTile := func(x float64) int { return int(math.Floor(tileGrowth * math.Asinh((x-s.origin)/(2*s.length)))) }
	first := findTile(el.Left)
	tiles := make([]*tile, findTile(el.Right)+1-first)
	s.mu.Lock()
	defer s.mu.Unlock()
	for n := range tiles {
		if tiles[n] = s.tiles[first+n]; tiles[n] == nil {
			tiles[n] = &tile{Element: Element{computeEdge(first + n), computeEdge(first + n + 1)}}
			s.tiles[first+n] = tiles[n]
		}
	}
	return tiles
}

// scanTile finds where the sixth difference peaks. At this spacing that of a smooth function is at the rounding level.
func (s *FeatureScanner) scanTile(tile Element) (features []float64) {
	const pad = 4 // points beyond each end, for the differences and their neighbours
	intervalCount := tileSampleCount
	if s.bounds != nil {
		// A monotonic function has no peak, and between two points it differs from its chord by at most half their rectangle.
		low, high, monotonic := s.bounds(tile.Left, tile.Right)
		if needed := math.Sqrt((high - low) * tile.Width() / (2 * maxUnsampledAreaRatio * s.noiseFloor * s.length)); !monotonic {
			features = s.searchBounds(nil, tile, tileSampleCount)
		} else if needed < tileSampleCount {
			intervalCount = max(int(needed), tileSampleCount/16)
		}
	}
	values, spacing := make([]float64, intervalCount+1+2*pad, tileSampleCount+1+2*pad), tile.Width()/float64(intervalCount)
	for i := range values {
		values[i] = s.g(tile.Left + float64(i-pad)*spacing)
	}
	difference := func(i int) float64 {
		v := (*[7]float64)(values[i-3:])
		return math.Abs(v[0] + v[6] - 6*(v[1]+v[5]) + 15*(v[2]+v[4]) - 20*v[3])
	}
	for i := pad; i < len(values)-pad; i++ {
		d := difference(i)
		if d > s.noiseFloor+64*rounding*math.Abs(values[i]) && d > difference(i-1) && d >= difference(i+1) {
			x := tile.Left + float64(i-pad)*spacing
			features = append(features, locateExtremum(s.g, Element{x - spacing, x + spacing}))
		}
	}
	return features
}

// searchBounds appends the peaks and dips in a cell that spans intervalCount intervals between sample points.
func (s *FeatureScanner) searchBounds(features []float64, cell Element, intervalCount int) []float64 {
	if intervalCount == 1 {
		budget := 500 // a peak takes about 100; bounds that never tighten would take more
		return s.bisectInterval(features, cell, s.g(cell.Left), s.g(cell.Right), &budget)
	}
	if low, high, monotonic := s.bounds(cell.Left, cell.Right); monotonic || s.isNegligible(high-low, high, cell) {
		return features
	}
	return s.searchBounds(s.searchBounds(features, cell.selectPart(0, 2), intervalCount/2), cell.selectPart(1, 2), intervalCount/2)
}

// bisectInterval bisects a cell while its bounds exceed the values left and right at its ends, and appends the
// midpoints that are off the chord.
func (s *FeatureScanner) bisectInterval(features []float64, cell Element, left, right float64, budget *int) []float64 {
	low, high, monotonic := s.bounds(cell.Left, cell.Right)
	x := cell.Middle()
	if monotonic || *budget <= 0 || cell.Width() < rounding*max(math.Abs(x), 1e-9*s.length) ||
		s.isNegligible(max(high-max(left, right), min(left, right)-low), left, cell) {
		return features
	}
	*budget--
	middle := s.g(x)
	if deviation := math.Abs(middle - (left+right)/2); deviation <= math.MaxFloat64 && !s.isNegligible(deviation, left, cell) {
		features = append(features, x)
	}
	features = s.bisectInterval(features, Element{cell.Left, x}, left, middle, budget)
	return s.bisectInterval(features, Element{x, cell.Right}, middle, right, budget)
}

// isNegligible reports whether a deviation from value is rounding, or has a negligible area on the cell.
func (s *FeatureScanner) isNegligible(deviation, value float64, cell Element) bool {
	return deviation*cell.Width() <= s.noiseFloor*s.length || deviation < 64*rounding*math.Abs(value)
}

// locateExtremum returns approximately the point of the window at which g is farthest from its chord.
func locateExtremum(g func(float64) float64, window Element) (x float64) {
	left, right, farthest := g(window.Left), g(window.Right), -1.0
	for _, xi := range probes {
		if distance := math.Abs(g(window.mapFromReference(xi)) - (left*(1-xi)+right*(1+xi))/2); !(distance <= farthest) {
			x, farthest = window.mapFromReference(xi), distance
		}
	}
	return x
}
