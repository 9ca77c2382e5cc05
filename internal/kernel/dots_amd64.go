//go:build !purego

package kernel

func weightedDots(weights, x []float64, y *[Width][]float64) Vector {
	if !useAVX2 || len(x) < Width {
		return weightedDotsGo(weights, x, y, 0)
	}
	var lanes [Width]Vector
	vectorEnd := len(x) - len(x)%Width
	weightedDotsAVX2(&lanes, weights, x[:vectorEnd], y)
	sums := weightedDotsGo(weights, x, y, vectorEnd)
	for j, l := range lanes {
		sums[j] += (l[0] + l[1]) + (l[2] + l[3])
	}
	return sums
}
