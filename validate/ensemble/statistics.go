package ensemble

import "math"

// A moment is the mean of some values and the sum of their squared deviations from it. Welford's update avoids
// cancellation, and equal values give exactly that value and 0.
type moment struct{ mean, squaredDeviations float64 }

// add accumulates the n-th value, with weight = 1/n.
func (m *moment) add(x, weight float64) {
	deviation := x - m.mean
	mean := m.mean + deviation*weight
	m.mean, m.squaredDeviations = mean, m.squaredDeviations+deviation*(x-mean)
}

func (m moment) computeStandardError(n int) float64 {
	if n < 2 {
		return math.NaN()
	}
	return math.Sqrt(m.squaredDeviations / (float64(n) * float64(n-1)))
}

// sampleMoments holds the moments of each element of a vector, over runCount runs.
type sampleMoments struct {
	runCount int
	moments  []moment
}

func (s *sampleMoments) add(values []float64) {
	if s.runCount == 0 {
		s.moments = make([]moment, len(values))
	}
	s.runCount++
	weight, moments := 1/float64(s.runCount), s.moments[:len(values)]
	for i, x := range values {
		moments[i].add(x, weight)
	}
}

// merge accumulates the runs of other (Chan, Golub and LeVeque).
func (s *sampleMoments) merge(other sampleMoments) {
	if other.runCount == 0 {
		return
	}
	if s.runCount == 0 {
		s.moments = make([]moment, len(other.moments))
	}
	fraction := float64(other.runCount) / float64(s.runCount+other.runCount)
	for i, o := range other.moments {
		m := &s.moments[i]
		difference := o.mean - m.mean
		m.mean += difference * fraction
		m.squaredDeviations += o.squaredDeviations + difference*fraction*float64(s.runCount)*difference
	}
	s.runCount += other.runCount
}

// statisticsPerValue bounds the number of floats in the statistics and the Result for each value of a run.
const statisticsPerValue = 7

// timeStatistics accumulates the values of all runs at one time. An absorbed run is added once, at its last recorded
// time, and costs nothing at later times.
type timeStatistics struct {
	active, absorbed sampleMoments
	histograms       []valueHistogram // by series and quartile column
}

// add accumulates the values of one run, and returns the bytes that the histograms allocated.
func (s *timeStatistics) add(values []float64, isAbsorbed bool, columnCount int) (allocatedBytes int) {
	if isAbsorbed {
		s.absorbed.add(values) // its beta and rate are 0, which the histograms do not store
		return 0
	}
	if s.active.runCount == 0 {
		s.histograms = make([]valueHistogram, len(values)/columnCount*quartileColumnCount)
	}
	s.active.add(values)
	for i, first := 0, 0; first < len(values); i, first = i+quartileColumnCount, first+columnCount {
		allocatedBytes += s.histograms[i+Beta].add(values[first+Beta]) + s.histograms[i+Rate].add(values[first+Rate])
	}
	return allocatedBytes
}

// newColumns returns the columns of a Result, all zero.
func (p *Plan) newColumns() []Column {
	columns := make([]Column, p.columnCount)
	allocateRows := func() []float64 { return make([]float64, p.Len()*p.SeriesCount) }
	for c, name := range p.listColumnNames() {
		columns[c] = Column{Name: name, Mean: allocateRows(), SE: allocateRows()}
		if c < quartileColumnCount {
			columns[c].Q25, columns[c].Median, columns[c].Q75 = allocateRows(), allocateRows(), allocateRows()
		}
	}
	return columns
}

// writeRows writes the statistics to the rows from first on, including the runs absorbed up to this time. It resets
// the receiver.
func (s *timeStatistics) writeRows(columns []Column, first int, absorbed sampleMoments) {
	all := absorbed
	if s.active.runCount > 0 {
		s.active.merge(absorbed)
		all = s.active
	}
	for row, moments := first, all.moments; len(moments) > 0; row, moments = row+1, moments[len(columns):] {
		for c, m := range moments[:len(columns)] {
			columns[c].Mean[row], columns[c].SE[row] = m.mean, m.computeStandardError(all.runCount)
		}
	}
	for i := range s.histograms {
		column, row := &columns[i%quartileColumnCount], first+i/quartileColumnCount
		q := s.histograms[i].computeQuartiles(all.runCount)
		column.Q25[row], column.Median[row], column.Q75[row] = q[0], q[1], q[2]
	}
	*s = timeStatistics{}
}

// buildColumn returns the sample's means and standard errors.
func (s sampleMoments) buildColumn() Column {
	column := Column{Mean: make([]float64, len(s.moments)), SE: make([]float64, len(s.moments))}
	for i, m := range s.moments {
		column.Mean[i], column.SE[i] = m.mean, m.computeStandardError(s.runCount)
	}
	return column
}
