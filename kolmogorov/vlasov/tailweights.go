package vlasov

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// tailWeights are the weights U / E[U] of one type at one time.
type tailWeights struct {
	table    *tailTable
	logMeans []float64 // log E[U] for the horizons that cover the remaining time; empty if the weights are not needed
	nodal    []float64 // the weights at the nodes
	mesh     *mesh.Mesh
	moments  []momentForecast // U at the nodes of mesh
	// divergenceTime is the elapsed time by which significant mass reaches maxCoordinate if the input stays; or +Inf.
	divergenceTime float64
	// mayBeBeyondBarrier says that an earlier input or a stimulus can take mass across a barrier that is now too high.
	mayBeBeyondBarrier bool
}

// update sets the weights for the masses y[j·stride] on m, at the elapsed time t and the given input and mean.
func (w *tailWeights) update(f *tailForecaster, t, input, mean float64, m *mesh.Mesh, y []float64, stride int) {
	if w.table == nil {
		w.divergenceTime = math.Inf(1)
		w.mayBeBeyondBarrier = f.stimulusPeak > 0 &&
			(f.getTable(input-f.stimulusPeak, true).finiteCounts != nil || f.getTable(input+f.stimulusPeak, true).finiteCounts != nil)
	}
	if w.table == nil || !(input >= w.table.inputs.low && input <= w.table.inputs.high) {
		w.table, w.mesh = f.getTable(input, !w.mayBeBeyondBarrier), nil
		w.mayBeBeyondBarrier = w.mayBeBeyondBarrier || w.table.finiteCounts != nil
	}
	if w.logMeans, w.nodal = w.logMeans[:0], w.nodal[:0]; w.table.logMoments == nil {
		w.divergenceTime = math.Inf(1)
		return
	}
	finiteCount, duration := w.table.finiteCounts[int(math.Round(w.table.locate(mean)))], f.horizons[horizonCount-1]
	if finiteCount == horizonCount {
		w.divergenceTime = math.Inf(1)
	} else if w.divergenceTime = min(w.divergenceTime, t+f.horizons[finiteCount]); w.divergenceTime <= duration {
		return // the pass fails then, and resolving the tail down to maxCoordinate⁻² would only delay that
	}
	lastHorizon, _ := slices.BinarySearch(f.horizons[:], duration-t)
	forecastCount := 2 * min(lastHorizon+1, finiteCount)
	nodes := m.Nodes()
	if w.mesh != m {
		w.mesh, w.moments = m, resize(w.moments, len(nodes))
		for j, x := range nodes {
			for k, logMoment := range w.table.interpolate(x) {
				w.moments[j][k] = math.Exp(logMoment)
			}
		}
	}
	var means, inverseMeans momentForecast
	for j := 1; j < len(nodes)-1; j++ {
		for k, moment := range w.moments[j][:forecastCount] {
			means[k] += y[j*stride] * moment
		}
	}
	for k, moment := range means[:forecastCount] {
		w.logMeans, inverseMeans[k] = append(w.logMeans, math.Log(max(1, moment))), 1/max(1, moment)
	}
	for j := range nodes {
		var weight float64
		for k, moment := range w.moments[j][:forecastCount] {
			if ratio := moment * inverseMeans[k]; ratio > weight {
				weight = ratio
			}
		}
		w.nodal = append(w.nodal, weight)
	}
}

func (w *tailWeights) isActive() bool { return len(w.logMeans) > 0 }

// computeWeight returns the weight at x, which is 0 unless the weights are active.
func (w *tailWeights) computeWeight(x float64) float64 {
	if !w.isActive() {
		return 0
	}
	logMoments, logWeight := w.table.interpolate(x), math.Inf(-1)
	for k, logMean := range w.logMeans {
		logWeight = max(logWeight, logMoments[k]-logMean)
	}
	return math.Exp(logWeight)
}

// weighElement returns the largest weight on element e of m, and the relative error of its polynomial interpolant there:
// about the last Chebyshev coefficient of exp(n ξ/2), which is 2 (n/4)⁸ / 8!.
func (w *tailWeights) weighElement(m *mesh.Mesh, e int) (weight, roughness float64) {
	var left, right float64
	switch {
	case !w.isActive():
		return 0, 0
	case w.mesh == m:
		left, right = w.nodal[e*mesh.Degree], w.nodal[(e+1)*mesh.Degree]
	default:
		left, right = w.computeWeight(m.Edges()[e]), w.computeWeight(m.Edges()[e+1])
	}
	n := math.Log(right / left)
	square := n * n / 16
	return max(left, right), min(1, square*square*square*square/2e4)
}
