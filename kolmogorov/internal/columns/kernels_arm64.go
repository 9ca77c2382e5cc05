//go:build !purego

package columns

func init() { sumFiring, applyTiles = sumFiringNEON, applyTilesNEON }

// Each loop needs at least one tile, and each tile one level.

func sumFiringNEON(firings, x []float64, tiles []kernelTile)
func applyTilesNEON(dst, x, firings []float64, firstFiring int, tiles []kernelTile, levels []level, stateWeight, scale float64, sums *laneSums)
