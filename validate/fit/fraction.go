package fit

import "math/big"

func toFloat(r *big.Rat) float64 {
	x, _ := r.Float64()
	return x
}

func addRats(a, b *big.Rat) *big.Rat      { return new(big.Rat).Add(a, b) }
func subtractRats(a, b *big.Rat) *big.Rat { return new(big.Rat).Sub(a, b) }

// floor returns ⌊r⌋.
func floor(r *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Div(r.Num(), r.Denom())) }

// findSimplestFraction returns the fraction of least denominator strictly between low and high, for 0 <= low < high.
// It expands their continued fractions until they differ.
func findSimplestFraction(low, high *big.Rat) *big.Rat {
	integerPart := floor(low)
	if next := addRats(integerPart, big.NewRat(1, 1)); next.Cmp(high) < 0 {
		return next
	}
	low, high = subtractRats(low, integerPart), subtractRats(high, integerPart)
	high.Inv(high)
	if low.Sign() == 0 {
		low = addRats(high, big.NewRat(2, 1)) // stands for 1/0
	} else {
		low.Inv(low)
	}
	remainder := findSimplestFraction(high, low)
	return remainder.Add(integerPart, remainder.Inv(remainder))
}

// selectSplitPoint returns the fraction at which to split (low, high). ⌊α s⌋ jumps at j/s and small s are the most
// probable, so the simplest fraction has the largest jump. One from the middle third is preferred if its denominator
// is less than twice as large, which avoids the slow sequence 1/2, 1/3, 1/4, ...
func selectSplitPoint(low, high *big.Rat) *big.Rat {
	if limit := addRats(addRats(low, low), big.NewRat(1, 1)); high.Cmp(addRats(limit, limit)) > 0 {
		return floor(limit)
	}
	third := new(big.Rat).Mul(subtractRats(high, low), big.NewRat(1, 3))
	anywhere, central := findSimplestFraction(low, high), findSimplestFraction(addRats(low, third), subtractRats(high, third))
	if central.Denom().Cmp(new(big.Int).Lsh(anywhere.Denom(), 1)) < 0 {
		return central
	}
	return anywhere
}

// computeLeftLimit returns a slope with the thresholds of the limit α → r from below, for all s that occur.
func computeLeftLimit(r *big.Rat) *big.Rat {
	return subtractRats(r, new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Lsh(r.Denom(), 30)))
}

// findShortestDecimal returns the first decimal with the fewest digits in [low, high). Unlike a rounded
// fraction, it lies on the right side of every jump when it is printed and read back.
func findShortestDecimal(low, high *big.Rat) *big.Rat {
	for scale := big.NewRat(-1, 1); ; scale.Mul(scale, big.NewRat(10, 1)) {
		x := floor(new(big.Rat).Mul(low, scale))
		if x.Quo(x, scale).Cmp(high) < 0 { // the negative scale has rounded up
			return x
		}
	}
}
