package vlasov

import (
	"math"

	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// densityToleranceFactor is the error bound of a density, in total variation, as a multiple of the tolerance.
const densityToleranceFactor = 10

// On a jump of the intensity, β starts like √t. Within the first step its error is then about √h, and h differs
// by only 6^(1/4) between passes, so their difference is 1/firstStepSafety of the error.
const firstStepSafety = 4

// A comparison finds the largest difference between two passes, on the scale of the tolerance.
type comparison struct {
	*solveConfig
	coarse, fine *denseOutput
	worst        AccuracyError // its Type is a class, and its T an elapsed time
}

// comparePasses returns the estimated error of the fine pass and its location: the largest difference from the coarse
// pass, plus the errors that the two may share. With betweenRows it also compares β within each step.
func (cfg *solveConfig) comparePasses(coarse, fine *denseOutput, betweenRows bool) *AccuracyError {
	c := comparison{solveConfig: cfg, coarse: coarse, fine: fine, worst: AccuracyError{Quantity: columnNames[colBeta], Tol: cfg.settings.Tol}}
	c.compareBeta(0, 1) // the rest of the first row is exact
	c.compareRows()
	if betweenRows {
		for n, end := range fine.times[1:] {
			for _, fraction := range [...]float64{0.2, 0.5, 0.8, 1} {
				c.compareBeta(end-(1-fraction)*(end-fine.times[n]), 1.5) // the largest difference may lie between these times
			}
		}
	}
	for k, snapshot := range fine.snapshots {
		for i, density := range snapshot.Densities {
			c.record(computeTotalVariation(coarse.snapshots[k].Densities[i], density)/densityToleranceFactor, "density", i, snapshot.T-cfg.settings.Start)
		}
	}
	c.worst.Estimate += fine.truncationError + fine.resolutionError
	c.worst.Type, c.worst.T = cfg.partition.FirstType[c.worst.Type], cfg.settings.Start+c.worst.T
	return &c.worst
}

func (c *comparison) record(difference float64, quantity string, class int, t float64) {
	if math.IsNaN(difference) {
		difference = math.Inf(1)
	}
	if t > 0 && t < c.fine.times[1] {
		difference *= firstStepSafety
	}
	if difference > c.worst.Estimate {
		c.worst.Estimate, c.worst.Quantity, c.worst.Type, c.worst.T = difference, quantity, class, t
	}
}

// compareBeta compares β at the elapsed time t. From a point mass β may jump at the start, so that instant is omitted.
func (c *comparison) compareBeta(t, safety float64) {
	a, b := c.coarse.buildStencil(t), c.fine.buildStencil(t)
	for i, law := range c.laws {
		if coarse, fine := a.interpolate(i), b.interpolate(i); law.SD > 0 || t > 1e-12*c.duration {
			c.record(safety*math.Abs(coarse[colBeta]-fine[colBeta])/fine.scale(colBeta), columnNames[colBeta], i, t)
		}
	}
}

// compareRows compares every column. Of rows that are much denser than the steps, it samples a few in each step.
func (c *comparison) compareRows() {
	for k, last := 1, c.grid.Len()-1; k <= last; {
		t, previousTime := c.rowTime(k), c.rowTime(k-1)
		a, b := c.coarse.buildStencil(t), c.fine.buildStencil(t)
		previousA, previousB := c.coarse.buildStencil(previousTime), c.fine.buildStencil(previousTime)
		for i := range c.laws {
			coarse, fine := a.interpolate(i), b.interpolate(i)
			coarse[colLost] = 0 // the loss of the fine pass is itself an error
			for column := range fine {
				c.record(math.Abs(coarse[column]-fine[column])/fine.scale(column), columnNames[column], i, t)
			}
			rate := computeRate(previousB.interpolate(i), fine, previousTime, t)
			c.record(math.Abs(computeRate(previousA.interpolate(i), coarse, previousTime, t)-rate)/max(1, rate), "rate", i, t)
		}
		if next := t + min(b.step, t)/4; k < last && c.rowTime(k+1) < next {
			k = min(c.findRow(next), last)
		} else {
			k++
		}
	}
}

// computeTotalVariation returns half the integral of |a − b|, by the quadrature of the mesh of b.
func computeTotalVariation(a, b mesh.Density) (sum float64) {
	for j, x := range b.Mesh().Nodes() {
		sum += b.Mesh().Weights()[j] * math.Abs(a.At(x)-b.At(x))
	}
	return sum / 2
}
