package columns

// The inner loops. These versions define the results; assembly may replace them.
var (
	sumFiring  = sumFiringGo
	applyTiles = applyTilesGo
)

// A kernelTile describes a tile of an index to the kernels. Level v is the vector at offset + 4v.
type kernelTile struct {
	offset      int
	firingRates []float64 // by level
	links       [formCount][]link
	lumped      float64 // 1 if the top level stands for all larger v, else 0
	memoryRate  vector
	effects     [formCount][effectCount]vector
}

// A link is an edge as its target sees it. Its offset, in the firing rates or the state, includes the shift of the lanes.
// A lane that it thereby reads from another vector has the weight 0.
type link struct {
	offset, depth int
	weights       vector
}

// A level holds the rates of the moves at one v.
type level struct{ fromBelow, fromAbove, up, reset, total, drift, v float64 }

// laneSums are the [Sums] by lane.
type laneSums struct {
	firing, firingChange, potential, excess vector
	effects                                 [effectCount]vector
}

// sumFiringGo writes the firing rates of the columns of the tiles to firings.
func sumFiringGo(firings, x []float64, tiles []kernelTile) {
	for i := range tiles {
		var s0, s1, s2, s3 float64
		for v, rate := range tiles[i].firingRates {
			p := getVector(x, tiles[i].offset+width*v)
			s0, s1, s2, s3 = s0+rate*p[0], s1+rate*p[1], s2+rate*p[2], s3+rate*p[3]
		}
		*getVector(firings, width*i) = vector{s0, s1, s2, s3}
	}
}

// applyTilesGo replaces the zeros of the tiles in dst by stateWeight·x + scale·x′, and sets the sums.
// The firing rates of the first tile are at the offset firstFiring.
func applyTilesGo(dst, x, firings []float64, firstFiring int, tiles []kernelTile, levels []level, stateWeight, scale float64, sums *laneSums) {
	*sums = laneSums{}
	for i := range tiles {
		t := &tiles[i]
		addMemoryInflow(dst, x, t, levels, sums)
		for lane := range width {
			var mass, resets, above, firingChange, potential float64
			index := t.offset + width*(len(t.firingRates)-1) + lane
			for v, p := len(t.firingRates)-1, x[index]; v >= 0; v, index = v-1, index-width {
				l, rate, below := &levels[v], t.firingRates[v], x[index-width]
				derivative := dst[index] + l.fromBelow*below + l.fromAbove*above - (l.total+rate+t.memoryRate[lane])*p
				dst[index] = stateWeight*p + scale*derivative
				mass, resets, firingChange, potential = mass+p, resets+l.reset*p, firingChange+rate*derivative, potential+(l.drift-l.v*rate)*p
				above, p = p, below
			}
			for n := range t.links[byFiring] {
				resets += t.links[byFiring][n].weights[lane] * firings[t.links[byFiring][n].offset+lane]
			}
			dst[t.offset+lane] += scale * resets
			firing := firings[firstFiring+width*i+lane]
			sums.firing[lane] += firing
			sums.firingChange[lane] += firingChange + t.firingRates[0]*resets
			sums.potential[lane] += potential
			for effect := range effectCount {
				sums.effects[effect][lane] += firing*t.effects[byFiring][effect][lane] + mass*t.effects[byMemory][effect][lane]
			}
		}
	}
}

// addMemoryInflow adds to dst what a tile receives by memory steps, and resolves the flux above its top level.
func addMemoryInflow(dst, x []float64, t *kernelTile, levels []level, sums *laneSums) {
	top, target := len(t.firingRates)-1, t.slice(dst)
	var overflow vector
	addScaled(&overflow, &vector{levels[top].up, levels[top].up, levels[top].up, levels[top].up}, getVector(x, t.offset+width*top))
	excess := overflow
	for n := range t.links[byMemory] {
		l := &t.links[byMemory][n]
		source, weights, tail := x[l.offset:][:width*l.depth], l.weights, vector{}
		for i := 0; i+width <= min(len(source), len(target)); i += width {
			addScaled(getVector(target, i), &weights, getVector(source, i))
		}
		for v := l.depth - 1; v > top; v-- {
			addScaled(&tail, &weights, getVector(source, width*v))
			addScaled(&excess, &ones, &tail)
		}
		addScaled(&overflow, &ones, &tail)
	}
	if t.lumped == 0 {
		addScaled(&sums.effects[lostMass], &ones, &overflow)
		return
	}
	addScaled(getVector(target, width*top), &ones, &overflow)
	addScaled(&sums.excess, &ones, &excess)
}

var ones = vector{1, 1, 1, 1}

func addScaled(dst, scale, x *vector) {
	dst[0], dst[1], dst[2], dst[3] = dst[0]+scale[0]*x[0], dst[1]+scale[1]*x[1], dst[2]+scale[2]*x[2], dst[3]+scale[3]*x[3]
}
