package panel

import (
	"math"
	"slices"
	"unsafe"

	"github.com/elephant-rmf/rmf/statespace"
)

// The vectors of a strip. The increment of stage j is the vector firstStage + j plus a multiple of inputResponse.
const (
	state         = 0
	inputResponse = 1 // R B y
	firstStage    = 2
	trial         = firstStage + stageCount // the argument of the current stage, and at last the end of the step
	vectorCount   = trial + 1
)

// initialMargin is the number of rows by which a new window exceeds the initial s, and initialSpan the range of m
// that the panels cover beyond the initial m.
const initialMargin, initialSpan = 8, 48

// A strip is consecutive rows and their part of each vector.
type strip struct {
	rows    []row
	vectors [vectorCount][]float64
}

// setRows replaces the rows. The old state moves to the rows from firstKept on.
func (s *strip) setRows(rows []row, firstKept int) {
	size := 0
	for n := range rows {
		rows[n].offset, size = size, size+nodeCount*len(rows[n].levels)
	}
	old := s.vectors[state]
	s.rows = rows
	stride := size | nodeCount // an odd number of cache lines, so that the vectors use different cache sets
	storage := make([]float64, vectorCount*stride)
	for n := range s.vectors {
		s.vectors[n] = storage[n*stride:][:size]
	}
	copy(s.vectors[state][rows[firstKept].offset:], old)
}

func (s *strip) countBytes() int64 {
	return int64(len(s.rows))*int64(unsafe.Sizeof(row{})) + 8*vectorCount*int64(len(s.vectors[state]))
}

// A window is the rows s = lowest, ..., highest of one panel of m.
type window struct {
	strip
	panel
	lowest, highest int
	operator        *basis // the panel's basis, or its closed variant in the last window
	// A unit of flux that leaves node i below the lowest s adds tailMasses[i] to row tailRows[i] of the tail's moments.
	tailRows   [nodeCount]int
	tailMasses matrix
	feedback   [2]matrix // workspace of factorize
	returned   [2]block  // workspace of solve
}

// A population is the neurons of a class whose k − |s| has one parity, which no transition changes.
//
// Each window contains the previous one's range of s. Neurons that leave a window at its lowest s are unlikely to
// return to s = 0. They join the tail, which keeps the threshold 0 and needs only the mass and, by panel of k, E[S].
type population struct {
	*class
	windows       []*window
	tail, moments strip
	tailPanels    []panel
	lastInitialM  float64
	maxInitialK   float64
	lostFlux      float64 // above the highest s, in the last solve

	marginal   []float64    // workspace of measureError
	spills     [][2]float64 // by window, if some window must grow
	needsPanel bool
}

func computeM(x statespace.State) float64 { return float64(x.K-max(x.S, -x.S)) / 2 }

func (c *class) newPopulation(atoms []statespace.Atom) *population {
	p := &population{class: c}
	slices.SortStableFunc(atoms, func(a, b statespace.Atom) int { return int(2 * (computeM(a.State) - computeM(b.State))) })
	first := computeM(atoms[0].State)
	p.lastInitialM = first
	p.tailPanels = []panel{c.bases.makePanel(2*first+1, c.tailGrowth*2*first)}
	p.tail.setRows([]row{{levelTable: c.getLevelTable(0)}}, 0)
	var windowAtoms, tailAtoms []statespace.Atom
	for _, a := range atoms {
		if p.maxInitialK = max(p.maxInitialK, float64(a.K)); a.S < 0 && c.estimateReturnProbability(float64(a.S), float64(a.K)) == 0 {
			tailAtoms = append(tailAtoms, a)
		} else {
			windowAtoms = append(windowAtoms, a)
		}
	}
	lowest, highest := -initialMargin, initialMargin
	for len(windowAtoms) > 0 || first < p.lastInitialM+initialSpan {
		width := p.selectWidth(first)
		if len(windowAtoms) > 0 { // only a narrow panel interpolates an atom accurately
			width = min(width, max(c.atomGrowth*first, computeM(windowAtoms[0].State)-first))
		}
		w := &window{panel: c.bases.makePanel(first, width)}
		count := 0
		for ; count < len(windowAtoms) && computeM(windowAtoms[count].State) < w.end(); count++ {
			a := windowAtoms[count]
			lowest, highest, p.lastInitialM = min(lowest, a.S-initialMargin), max(highest, a.S+initialMargin), computeM(a.State)
		}
		p.resizeWindow(w, lowest, highest)
		for _, a := range windowAtoms[:count] {
			masses := w.evaluateLagrange(computeM(a.State) - first)
			c.addAtom(&w.strip, a.S-lowest, a.V, a.P, &masses)
		}
		p.windows, windowAtoms, first = append(p.windows, w), windowAtoms[count:], w.end()
	}
	p.connectWindows()
	for _, a := range tailAtoms {
		index, masses := p.interpolateInTail(float64(a.K))
		c.addAtom(&p.tail, 0, a.V, a.P, &block{1})
		c.addAtom(&p.moments, index, a.V, a.P*float64(a.S), &masses)
	}
	return p
}

func (c *class) addAtom(s *strip, rowIndex, v int, weight float64, masses *block) {
	r := &s.rows[rowIndex]
	addScaled(r.getLevel(s.vectors[state], min(v, len(r.levels)-1)), weight, masses)
}

// selectWidth returns the width of the panel of m that begins at first.
func (p *population) selectWidth(first float64) float64 {
	return max(p.atomGrowth*first, p.panelGrowth*(first-p.lastInitialM))
}

// resizeWindow extends a window to a range of s.
func (p *population) resizeWindow(w *window, lowest, highest int) {
	rows, firstKept := make([]row, highest-lowest+1), 0
	if w.rows != nil {
		firstKept = w.lowest - lowest
		copy(rows[firstKept:], w.rows)
	}
	for n := range rows {
		r, s := &rows[n], float64(lowest+n)
		if r.levelTable != nil {
			continue
		}
		r.levelTable, r.s, r.positiveS = p.getLevelTable(lowest+n), s, max(s, 0)
		for i, node := range w.nodes {
			r.outward[i], r.returnProbability[i] = 0.5, 1
			if k := math.Abs(s) + 2*(w.first+node); s != 0 {
				r.outward[i] += (p.P - 0.5) * math.Abs(s) / k
				if r.inward[i] = 1 - r.outward[i]; s < 0 {
					r.returnProbability[i] = p.estimateReturnProbability(s, k)
				}
			}
		}
	}
	w.setRows(rows, firstKept)
	w.lowest, w.highest, w.tailMasses = lowest, highest, matrix{}
}

// estimateReturnProbability estimates the probability that a walk at s < 0 after k steps reaches 0 within the
// remaining firings, by Hoeffding's inequality for its martingale.
func (c *class) estimateReturnProbability(s, k float64) float64 {
	exponent, span := 3-4*c.P, math.Log1p(c.FiringBound/k)
	if exponent != 0 {
		span = math.Expm1(exponent*span) / exponent
	}
	if logarithm := -s * s / (2 * k * span); logarithm > -60 {
		return math.Exp(logarithm)
	}
	return 0
}

// connectWindows closes the last window, and extends the tail's panels beyond every k that can feed them.
func (p *population) connectWindows() {
	last := p.windows[len(p.windows)-1]
	maxK := 2*max(2*last.end()-float64(last.lowest), p.maxInitialK) + 8*p.FiringBound
	for end := p.tailPanels[len(p.tailPanels)-1].end(); end < maxK; end = p.tailPanels[len(p.tailPanels)-1].end() {
		p.tailPanels = append(p.tailPanels, p.bases.makePanel(end, p.tailGrowth*end))
	}
	if rows := p.moments.rows; len(rows) < len(p.tailPanels) {
		for _, panel := range p.tailPanels[len(rows):] {
			r := row{levelTable: p.getLevelTable(0), s: 1}
			for i, node := range panel.nodes {
				r.outward[i] = 1 + (2*p.P-1)/(panel.first+node) // the factor by which a firing multiplies E[S]
			}
			rows = append(rows, r)
		}
		p.moments.setRows(rows, 0)
	}
	for _, w := range p.windows {
		if w.operator = w.basis; w.tailMasses != (matrix{}) {
			continue
		}
		for i, node := range w.nodes {
			w.tailRows[i], w.tailMasses[i] = p.interpolateInTail(float64(1-w.lowest) + 2*(w.first+node))
		}
	}
	last.operator = last.closed
}

// interpolateInTail returns the panel of the tail that contains k, and the masses of a unit atom at k.
func (p *population) interpolateInTail(k float64) (index int, masses block) {
	index = slices.IndexFunc(p.tailPanels, func(panel panel) bool { return k < panel.end()-0.5 })
	return index, p.tailPanels[index].evaluateLagrange(k - p.tailPanels[index].first)
}
