package integrate

import (
	"context"
	"math"

	"github.com/elephant-rmf/rmf/internal/kernel"
)

// A SplitSystem is an equation y′ = F(t, y) + G(t, y), whose stiff part F is solved for and whose part G is only
// evaluated. The split may change from one step to the next.
//
// The state is a list of blocks, and each method works on one block; a small system has just one. F acts on each
// block by itself. Blocks may interact in G, through values that SolveStage has stored: EvaluateExplicit is called for a stage
// only after SolveStage has returned for every block, but other blocks may already be at the next stage.
type SplitSystem interface {
	// BeginStep starts a step from (t, y), whose calls of SolveStage all use this weight. It writes F and G there.
	BeginStep(block int, t, weight float64, y, f, g []float64)
	// SolveStage finds the y for which y = r + weight · F(t, y), at a stage from 1 to [AdditiveStages].
	// The last is solved twice, and its second y is the new state.
	SolveStage(block, stage int, t, weight float64, y, r []float64)
	// EvaluateExplicit writes G(t, y), for the y that SolveStage found at this stage.
	EvaluateExplicit(block, stage int, t float64, g, y []float64)
	// MeasureError returns the size of e, the estimated error of the new y, as a multiple of the tolerance.
	// It must not modify y, and may overwrite e.
	MeasureError(block int, y, e []float64) float64
}

// Additive is a [Method] that integrates a [SplitSystem] with the additive Runge-Kutta pair ARK4(3)7L[2]SA of
// Kennedy and Carpenter, which has order 4 and is L-stable in F. A step allocates nothing.
type Additive struct {
	// Parallel, if set, must call body once for each block, with any worker, and return when all calls have.
	Parallel func(blockCount int, body func(worker, block int))
	// Accepted and Rejected count steps. A trial that is not committed counts as rejected.
	Accepted, Rejected int

	system                 SplitSystem
	controller             Controller
	blocks                 []additiveBlock
	t, end                 float64 // of the state, and of the trial
	stepSize, nextStepSize float64 // of the step to try, and of the one after the trial
	stage                  int
	advance                func(worker, block int)
}

// AdditiveVectors is the number of copies of the state that an [Additive] holds.
const AdditiveVectors = 3 + 2*AdditiveStages

type additiveBlock struct {
	memory          []float64
	y, stage, trial []float64
	slopes          [2 * AdditiveStages][]float64 // F and G at each stage
	errorNorm       float64
}

// NewAdditive returns an integrator at time t, with a copy of the blocks y, and tries step first.
func NewAdditive(system SplitSystem, t, step float64, y ...[]float64) *Additive {
	a := &Additive{system: system, t: t, stepSize: step, blocks: make([]additiveBlock, len(y))}
	a.advance = func(_, block int) { a.advanceBlock(block) }
	for block := range y {
		a.Set(block, y[block])
	}
	return a
}

// ReuseMemory takes over the memory of old, which has as many blocks and is no longer used. It discards the state.
func (a *Additive) ReuseMemory(old *Additive) { a.blocks = old.blocks }

// Time returns the time of the state.
func (a *Additive) Time() float64 { return a.t }

// State returns a block of the state. It is valid until the next CommitStep or Set.
func (a *Additive) State(block int) []float64 { return a.blocks[block].y }

// Set replaces a block of the state by a copy of y, which may have another length.
// Different blocks may be set concurrently.
func (a *Additive) Set(block int, y []float64) {
	b, n := &a.blocks[block], len(y)
	if len(b.memory) < AdditiveVectors*n {
		b.memory = make([]float64, AdditiveVectors*(n+n/2))
	}
	b.y, b.stage, b.trial = b.memory[:n], b.memory[n:2*n], b.memory[2*n:3*n]
	for i := range b.slopes {
		b.slopes[i] = b.memory[(3+i)*n : (4+i)*n]
	}
	copy(b.y, y)
}

// TryStep implements [Method]. It fails with a [*StepError] or the error of the context.
// The caller may change the system or the state and try again in place of committing.
func (a *Additive) TryStep(ctx context.Context, stop float64) (end float64, err error) {
	for {
		if a.end, err = ClampStepEnd(a.t, a.stepSize, stop); err != nil {
			return a.t, err
		}
		a.Rejected++
		errorNorm := a.computeTrial()
		if err := ctx.Err(); err != nil { // Parallel may have skipped blocks
			return a.t, err
		}
		next, accepted := a.controller.AdaptStep(a.end-a.t, errorNorm, additivePower)
		if accepted {
			a.nextStepSize = next
			if a.end == stop { // a step that was truncated says little about the next
				a.nextStepSize = max(next, a.stepSize)
			}
			return a.end, nil
		}
		a.stepSize = min(next, safety*a.stepSize) // the end is rounded, and may not move for a slightly shorter step
	}
}

// TrialState returns a block of the result of the last TryStep. The caller may correct it before CommitStep.
func (a *Additive) TrialState(block int) []float64 { return a.blocks[block].trial }

// CommitStep implements [Method].
func (a *Additive) CommitStep() {
	for i := range a.blocks {
		b := &a.blocks[i]
		b.y, b.trial = b.trial, b.y
	}
	a.t, a.stepSize = a.end, a.nextStepSize
	a.Accepted++
	a.Rejected--
}

// RestartAt implements [Method]. No step reuses a derivative of the previous one, so only the clock changes.
func (a *Additive) RestartAt(t float64) { a.t, a.controller = t, Controller{} }

// computeStageTime returns the time at the fraction c of the trial. It is below the end, where f may jump.
func (a *Additive) computeStageTime(c float64) float64 {
	return min(a.t+c*(a.end-a.t), math.Nextafter(a.end, a.t))
}

// computeTrial computes the step to a.end, and returns the largest error of a block.
func (a *Additive) computeTrial() (errorNorm float64) {
	for a.stage = 1; a.stage <= AdditiveStages; a.stage++ {
		if a.Parallel != nil {
			a.Parallel(len(a.blocks), a.advance)
			continue
		}
		for block := range a.blocks {
			a.advanceBlock(block)
		}
	}
	for i := range a.blocks {
		errorNorm = max(errorNorm, a.blocks[i].errorNorm)
	}
	return errorNorm
}

// advanceBlock does the work of a block between two barriers: it completes the previous stage and solves this one.
func (a *Additive) advanceBlock(block int) {
	b, s, h := &a.blocks[block], a.stage, a.end-a.t
	weight := h * AdditiveDiagonal
	if s == 1 {
		a.system.BeginStep(block, a.t, weight, b.y, b.slopes[0], b.slopes[1])
	} else {
		a.system.EvaluateExplicit(block, s-1, a.computeStageTime(additiveTimes[s-1]), b.slopes[2*s-1], b.stage)
	}
	if s == AdditiveStages {
		a.finishStep(block, h, weight)
		b.errorNorm = a.system.MeasureError(block, b.trial, b.stage)
		return
	}
	r := b.slopes[2*s]
	b.addSlopes(r, b.y, h, additiveImplicit[s][:s], additiveExplicit[s][:s])
	a.system.SolveStage(block, s, a.computeStageTime(additiveTimes[s]), weight, b.stage, r)
	// F = (y − r) / weight holds by construction, and unlike F(y) it does not amplify the error of the solve.
	kernel.Combine(r, []float64{1 / weight, -1 / weight}, [][]float64{b.stage, r}, 0, len(r))
}

// finishStep writes the new state to b.trial and its estimated error to b.stage.
//
// The new state is the last stage plus a combination δ of the slopes G that the stage lacks. Added as it is, δ would bypass
// the damping of F, and the finest scales of G would bound the step. So it passes through 2B⁻¹ − B⁻², with
// B = 1 − weight ∂F/∂y, which damps like F and differs from 1 only by O(h²): the order stays 4.
func (a *Additive) finishStep(block int, h, weight float64) {
	const last = AdditiveStages - 1
	var zeros, missingWeights, errorWeights additiveRow
	for j, w := range additiveWeights {
		missingWeights[j], errorWeights[j] = w-additiveExplicit[last][j], w-additiveEmbedded[j]
	}
	b := &a.blocks[block]
	delta, r := b.slopes[2], b.slopes[3] // the slopes of stage 1 have no weight, and are free once δ is known
	b.addSlopes(delta, nil, h, zeros[:], missingWeights[:])
	kernel.Combine(r, []float64{1, -weight, 1}, [][]float64{b.stage, b.slopes[2*last], delta}, 0, len(r))
	a.system.SolveStage(block, AdditiveStages, a.computeStageTime(1), weight, b.trial, r)
	kernel.Combine(r, []float64{1, 1, 1, -1}, [][]float64{r, delta, b.stage, b.trial}, 0, len(r))
	a.system.SolveStage(block, AdditiveStages, a.computeStageTime(1), weight, b.trial, r)
	b.addSlopes(b.stage, nil, h, errorWeights[:], errorWeights[:])
}

// addSlopes writes dst = base + h Σ_j (f_j F_j + g_j G_j). base may be nil.
func (b *additiveBlock) addSlopes(dst, base []float64, h float64, f, g []float64) {
	weights, vectors, n := [2*AdditiveStages + 1]float64{1}, [2*AdditiveStages + 1][]float64{base}, min(len(base), 1)
	for j := range f {
		for half, w := range [2]float64{f[j], g[j]} {
			if w != 0 {
				weights[n], vectors[n] = h*w, b.slopes[2*j+half]
				n++
			}
		}
	}
	kernel.Combine(dst, weights[:n], vectors[:n], 0, len(dst))
}
