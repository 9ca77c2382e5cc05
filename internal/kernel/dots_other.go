//go:build !amd64 || purego

package kernel

func weightedDots(weights, x []float64, y *[Width][]float64) Vector {
	return weightedDotsGo(weights, x, y, 0)
}
