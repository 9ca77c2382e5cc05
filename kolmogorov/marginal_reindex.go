package kolmogorov

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/integrate"
	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/statespace"
)

// minMarginalDepth is the depth below which a block does not truncate.
const minMarginalDepth = 4

// programFloatsPerLevel bounds the size of a program, with the copy that building it needs.
const programFloatsPerLevel = 1024

// reindex gives each block the levels that its mass will reach, and drops those that it has left.
func (s *marginalSpace) reindex(change lawChange) error {
	y, sources := s.stepper.State(), make([][][]float64, len(s.blocks)) // by block and column
	if s.size == 0 {
		s.projectInitialLaws(sources, y)
	}
	size, workspace, hasProgram := s.outputCount(), 0, map[int]bool{} // by depth
	for i, b := range s.blocks {
		if sources[i] == nil {
			sources[i] = slices.Collect(slices.Chunk(y[b.base:][:b.countFloats()], b.depth*kernel.RowWidth))
		}
		if change != nil {
			b.applyChange(change, sources[i])
		}
		depths, err := s.selectDepths(b, sources[i][0])
		if err != nil {
			return err
		}
		if depths != b.laneDepths {
			s.resizeLanes(b, depths, sources[i], y)
		}
		b.base, size = size, size+b.countFloats()
		workspace += (integrate.TaylorOrder + rowsPerLevel) * b.observableRow(observableCount) * kernel.RowWidth
		if !hasProgram[b.depth] {
			hasProgram[b.depth], workspace = true, workspace+programFloatsPerLevel*b.depth
		}
	}
	// Of its vectors the stepper touches only three.
	if err := s.checkMemory(8*int64(4*size+workspace), s.origin+s.stepper.Time()); err != nil {
		return err
	}
	s.size = size
	s.stepper.Resize(size, func(dst, src []float64) {
		copy(dst, src[:s.outputCount()])
		for i, b := range s.blocks {
			for c, source := range sources[i] {
				column := b.sliceColumn(dst, c)
				clear(column[copy(column, source):])
			}
		}
	})
	return s.compileBlocks()
}

// compileBlocks prepares the blocks whose depths have changed, and checks their rates.
func (s *marginalSpace) compileBlocks() error {
	isUsed := map[*kernel.Program]bool{}
	for _, b := range s.blocks {
		isUsed[b.program] = true
	}
	maps.DeleteFunc(s.programs, func(_ string, program *kernel.Program) bool { return !isUsed[program] })
	for _, b := range s.blocks {
		if b.program != nil {
			continue
		}
		b.setRates(s.model)
		b.compile(s.programs)
		maxFiringRate := 0.0
		for v := range b.depth {
			maxFiringRate = max(maxFiringRate, floats.Max(getRow(b.coefficients, firingRateRow(v))[:]))
		}
		s.rates.max = max(s.rates.max, maxFiringRate)
		if err := s.checkConstantRate(floats.Max(b.maxConstantRates[:]), maxFiringRate, 0); err != nil {
			return err
		}
	}
	return nil
}

// selectDepths returns the number of levels that each class of a block with the law P needs until the next index.
func (s *marginalSpace) selectDepths(b *marginalBlock, law []float64) (depths [kernel.RowWidth]int, err error) {
	levelCount := len(law) / kernel.RowWidth
	isLumped, isCurrent := levelCount > b.topLevel || b.topLevel < minMarginalDepth, true
	for lane := 0; lane < len(b.classes) && !isLumped; lane++ {
		mass := make([]float64, cmp.Or(b.laneDepths[lane], levelCount))
		for v := range mass {
			mass[v] = math.Abs(getRow(law, v)[lane])
		}
		depth := max(minMarginalDepth, s.predictDepth(b.classes[lane], mass, b.topLevel))
		isCurrent = isCurrent && depth <= b.laneDepths[lane] && 4*depth > 3*b.laneDepths[lane]
		depths[lane] = depth + depth/8
		isLumped = depths[lane] > b.topLevel
	}
	if isCurrent && !isLumped { // not worth new coefficients
		return b.laneDepths, nil
	}
	for lane, class := range b.classes {
		if isLumped {
			depths[lane] = b.topLevel + 1
		}
		for v, phi := max(b.laneDepths[lane], 1), s.model.TypePhi(class); v < depths[lane]; v++ {
			if err := phi.CheckAt(v); err != nil {
				return depths, err
			}
		}
	}
	return depths, nil
}

// resizeLanes sets the depths of a block, and clears the levels of its columns that a class loses or gains.
// It adds their probability to the observables y.
func (s *marginalSpace) resizeLanes(b *marginalBlock, depths [kernel.RowWidth]int, columns [][]float64, y []float64) {
	for lane, class := range b.classes {
		for v := min(depths[lane], cmp.Or(b.laneDepths[lane], math.MaxInt)); v < len(columns[0])/kernel.RowWidth; v++ {
			dropped := getRow(columns[0], v)[lane]
			s.column(y, lost)[class] += dropped
			s.truncation.loss[class] += math.Abs(dropped)
			for _, column := range columns {
				for replica := lane; replica < kernel.RowWidth; replica += len(b.classes) {
					getRow(column, v)[replica] = 0
				}
			}
		}
	}
	b.laneDepths, b.depth, b.program = depths, slices.Max(depths[:]), nil
}

// predictDepth returns the lowest depth that may drop the mass above it, and whose boundary flux will stay negligible.
//
// It predicts the law after an exponential time. Where neurons rise at the rate a, fall at d and are reset at κ,
// each level then has ρ times the mass of the one below, with a = (a + d + κ) ρ − d ρ².
func (s *marginalSpace) predictDepth(class int, mass []float64, topLevel int) (depth int) {
	tr, transitions, phi := &s.truncation, s.model.ListTransitions(class), s.model.TypePhi(class)
	channels := [ChannelCount]float64{Constant: 1, Excitation: s.input[class]}
	if s.inhibition != nil && s.size > 0 {
		channels[Inhibition] = s.inhibition.Input(class, s.stepper.State())
	}
	rise := max(channels[Excitation]-channels[Inhibition], s.external.segmentPeak[class])
	maxFlux := reindexFraction * s.tol / (tr.duration * tr.computeWeight(class) * math.Pow(10, float64(1+tr.extraFirings)))
	droppable := tr.computeDropBudget(class, tr.elapsed)
	for depth = len(mass); depth > 0 && mass[depth-1] <= droppable; depth-- {
		droppable -= mass[depth-1]
	}
	if tr.flux[class] > maxFlux { // whatever the prediction, so that a rejected step makes progress
		depth = len(mass) + 1
	}
	for v, predicted := 0, 0.0; v <= topLevel && (v < len(mass) || rise*predicted > maxFlux); v++ {
		if v > 0 && phi.CheckAt(v) != nil {
			return v + 1 // and the caller reports that level
		}
		var rates [changeCount]float64
		for _, t := range transitions {
			rates[t.Potential] += channels[t.Channel] * t.PotentialRate(v, 0)
		}
		total := rise + rates[LowerPotential] + rates[ResetPotential] + min(1/tr.lookahead, 2*rise+s.rates.max)
		if predicted *= 2 * rise / (total + math.Sqrt(total*total-4*rise*rates[LowerPotential])); v < len(mass) {
			predicted = max(predicted, mass[v])
		}
		if rise*predicted > maxFlux {
			depth = max(depth, v+2)
		}
	}
	return depth
}

// applyChange applies a change, which is linear and alters only v, to each column.
func (b *marginalBlock) applyChange(change lawChange, columns [][]float64) {
	atoms := make([]statespace.Atom, len(columns[0])/kernel.RowWidth)
	for _, column := range columns {
		for lane := range kernel.RowWidth {
			for v := range atoms {
				atoms[v], getRow(column, v)[lane] = statespace.Atom{V: v, P: getRow(column, v)[lane]}, 0
			}
			for _, a := range change(b.classes[lane%len(b.classes)], atoms) {
				getRow(column, a.V)[lane] += a.P
			}
		}
	}
}
