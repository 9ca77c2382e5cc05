package kernel

// WeightedDots returns Σ_i weights[i] x[i] y[j][i] for each j. The other slices must be at least as long as x.
func WeightedDots(weights, x []float64, y [Width][]float64) Vector {
	for j := range y {
		y[j] = y[j][:len(x)]
	}
	return weightedDots(weights[:len(x)], x, &y)
}

// weightedDotsGo sums over the indices from first on.
func weightedDotsGo(weights, x []float64, y *[Width][]float64, first int) Vector {
	var s0, s1, s2, s3 float64
	y0, y1, y2, y3 := y[0][:len(x)], y[1][:len(x)], y[2][:len(x)], y[3][:len(x)]
	for i := first; i < len(x); i++ {
		product := weights[i] * x[i]
		s0, s1, s2, s3 = s0+product*y0[i], s1+product*y1[i], s2+product*y2[i], s3+product*y3[i]
	}
	return Vector{s0, s1, s2, s3}
}
