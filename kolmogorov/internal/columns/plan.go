package columns

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/statespace"
)

const (
	// maxMargin bounds the steps and the inputs that a margin covers. It is far more than one time step can cross.
	maxMargin = 64
	// minMass is the mass below which a state is always dropped, before its arithmetic becomes denormal.
	minMass = 1e-290
)

// Options say what an index may drop, and what margin it must add ahead of the remaining mass.
type Options struct {
	MaxDroppedMass float64 // in total
	Lookahead      float64 // the time that the margin should last
	Input          float64 // the expected input rate during that time
	ExtraSteps     int     // to add to the margin
	DisableLumping bool    // keep every v, as a joint law needs

	ChannelCount, ChunkSize int
	// CheckSize returns an error if a state array of that length is too large.
	CheckSize func(length int) error
}

// A Plan is a new index and the law to be written to it.
type Plan struct {
	Index           *Index
	sources         []source // by tile
	dropped, excess float64
}

// A source is a tile of the old law, and what it needs next.
type source struct {
	*tile
	masses []float64 // by level, then lane
	depth  int
	lanes  uint // a mask of the columns that are significant or within the margin
}

// A planner holds the sources of a plan.
type planner struct {
	*Generator
	Options
	sources   []source
	positions map[memory]int
}

// findSource returns the position of a tile, which it adds if necessary.
func (p *planner) findSource(key memory) int {
	position, ok := p.positions[key]
	if !ok {
		position, p.positions[key], p.sources = len(p.sources), len(p.sources), append(p.sources, source{tile: p.newTile(key)})
	}
	return position
}

// PlanFromAtoms plans an index for a law.
func (g *Generator) PlanFromAtoms(atoms []statespace.Atom, options Options) (*Plan, error) {
	p, length, excess := planner{Generator: g, Options: options, positions: map[memory]int{}}, 0, 0.0
	for _, a := range atoms {
		var err error
		g.project(memory{a.S, a.K}, a.P, func(m memory, mass float64) {
			key, lane := g.locate(m)
			position := p.findSource(key)
			s := &p.sources[position]
			v := min(a.V, g.findTop(s.tile, options))
			if growth := width*(v+1) - len(s.masses); growth > 0 {
				length += growth
				if err = options.CheckSize(length); err != nil {
					return
				}
				s.masses = append(s.masses, make([]float64, growth)...)
			}
			s.masses[width*v+lane] += mass
			excess += float64(a.V-v) * mass
		})
		if err != nil {
			return nil, err
		}
	}
	plan, err := p.plan()
	if err == nil {
		plan.excess += excess
	}
	return plan, err
}

// PlanReindex plans the index that should follow for the state array x, which must stay valid until [Plan.Write].
func (ix *Index) PlanReindex(x []float64, options Options) (*Plan, error) {
	capacity := len(ix.tiles) + len(ix.tiles)/2
	p := planner{ix.generator, options, make([]source, len(ix.tiles), capacity), make(map[memory]int, capacity)}
	for i, t := range ix.tiles {
		p.sources[i], p.positions[t.memory] = source{tile: t, masses: ix.kernelTiles[i].slice(x)}, i
	}
	return p.plan()
}

func (p *planner) plan() (*Plan, error) {
	frontier, maxRate, err := p.selectDepths()
	if err != nil {
		return nil, err
	}
	p.addMargin(frontier, 1+p.ExtraSteps+int(min(p.Lookahead*maxRate, maxMargin)))
	plan, length := &Plan{sources: p.sources[:0]}, 0
	for _, s := range p.sources {
		if s.depth == 0 {
			plan.dropped += floats.Sum(s.masses)
			continue
		}
		s.depth = min(s.depth, p.findTop(s.tile, p.Options)+1)
		plan.sources, length = append(plan.sources, s), length+width*s.depth
	}
	if err := p.CheckSize(length); err != nil {
		return nil, err
	}
	// Neighbours in this order have similar depths, so the branches of the kernel are predictable.
	slices.SortFunc(plan.sources, func(a, b source) int { return cmp.Or(a.s-b.s, a.k-b.k) })
	plan.Index, err = p.buildIndex(plan.sources, p.Options)
	return plan, err
}

// A front is the columns of a source that a margin has just reached, and their depth.
type front struct {
	position, depth int
	lanes           uint
}

// selectDepths sets the depth of each significant tile, and returns its significant columns and the largest mean rate at
// which a tile passes mass to others. The margin of levels ends where an estimate of their mass is negligible,
// since a high level may have a large rate.
func (p *planner) selectDepths() (significant []front, maxRate float64, err error) {
	droppable := max(p.MaxDroppedMass/float64(len(p.sources)), minMass)
	margin := 3 + p.ExtraSteps + int(min(2*p.Input*p.Lookahead, maxMargin))
	negligible := droppable * math.Pow(0.01, float64(1+p.ExtraSteps))
	for i := range p.sources {
		s := &p.sources[i]
		top, tail := len(s.masses)/width, 0.0
		for ; top > 0 && tail <= droppable; top-- {
			for _, mass := range getVector(s.masses, width*(top-1)) {
				tail += math.Abs(mass)
			}
		}
		if tail <= droppable {
			continue
		}
		s.depth = top + 2
		limit := min(top+1+margin, p.findTop(s.tile, p.Options)+1)
		firingRates, err := p.tabulateFiringRates(s.s, max(len(s.masses)/width, min(s.depth, limit)))
		if err != nil {
			return nil, 0, err
		}
		for threshold := p.Threshold(s.s); s.depth < limit && tail > negligible; s.depth++ {
			tail *= p.Input / (p.Input + max(p.FiringRate(s.depth-1, threshold), minMass))
		}
		var masses vector
		firing := 0.0
		for n, mass := range s.masses {
			masses[n%width], firing = masses[n%width]+math.Abs(mass), firing+firingRates[n/width]*math.Abs(mass)
		}
		for lane, mass := range masses {
			if mass > droppable/(2*width) {
				s.lanes, maxRate = s.lanes|1<<lane, max(maxRate, firing/sumLanes(&masses)+s.memoryRate[lane])
			}
		}
		significant = append(significant, front{i, s.depth, s.lanes})
	}
	return significant, maxRate, nil
}

// addMargin adds the columns that stepCount steps lead to from the frontier, and the levels that those steps need.
func (p *planner) addMargin(frontier []front, stepCount int) {
	var next []front
	firingDepth := 2 + p.ExtraSteps + int(min(p.Input*p.Lookahead, maxMargin))
	for range stepCount {
		for _, f := range frontier {
			for form, depth := range [formCount]int{byFiring: min(firingDepth, f.depth+p.ExtraSteps), byMemory: f.depth} {
				edges := p.sources[f.position].edges[form]
				for n := range edges {
					if lanes := edges[n].mapLanes(f.lanes); lanes != 0 {
						position := p.findSource(edges[n].target)
						target := &p.sources[position]
						if target.depth = max(target.depth, depth); lanes&^target.lanes != 0 {
							next, target.lanes = append(next, front{position, 0, lanes &^ target.lanes}), target.lanes|lanes
						}
					}
				}
			}
		}
		for n := range next {
			next[n].depth = p.sources[next[n].position].depth
		}
		frontier, next = next, frontier[:0]
	}
}

// Write writes the law to the state array of the new index. It returns the mass that the index lacks,
// and the potential that it lumps.
func (p *Plan) Write(dst []float64) (dropped, excess float64) {
	clear(dst)
	dropped, excess = p.dropped, p.excess
	for i, s := range p.sources {
		t := &p.Index.kernelTiles[i]
		masses := t.slice(dst)
		rest := s.masses[copy(masses, s.masses):]
		if t.lumped == 0 {
			dropped += floats.Sum(rest)
			continue
		}
		for n, mass := range rest {
			masses[len(masses)-width+n%width] += mass
			excess += float64(1+n/width) * mass
		}
	}
	return dropped, excess
}
