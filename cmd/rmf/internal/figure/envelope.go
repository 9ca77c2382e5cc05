package figure

import "math"

// envelopeBuckets is the maximum number of intervals of x in a decimated [Envelope]. The minimum is half of it,
// which exceeds the width of a frame in pixels.
const envelopeBuckets = 4096

// An Envelope collects the points of a [Curve] or a [Band], in order of x, in bounded memory. It preserves the
// first and the last point, and the minimum and the maximum in each interval of x. The zero value is empty.
type Envelope struct {
	LogX bool // the intervals are equal in log x, and points with x <= 0 are dropped
	band Band
}

// Add appends a point of a curve.
func (e *Envelope) Add(x, y float64) { e.AddRange(x, y, y) }

// AddRange appends a point of a band.
func (e *Envelope) AddRange(x, low, high float64) {
	if e.LogX && x <= 0 {
		return
	}
	if len(e.band.X) == 4*envelopeBuckets {
		e.decimate()
	}
	e.band.X, e.band.Low, e.band.High = append(e.band.X, x), append(e.band.Low, low), append(e.band.High, high)
}

// decimate keeps two points for each bucket. Bucket widths are powers of two, so the buckets of successive
// calls are nested and the result does not depend on how often it was called.
func (e *Envelope) decimate() {
	b, axis := e.band, newScale(Axis{Log: e.LogX})
	origin := axis.transform(b.X[0])
	_, exponent := math.Frexp((axis.transform(b.X[len(b.X)-1]) - origin) / envelopeBuckets)
	findBucket := func(i int) int { return int(math.Ldexp(axis.transform(b.X[i+1])-origin, -exponent)) }
	e.band = Band{X: b.X[:1], Low: b.Low[:1], High: b.High[:1]}
	for _, i := range selectExtremes(b.Low[1:], b.High[1:], keepMin|keepMax, findBucket) {
		e.AddRange(b.X[i+1], b.Low[i+1], b.High[i+1])
	}
}

// Band returns the collected points as a band without a style. It is valid until the next point is added.
func (e *Envelope) Band() Band { return e.band }

// Curve returns the collected points as a curve, likewise.
func (e *Envelope) Curve() Curve { return Curve{X: e.band.X, Y: e.band.High} }

// extremes selects the points that selectExtremes keeps.
type extremes int

const keepMin, keepMax extremes = 1, 2

// selectExtremes returns, in order, the indices of the minimum of low and of the maximum of high in each run of
// indices that have the same bucket.
func selectExtremes(low, high []float64, keep extremes, findBucket func(i int) int) (indices []int) {
	for next := 0; next < len(low); {
		lowest, highest, bucket := next, next, findBucket(next)
		for next++; next < len(low) && findBucket(next) == bucket; next++ {
			if low[next] < low[lowest] || math.IsNaN(low[lowest]) {
				lowest = next
			}
			if high[next] > high[highest] || math.IsNaN(high[highest]) {
				highest = next
			}
		}
		switch {
		case keep == keepMin || lowest == highest:
			indices = append(indices, lowest)
		case keep == keepMax:
			indices = append(indices, highest)
		default:
			indices = append(indices, min(lowest, highest), max(lowest, highest))
		}
	}
	return indices
}
