package panel

// A row is the levels v = 0, ..., top of one s in one panel; top stands for all larger v too.
// The assembly kernels depend on the layout of row, levelTable, level, basis and sums.
type row struct {
	inverse         matrix // of the pivot of the block-tridiagonal factorisation
	outward, inward block  // the probabilities that a firing raises and lowers |s|
	// The unknowns of a solve: the rate of firing, and that at which fired neurons arrive at v = 0.
	firing, inflow block
	// returnProbability estimates the probability of reaching s >= 0 within the run.
	returnProbability block

	*levelTable
	offset       int     // of level 0 in the vectors of the strip
	s, positiveS float64 // s and max(s, 0)
	carry, exit  float64 // the flux into the first m of the panel, and past its last m
	_            [2]float64
}

// A levelTable is the factorisation in v that all rows of one threshold share.
type levelTable struct {
	levels []level
	gain   float64 // the firing that a unit of inflow causes
}

type level struct {
	scale    float64 // the reciprocal of the pivot
	hazard   float64 // the firing rate
	response float64 // the mass at this level for a unit of mass at v = 0
	v        float64
}

// sums are the totals of a solution over rows. The lanes of each are yet to be added.
type sums struct{ firing, top, v, s, positiveS [4]float64 }

// levelRates are the coefficients of eliminateLevels.
type levelRates struct{ input, leak, inputChange float64 }

func (r *row) getLevel(x []float64, v int) *block { return (*block)(x[r.offset+v*nodeCount:]) }

func addScaled(sum *block, scale float64, x *block) {
	for i := range sum {
		sum[i] += scale * x[i]
	}
}

func multiplyElements(x, y *block) (product block) {
	for i := range product {
		product[i] = x[i] * y[i]
	}
	return product
}

func sumElements(x *block) float64 {
	return (x[0] + x[1]) + (x[2] + x[3]) + ((x[4] + x[5]) + (x[6] + x[7]))
}

func dot(x, y *block) float64 {
	return (x[0]*y[0] + x[1]*y[1]) + (x[2]*y[2] + x[3]*y[3]) + ((x[4]*y[4] + x[5]*y[5]) + (x[6]*y[6] + x[7]*y[7]))
}

func multiply(m *matrix, x *block) block {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64
	for j := range m {
		c, w := &m[j], x[j]
		s0, s1, s2, s3, s4, s5, s6, s7 = s0+w*c[0], s1+w*c[1], s2+w*c[2], s3+w*c[3], s4+w*c[4], s5+w*c[5], s6+w*c[6], s7+w*c[7]
	}
	return block{s0, s1, s2, s3, s4, s5, s6, s7}
}

// invertGo sets inverse to (I − gain·feedback)⁻¹, by Gauss-Jordan elimination without pivoting.
func invertGo(inverse, feedback *matrix, gain float64) {
	for j := range inverse {
		inverse[j] = block{}
		inverse[j][j] = 1
		addScaled(&inverse[j], -gain, &feedback[j])
	}
	for j := range inverse {
		column, reciprocal := inverse[j], 1/inverse[j][j]
		column[j], inverse[j] = 1, block{}
		addScaled(&inverse[j], reciprocal, &column)
		for other := range inverse {
			if factor := inverse[other][j]; other != j {
				inverse[other][j] = 0
				addScaled(&inverse[other], -factor, &inverse[j])
			}
		}
	}
}

// computeFeedbackGo sets feedback to the map from the firing of the row inner to the inflow that returns to it through r.
func computeFeedbackGo(feedback *matrix, r, inner *row, b *basis) {
	for j := range feedback {
		returning := multiplyElements(&r.inward, &r.inverse[j])
		returning, feedback[j] = multiply(&b.shift, &returning), block{}
		addScaled(&feedback[j], r.gain*inner.outward[j], &returning)
	}
}

// eliminateLevelsGo adds inputChange·By to the source x, and solves the levels v > 0 of each row for an empty level 0.
// It leaves the total source of level 0 in that level, and in firing what the row fires without inflow.
func eliminateLevelsGo(rows []row, x, y []float64, rates *levelRates) {
	for n := range rows {
		r := &rows[n]
		top := len(r.levels) - 1
		x, y := x[r.offset:][:nodeCount*(top+1)], y[r.offset:][:nodeCount*(top+1)]
		for i := range nodeCount {
			rising := rates.inputChange * y[i] // into the next level
			source, total, firing := x[i]-rising, 0.0, 0.0
			for v := 1; v <= top; v++ {
				flux, l := 0.0, &r.levels[v]
				if v < top {
					flux = rates.inputChange * y[v*nodeCount+i]
				}
				value := l.scale * (x[v*nodeCount+i] - flux + rising)
				x[v*nodeCount+i], rising = value, flux+rates.input*value
				total, firing = total+value, firing+l.hazard*value
			}
			x[i] = source + rates.leak*total
			r.firing[i] = firing + r.gain*x[i]
		}
	}
}

// eliminateInwardGo eliminates count rows, from rows[first] in steps of stride towards s = 0.
// returned is the inflow from the previous row and, at the end, that into the next.
func eliminateInwardGo(rows []row, first, count, stride int, b *basis, returned *block) {
	for n := range count {
		r := &rows[first+n*stride]
		r.inflow = block{}
		addScaled(&r.inflow, r.carry, &b.entry)
		addScaled(returned, 1, &r.inflow)
		addScaled(&r.firing, r.gain, returned)
		r.firing = multiply(&r.inverse, &r.firing)
		returning := multiplyElements(&r.inward, &r.firing)
		*returned = multiply(&b.shift, &returning)
	}
}

// substituteOutwardGo completes the firing and inflow of the count rows that follow rows[first] in steps of stride.
func substituteOutwardGo(rows []row, first, count, stride int, b *basis) {
	for n := range count {
		inner, r := &rows[first+n*stride], &rows[first+(n+1)*stride]
		inflow := multiplyElements(&inner.outward, &inner.firing)
		response := multiply(&r.inverse, &inflow)
		addScaled(&r.firing, r.gain, &response)
		addScaled(&r.inflow, 1, &inflow)
		returning := multiplyElements(&r.inward, &r.firing)
		returned := multiply(&b.shift, &returning)
		addScaled(&inner.inflow, 1, &returned)
		inner.exit = dot(&b.exit, &returning)
	}
}

// substituteLevelsGo completes the solution x from the inflows, writes its totals, and then subtracts weight·y from it.
func substituteLevelsGo(rows []row, x, y []float64, weight float64, totals *sums) {
	var firing, top, moment, s, positiveS float64
	for n := range rows {
		r := &rows[n]
		var zeroLevel block
		addScaled(r.getLevel(x, 0), 1, &r.inflow)
		addScaled(&zeroLevel, r.levels[0].scale, r.getLevel(x, 0))
		*r.getLevel(x, 0) = block{}
		mass, levelMass := 0.0, 0.0
		for v := range r.levels {
			value := r.getLevel(x, v)
			addScaled(value, r.levels[v].response, &zeroLevel)
			levelMass = sumElements(value)
			mass, moment = mass+levelMass, moment+r.levels[v].v*levelMass
			addScaled(value, -weight, r.getLevel(y, v))
		}
		firing, top, s, positiveS = firing+sumElements(&r.firing), top+levelMass, s+r.s*mass, positiveS+r.positiveS*mass
	}
	*totals = sums{[4]float64{firing}, [4]float64{top}, [4]float64{moment}, [4]float64{s}, [4]float64{positiveS}}
}

// The kernels in use. An init function replaces them where the CPU has a vector version.
var (
	invert            = invertGo
	computeFeedback   = computeFeedbackGo
	eliminateLevels   = eliminateLevelsGo
	eliminateInward   = eliminateInwardGo
	substituteOutward = substituteOutwardGo
	substituteLevels  = substituteLevelsGo
)
