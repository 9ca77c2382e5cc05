package integrate

import (
	"math"
	"testing"
)

// The conditions up to order 4 hold for every way of assigning the branches of a tree to the two halves.
func TestAdditiveOrderConditions(t *testing.T) {
	product := func(u, v additiveRow) additiveRow {
		for i := range u {
			u[i] *= v[i]
		}
		return u
	}
	dot := func(u, v additiveRow) (sum float64) {
		for _, term := range product(u, v) {
			sum += term
		}
		return sum
	}
	apply := func(a *[AdditiveStages]additiveRow, v additiveRow) (w additiveRow) {
		for i := range w {
			w[i] = dot(a[i], v)
		}
		return w
	}
	assertCondition := func(name string, order int, tree additiveRow, expected float64) {
		if actual := dot(additiveWeights, tree); !(math.Abs(actual-expected) < 1e-14) {
			t.Errorf("%s = %v, expected %v", name, actual, expected)
		}
		if actual := dot(additiveEmbedded, tree); order < 4 && !(math.Abs(actual-expected) < 1e-14) {
			t.Errorf("embedded %s = %v, expected %v", name, actual, expected)
		}
	}
	one, c := additiveRow{1, 1, 1, 1, 1, 1, 1}, additiveTimes
	cc := product(c, c)
	assertCondition("b·1", 1, one, 1)
	assertCondition("b·c", 2, c, 1./2)
	assertCondition("b·c²", 3, cc, 1./3)
	assertCondition("b·c³", 4, product(c, cc), 1./4)
	halves := []*[AdditiveStages]additiveRow{&additiveExplicit, &additiveImplicit}
	for _, a := range halves {
		for i, sum := range apply(a, one) {
			if !(math.Abs(sum-c[i]) < 1e-14) {
				t.Errorf("row %d sums to %v, expected %v", i, sum, c[i])
			}
		}
		assertCondition("b·Ac", 3, apply(a, c), 1./6)
		assertCondition("b·(c Ac)", 4, product(c, apply(a, c)), 1./8)
		assertCondition("b·Ac²", 4, apply(a, cc), 1./12)
		for _, inner := range halves {
			assertCondition("b·AAc", 4, apply(a, apply(inner, c)), 1./24)
		}
	}
}
