package finitesize

import (
	"context"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
	"github.com/elephant-rmf/rmf/kolmogorov/stimulus"
)

// stabilityLimit bounds h (a + γ + φ). The spectrum of L lies in a disc of that rate as its radius, on which a
// Runge-Kutta substep of h/4 is stable up to 1.39.
const stabilityLimit = 4 * 1.3

// A state holds the columns of one type.
type state struct {
	law        column // P
	covariance column // m
	correction column // q
	basis      []column
}

// transform returns the state whose columns are the images of x's.
func (x *state) transform(image func(column) column) state {
	return state{image(x.law), image(x.covariance), image(x.correction), collect(x.basis, image)}
}

// computeCountVariance returns σ², the variance of one neuron's firing count: σ²′ = 2 λ·m + β.
func (x *state) computeCountVariance() float64 { return 2*getCounter(x.covariance) + getCounter(x.law) }

// A population is the solver's data for one type.
type population struct {
	*space
	state
	history history
	// The numbers of firings and of inputs by which the index extends beyond the mass, and of steps since it was built.
	firingMargin, inputMargin, indexAge int

	// Of the step in progress:
	trial                       state
	forcings                    []column   // of q, by stage
	input                       [4]float64 // a at the stages of the last substep
	rates                       []float64  // λ·B
	lawStages, covarianceStages [4]column  // see [space.takeStage]
}

// A solver is one pass. Its Tol is a local tolerance.
type solver struct {
	Settings
	Solution
	*decomposition
	ctx     context.Context
	pool    *workerpool.Pool
	scratch [][4]column // by worker
	grid    meanfield.Grid

	t, stepSize float64
	schedule    *stimulus.Schedule
	populations []*population
	core        core
	workspace   workspace
	history     history // of the network
}

// integrate runs one pass.
func integrate(ctx context.Context, settings Settings, modes *decomposition, grid meanfield.Grid) (*Solution, error) {
	s := &solver{Settings: settings, decomposition: modes, ctx: ctx, pool: workerpool.New(settings.Threads), grid: grid, t: settings.Start}
	defer s.pool.Close()
	maxRate := boundTotalRate(s.model)
	s.stepSize, s.schedule, s.scratch = 0.05/max(maxRate, 1e-300), stimulus.NewSchedule(s.model.Stimuli), make([][4]column, s.pool.Size())
	s.core.reshape(make([]int, s.model.TypeCount()), appendedCount, len(s.modes))
	for i := range s.model.TypeCount() {
		space, write := newSpace(s.model, i)
		p := &population{space: space, firingMargin: 4, inputMargin: 8}
		s.populations = append(s.populations, p)
		if err := s.checkMemory(); err != nil {
			return nil, err
		}
		p.setIndex(p.index)
		initialLaw := p.allocateColumn() // new, so zero like the others
		p.law, p.covariance, p.correction = p.allocateColumn(), p.allocateColumn(), p.allocateColumn()
		write(initialLaw)
		p.apply(p.law, initialLaw, operatorWeights{identity: 1}) // fills in the rate
		p.normalizeLaw()
	}
	for _, p := range s.populations {
		if !p.isMemoryless {
			if err := s.reindex(p, maxRate); err != nil {
				return nil, err
			}
		}
	}
	return &s.Solution, s.run()
}

// checkMemory returns an error if a step and the rows would exceed MaxMemory.
func (s *solver) checkMemory() error {
	const workColumnCount, coreCopyCount = 32, 3
	floatCount := coreCopyCount * s.core.size * s.core.getRowLength()
	for _, p := range s.populations {
		floatCount += (2*len(p.basis) + workColumnCount + 3*s.Threads) * p.getColumnLength()
	}
	rowBytes := 2 * int64(unsafe.Sizeof(Row{})) * int64(s.grid.Len()*s.countSeries()) // of this pass and the last
	requiredBytes := 10*int64(floatCount) + rowBytes                                  // with the excess capacity of resize
	if requiredBytes > s.MaxMemory {
		return &fault.Memory{T: s.t, Need: requiredBytes, Limit: s.MaxMemory}
	}
	return nil
}

// computeExternalInput returns η plus the stimuli of type i at s.t + delay.
func (s *solver) computeExternalInput(i int, delay float64) float64 {
	return s.populations[i].Eta + s.schedule.Rate(i, s.t, delay)
}

// enterSegment selects the pieces of the stimuli that hold from s.t, limits the step size, and returns the next breakpoint.
func (s *solver) enterSegment() float64 {
	end, betas := s.schedule.Enter(s.t), collect(s.populations, func(p *population) float64 { return getRate(p.law) })
	for i, p := range s.populations {
		input := s.computeExternalInput(i, 0) + s.model.Network.Input(i, betas)
		s.stepSize = min(s.stepSize, s.schedule.MinPeriod()/4, stabilityLimit/(input+p.Gamma+p.maxPhi))
	}
	return end
}

// run computes the rows. Steps end on the row times unless those are much denser than the steps.
func (s *solver) run() (err error) {
	s.Rows = append(make([]Row, 0, s.grid.Len()*s.countSeries()), s.measureRows()...)
	for next := 1; next < s.grid.Len() && err == nil; {
		stepEnd, end := min(s.enterSegment(), s.t+s.stepSize), next
		for end < s.grid.Len() && s.grid.At(end) <= stepEnd {
			end++
		}
		if end-next > interpolationDegree {
			next, err = end, s.interpolateRows(next, end)
		} else if err = s.advanceTo(s.grid.At(next)); err == nil {
			s.Rows, next = append(s.Rows, s.measureRows()...), next+1
		}
	}
	return err
}

// advanceTo takes steps up to the time stop.
func (s *solver) advanceTo(stop float64) error {
	for s.t < stop {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		end := min(s.enterSegment(), stop)
		if stepCount := math.Ceil((end - s.t) / s.stepSize); stepCount > 1 {
			end = s.t + (end-s.t)/stepCount
		}
		if end == s.t {
			return fmt.Errorf("at t = %g the step of the 1/M correction is below the rounding error of the time", s.t)
		}
		if err := s.takeStep(end); err != nil {
			return err
		}
		if s.Progress != nil {
			s.Progress((s.t - s.Start) / (s.Until - s.Start))
		}
	}
	return nil
}

// takeStep tries a step to the time end, and adapts the step size and the indexes.
func (s *solver) takeStep(end float64) error {
	h := end - s.t
	errorRatio := s.tryStep(h)
	if math.IsNaN(errorRatio) {
		errorRatio = math.Inf(1)
	}
	next := min(max(0.9*math.Pow(errorRatio, -0.2), 0.2)*h, 2*s.stepSize)
	if h < s.stepSize/2 && next > 2*h { // shortened by a breakpoint, so the step size remains valid
		next = max(next, s.stepSize)
	}
	s.stepSize = next
	beta := max(s.findMaxBeta(), slices.Max(collect(s.populations, func(p *population) float64 { return getRate(p.trial.law) })))
	listOverflowing := func(fraction float64, minStepCount int) (overflowing []*population) {
		for _, p := range s.populations {
			if errorRatio <= 1 && p.checkBoundary(p.trial.law, p.input[3], fraction*s.computeTruncationTol()*beta, minStepCount) {
				overflowing = append(overflowing, p)
			}
		}
		return overflowing
	}
	overflowing := listOverflowing(rejectFraction, stepsPerIndex)
	if errorRatio > 1 || overflowing != nil {
		s.Stats.Rejected++
		for _, p := range s.populations {
			p.releaseState(p.trial)
		}
	} else {
		s.Stats.Accepted++
		overflowing = listOverflowing(reindexFraction, stepsPerIndex-1)
		s.commitStep(h)
		if err := s.compress(); err != nil {
			return fmt.Errorf("at t = %g: %w", s.t, err)
		}
		s.updateValidity(h)
		s.t = end
	}
	for _, p := range overflowing {
		if err := s.reindex(p, p.input[3]); err != nil {
			return err
		}
	}
	return s.checkMemory()
}

func (p *population) releaseState(x state) {
	p.releaseColumns(x.law, x.covariance, x.correction)
	p.releaseColumns(x.basis...)
}
