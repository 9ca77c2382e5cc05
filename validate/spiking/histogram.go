package spiking

import (
	"math"
	"slices"
	"sort"

	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// A Snapshot holds the histogram of each type at one time, over all runs together.
type Snapshot struct {
	T          float64
	Edges      []float64 // bin k is [Edges[k], Edges[k+1])
	Histograms []Histogram
}

// A Histogram estimates the density of one type's potential.
type Histogram struct {
	Density []float64 // by bin: its fraction of the neurons, divided by its width
	SE      []float64 // of Density, over runs
	// Below and Above are the fractions outside the bins.
	Below, Above float64
}

// Centres returns the middle of each bin.
func (s Snapshot) Centres() []float64 {
	centres := make([]float64, len(s.Edges)-1)
	for k := range centres {
		centres[k] = (s.Edges[k] + s.Edges[k+1]) / 2
	}
	return centres
}

// countBins returns the number of bins of a run. About a third of the default bins are occupied.
func (s Settings) countBins() int {
	if len(s.Edges) > 0 {
		return len(s.Edges) - 1
	}
	return int(min(max(6*math.Cbrt(float64(s.Size)*float64(s.Runs)), 16), 512))
}

// selectEdges returns bins that cover at least twice the range observed in the pilot run. The width is a power of
// two, and the reset point of m is an edge.
func selectEdges(observed interval, m *neuronModel, binCount int) []float64 {
	middle := (observed.lo + observed.hi) / 2
	span := 2 * max(observed.hi-observed.lo, m.scale/16, math.Abs(middle)*1e-9)
	width := math.Ldexp(2, math.Ilogb(span/float64(binCount-2)))
	first := math.Round((middle-m.Reset)/width) - float64(binCount/2)
	edges := make([]float64, binCount+1)
	for k := range edges {
		edges[k] = m.Reset + (first+float64(k))*width
	}
	return edges
}

// recordHistograms writes the histograms of one time of DensityAt. Each type has a count below the bins, one
// for each bin, and one above.
func (w *worker) recordHistograms(extras []float64, timeIndex int) {
	e, edges := w.engine, w.edges[timeIndex]
	perUnit := float64(len(edges)-1) / (edges[len(edges)-1] - edges[0])
	for c := range e.typeCount {
		counts := extras[(timeIndex*e.typeCount+c)*(len(edges)+1):]
		for _, x := range e.sliceType(c) {
			k := min(max(int((x-edges[0])*perUnit)+1, 1), len(edges)-1) // correct for equal bins
			if !(edges[k-1] <= x && x < edges[k]) {
				k = sort.Search(len(edges), func(k int) bool { return x < edges[k] })
			}
			counts[k]++
		}
		e.addWork(e.size)
	}
}

// buildSnapshots converts the statistics of the counts to densities, in place.
func (s *simulation) buildSnapshots(counts ensemble.Column) []Snapshot {
	var snapshots []Snapshot
	mean, se, size := counts.Mean, counts.SE, float64(s.Size)
	for timeIndex, edges := range s.edges {
		snapshot := Snapshot{T: s.DensityAt[timeIndex], Edges: slices.Clone(edges)}
		for range s.model.TypeCount() {
			last := len(edges)
			h := Histogram{Density: mean[1:last:last], SE: se[1:last:last], Below: mean[0] / size, Above: mean[last] / size}
			for k := range h.Density {
				scale := size * (edges[k+1] - edges[k])
				h.Density[k], h.SE[k] = h.Density[k]/scale, h.SE[k]/scale
			}
			snapshot.Histograms, mean, se = append(snapshot.Histograms, h), mean[last+1:], se[last+1:]
		}
		if len(s.Edges) == 0 {
			snapshot.trimEmptyBins()
		}
		snapshots = append(snapshots, snapshot)
	}
	return snapshots
}

// trimEmptyBins removes the outer bins that are empty for all types, except one on each side.
func (s *Snapshot) trimEmptyBins() {
	first, end := len(s.Edges)-1, 0
	for _, h := range s.Histograms {
		for k, density := range h.Density {
			if density > 0 {
				first, end = min(first, k), max(end, k+1)
			}
		}
	}
	if first >= end {
		return
	}
	first, end = max(first-1, 0), min(end+1, len(s.Edges)-1)
	s.Edges = s.Edges[first : end+1]
	for c, h := range s.Histograms {
		s.Histograms[c].Density, s.Histograms[c].SE = h.Density[first:end], h.SE[first:end]
	}
}
