package spiking

import (
	"math"

	"github.com/elephant-rmf/rmf/validate/ensemble"
)

// pooledVariances pools, for each row, the runs' means m and variances v into the variance of the law,
// E v + Var m. With one neuron to a row, v is 0 and the second term is all of it.
type pooledVariances []varianceSums

// varianceSums are sums over n runs of d = m − m₀, a = v − v₀ + c d² with c = n/(n − 1), and their products.
// Subtracting the values m₀ and v₀ of the first run prevents cancellation.
type varianceSums struct{ m0, v0, d, dd, a, aa, ad float64 }

const varianceBytes = 56

func (rows pooledVariances) add(run, runCount int, curves ensemble.Curves) {
	c := float64(runCount) / float64(max(runCount-1, 1))
	for row := range rows {
		p, m, v := &rows[row], curves.At(row, meanX), curves.At(row, varX)
		if run == 0 {
			p.m0, p.v0 = m, v
		}
		d := m - p.m0
		a := v - p.v0 + c*d*d
		p.d, p.dd, p.a, p.aa, p.ad = p.d+d, p.dd+d*d, p.a+a, p.aa+a*a, p.ad+a*d
	}
}

// writeColumn turns the column of the means of v into that of the pooled variance. That is the mean of
// v + c (m − m̄)², which equals a − 2 c d̄ d up to a constant. Its sampling variance has the further term
// 2 (Var m)² / (n (n − 1)), from the variation of m̄, which is all of it for two runs of one neuron.
func (rows pooledVariances) writeColumn(column ensemble.Column, runCount int) {
	if runCount < 2 {
		return
	}
	n := float64(runCount)
	for row, p := range rows {
		d := p.d / n
		dd, aa, ad := p.dd-p.d*d, p.aa-p.a*p.a/n, p.ad-p.a*d
		meanVariance, cd := max(0, dd)/(n-1), d*n/(n-1)
		column.Mean[row] += meanVariance
		column.SE[row] = math.Sqrt((max(0, aa-4*cd*ad+4*cd*cd*dd) + 2*meanVariance*meanVariance) / (n * (n - 1)))
	}
}
