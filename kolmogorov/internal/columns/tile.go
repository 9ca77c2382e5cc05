package columns

import (
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/kernel"
)

const width = kernel.Width

type vector = kernel.Vector

// The forms of the steps between columns.
const (
	byFiring = iota
	byMemory
	formCount
)

// The quantities that steps change at a rate: the mass outside the index, and the means of s, s⁺ and k.
const (
	lostMass = iota
	meanS
	meanPositiveS
	meanK
	effectCount
)

// A tile is the columns (s, k), (s, k + 2), ... with (k − s)/2 from a multiple of 4 on. They share a threshold, and the
// steps that keep k − s keep the lane. With [Generator.ProjectsMemory] it is (±k, k), (±(k + 1), k + 1), ..., and s is the sign.
type tile struct {
	memory
	lumpingLevel int // of its highest lane
	edges        [formCount][]edge
	effects      [formCount][effectCount]vector // per firing, and per unit of mass and time; none is lost yet
	memoryRate   vector
}

// An edge holds the steps from a tile to another that add shift to the lane.
type edge struct {
	target  memory
	shift   int
	weights vector // by the lane of the target
}

// locate returns the tile and the lane of a column.
func (g *Generator) locate(m memory) (key memory, lane int) {
	if g.ProjectsMemory {
		return memory{m.s / m.k, m.k - m.k%width}, m.k % width
	}
	lane = (m.k - m.s) / 2 % width
	return memory{m.s, m.k - 2*lane}, lane
}

// findColumn inverts locate. The column may be no state, with k = 0 or k < |s|.
func (g *Generator) findColumn(key memory, lane int) memory {
	if g.ProjectsMemory {
		return memory{key.s * (key.k + lane), key.k + lane}
	}
	return memory{key.s, key.k + 2*lane}
}

func (g *Generator) newTile(key memory) *tile {
	t := &tile{memory: key}
	for lane := range width {
		from := g.findColumn(key, lane)
		if from.k < max(1, -from.s) {
			continue
		}
		if g.LumpingLevel != nil {
			t.lumpingLevel = max(t.lumpingLevel, g.LumpingLevel(from.s, from.k))
		}
		for form, steps := range [formCount][]Step{byFiring: g.FiringSteps, byMemory: g.MemorySteps} {
			for _, step := range steps {
				if weight := step.Weight(from.s, from.k); weight > 0 {
					g.project(memory{from.s + step.DeltaS, from.k + step.DeltaK}, weight, func(to memory, weight float64) {
						g.addStep(t, form, lane, to, weight)
					})
				}
			}
		}
	}
	return t
}

// addStep adds to a tile a step from one of its lanes.
func (g *Generator) addStep(t *tile, form, lane int, to memory, weight float64) {
	from := g.findColumn(t.memory, lane)
	for effect, change := range [effectCount]int{meanS: to.s - from.s, meanPositiveS: max(to.s, 0) - max(from.s, 0), meanK: to.k - from.k} {
		t.effects[form][effect][lane] += weight * float64(change)
	}
	if form == byMemory {
		t.memoryRate[lane] += weight
	}
	target, targetLane := g.locate(to)
	i := slices.IndexFunc(t.edges[form], func(e edge) bool { return e.target == target && e.shift == targetLane-lane })
	if i < 0 {
		i, t.edges[form] = len(t.edges[form]), append(t.edges[form], edge{target: target, shift: targetLane - lane})
	}
	t.edges[form][i].weights[targetLane] += weight
}

// mapLanes returns the lanes of the target that an edge reaches from a set of lanes. Both are bit masks.
func (e *edge) mapLanes(lanes uint) (reached uint) {
	for lane, weight := range &e.weights {
		if weight > 0 {
			reached |= lanes >> (lane - e.shift) & 1 << lane
		}
	}
	return reached
}

// findTop returns the highest level that a tile can need.
func (g *Generator) findTop(t *tile, options Options) int {
	if g.LumpingLevel == nil || options.DisableLumping {
		return math.MaxInt - 1
	}
	return t.lumpingLevel
}

func getVector(x []float64, offset int) *vector { return (*vector)(x[offset : offset+width]) }

func sumLanes(x *vector) float64 { return (x[0] + x[1]) + (x[2] + x[3]) }
