package panel

// getLevelTable returns the table of the rows with the given s.
func (c *class) getLevelTable(s int) *levelTable {
	threshold := c.Threshold(s)
	if c.levelTables[threshold] == nil {
		levels := make([]level, max(threshold+1, len(c.Phi))+1)
		for v := range levels {
			if levels[v].v = float64(v); v > threshold {
				levels[v].hazard = c.Phi[min(v, len(c.Phi))-1]
			}
		}
		c.levelTables[threshold] = &levelTable{levels: levels}
	}
	return c.levelTables[threshold]
}

// factorize factorizes σ − A in v, for the input rate a and the leak γ.
// The pivot of level 0 is σ + a − γ Σ_(v>0) response, which the balance of mass gives without cancellation.
func (t *levelTable) factorize(sigma, input, leak float64) {
	t.levels[0].response = 1
	mass, firing := 1.0, 0.0
	for v := 1; v < len(t.levels); v++ {
		l := &t.levels[v]
		pivot := sigma + leak + l.hazard
		if v < len(t.levels)-1 {
			pivot += input
		}
		l.scale = 1 / pivot
		l.response = t.levels[v-1].response * input * l.scale
		mass, firing = mass+l.response, firing+l.hazard*l.response
	}
	t.levels[0].scale = 1 / (sigma*mass + firing)
	t.gain = firing * t.levels[0].scale
}

// A side is the rows of one sign of s in a window. They follow the row s = 0 in steps of stride.
type side struct{ count, stride int }

func (w *window) getSides() [2]side { return [2]side{{-w.lowest, -1}, {w.highest, 1}} }

// factorize factorizes the equations for the firing F, from both ends towards s = 0:
//
//	F_s = f_s + gain_s · inflow_s,   inflow_s = outward F_inner + shift · inward F_outer + carry_s · entry.
func (w *window) factorize() {
	zero := -w.lowest
	for n, side := range w.getSides() {
		feedback := &w.feedback[n]
		*feedback = matrix{}
		for index := zero + side.count*side.stride; index != zero; index -= side.stride {
			r := &w.rows[index]
			invert(&r.inverse, feedback, r.gain)
			computeFeedback(feedback, r, &w.rows[index-side.stride], w.operator)
		}
	}
	for j := range nodeCount {
		addScaled(&w.feedback[0][j], 1, &w.feedback[1][j])
	}
	invert(&w.rows[zero].inverse, &w.feedback[0], w.rows[zero].gain)
}

// solve computes the firing, inflow and exit of each row from its carry and the result of eliminateLevels.
func (w *window) solve() {
	zero := -w.lowest
	w.returned = [2]block{}
	for n, side := range w.getSides() {
		eliminateInward(w.rows, zero+side.count*side.stride, side.count, -side.stride, w.operator, &w.returned[n])
	}
	addScaled(&w.returned[0], 1, &w.returned[1])
	eliminateInward(w.rows, zero, 1, 1, w.operator, &w.returned[0])
	exit := 0.0
	for _, side := range w.getSides() {
		substituteOutward(w.rows, zero, side.count, side.stride, w.operator)
		exit += w.rows[zero].exit
	}
	w.rows[zero].exit = exit
}

// getTailBasis returns the basis of a row of the tail's moments.
func (p *population) getTailBasis(index int) *basis {
	if index == len(p.tailPanels)-1 {
		return p.tailPanels[index].closed
	}
	return p.tailPanels[index].basis
}

// factorizeTail factorizes the rows of the tail's moments, whose inflow is shift · outward F + the inflow from outside.
func (p *population) factorizeTail() {
	var feedback matrix
	for index := range p.moments.rows {
		r := &p.moments.rows[index]
		for j := range feedback {
			feedback[j] = block{}
			addScaled(&feedback[j], r.outward[j], &p.getTailBasis(index).shift[j])
		}
		invert(&r.inverse, &feedback, r.gain)
	}
}

// solve computes the firing and inflow of all rows, in order of m.
func (p *population) solve() {
	moments, tailInflow := p.moments.rows, 0.0
	for index := range moments {
		moments[index].inflow = block{}
	}
	p.lostFlux = 0
	for n, w := range p.windows {
		if n > 0 {
			previous := p.windows[n-1]
			rows := w.rows[previous.lowest-w.lowest:]
			for index := range previous.rows {
				rows[index].carry = previous.rows[index].exit
			}
		}
		w.solve()
		low, high := &w.rows[0], &w.rows[len(w.rows)-1]
		p.lostFlux += dot(&high.outward, &high.firing)
		for i, flux := range multiplyElements(&low.outward, &low.firing) {
			tailInflow += flux
			addScaled(&moments[w.tailRows[i]].inflow, (low.s-1)*flux, &w.tailMasses[i])
		}
	}
	tail := &p.tail.rows[0]
	tail.firing[0] = (tail.firing[0] + tail.gain*tailInflow) / (1 - tail.gain)
	tail.inflow[0] = tailInflow + tail.firing[0]
	carry := 0.0
	for index := range moments {
		r, b := &moments[index], p.getTailBasis(index)
		addScaled(&r.inflow, carry, &b.entry)
		addScaled(&r.firing, r.gain, &r.inflow)
		firing := multiply(&r.inverse, &r.firing)
		outflow := multiplyElements(&r.outward, &firing)
		returned := multiply(&b.shift, &outflow)
		addScaled(&r.inflow, 1, &returned)
		carry = dot(&b.exit, &outflow)
	}
}
