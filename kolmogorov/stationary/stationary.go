// Package stationary finds the stationary states of a mean field, their stability, and their bifurcations.
//
// Under constant inputs a type has a stationary law π and a firing rate F = λ·π. A state of the network solves
//
//	G(β) = β − F(inputs(β)) = 0.
//
// Its response to inputs e^(zt) is χ(z) = λ·(z − A)⁻¹Cπ, and M(z) = I − diag(χ(z)) W is Newton's matrix at z = 0.
// The eigenvalues come from shift-invert Arnoldi. They are confirmed on a finer discretization, and by the winding
// number of det M(iω). The package works on a [meanfield.System] alone, which both models provide.
package stationary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"sync"

	"github.com/sourcegraph/conc/iter"
	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/workerpool"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// MaxTypeCount is the largest number of types, since the matrices between types are dense.
const MaxTypeCount = 256

// maxRefinementCount bounds the finer discretizations on which a result is compared.
// An eigenvector may reach much further than the law, so an eigenvalue gets more.
const maxRefinementCount, maxEigenvalueRefinementCount = 3, 6

// A Model is a kolmogorov.Model or a vlasov.Model.
type Model interface {
	TypeCount() int
	BuildSystem(meanfield.Detail) (*meanfield.System, error)
}

// Settings control the accuracy and the resources. The zero value is valid.
type Settings struct {
	// Tol bounds the error of β, and 100 Tol max(1, |value|) that of every other number. 0 means the model's default.
	Tol float64
	// Threads is the maximum number of threads; 0 means all cores. No result depends on it.
	Threads int
	// MaxMemory is the maximum number of bytes; 0 means 8 GiB.
	MaxMemory int64
}

// A State is a stationary state of the network.
type State struct {
	Beta []float64 // by type
	// UnstableCount is the number of eigenvalues with a positive real part, from the winding number.
	UnstableCount int
	// Eigenvalue is the rightmost one, with an imaginary part of at least 0. It is NaN unless two discretizations
	// agree on it and its sign agrees with UnstableCount.
	Eigenvalue complex128
	// IntervalCV is the coefficient of variation of the interspike interval, by type; NaN for a silent type.
	IntervalCV []float64
	// Means holds, by type, those of v, s, k and α s⁺, or the mean and the variance of x.
	// A mean that the state leaves open is NaN.
	Means [][]float64
	// Error is the largest difference in β between the last two discretizations.
	Error float64

	network *network
}

// IsStable reports whether no eigenvalue has a positive real part.
func (s *State) IsStable() bool { return s.UnstableCount == 0 }

// MeanBeta returns the mean of β over types.
func (s *State) MeanBeta() float64 { return computeMean(s.Beta) }

func computeMean(x []float64) float64 { return floats.Sum(x) / float64(len(x)) }

// A Search describes how the states were sought.
type Search struct {
	// MaxBeta is the largest β that was examined. If IsBounded, no state lies above it.
	MaxBeta   float64
	IsBounded bool
	// StartCount is the number of starts of Newton's method, which can miss a state. It is 0 for one type.
	StartCount int
	// Skipped is the first error of a β at which the law is too large or none is stationary, or nil.
	Skipped error
	// Err is nil unless there is evidence of a missing state: a root or a law that was not resolved, or the signs of det M(0).
	Err error
}

func (s *Search) recordUnresolved(err error) {
	if errors.Is(err, meanfield.ErrMetastableLaw) {
		s.Err = cmp.Or(s.Err, err)
	} else {
		s.Skipped = cmp.Or(s.Skipped, err)
	}
}

// A Result lists the states by increasing mean β.
type Result struct {
	States []*State
	Search Search
}

// FindStates returns the stationary states of a model, stable or not.
func FindStates(ctx context.Context, model Model, settings Settings) (*Result, error) {
	p, err := newProblem(ctx, model, settings)
	if err != nil {
		return nil, err
	}
	networks, search, err := p.findRoots()
	if err != nil {
		return nil, err
	}
	states, err := mapParallel(p.Threads, networks, (*network).analyzeState)
	if states = slices.DeleteFunc(states, func(s *State) bool { return s == nil }); ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil && (len(states) == 0 || errors.As(err, new(*fault.Input))) {
		return nil, err
	}
	search.Err = cmp.Or(search.Err, err)
	// Two roots that only the error of the discretization separated meet on a finer one.
	states = slices.CompactFunc(states, func(a, b *State) bool { return floats.Distance(a.Beta, b.Beta, math.Inf(1)) <= p.Tol })
	return &Result{states, search}, nil
}

// A problem is a model with resolved settings.
type problem struct {
	*meanfield.System
	Settings
	ctx   context.Context
	model Model
	table *rateTable // if not nil, it replaces the equilibria

	getUniformModes func() []mode
}

func newProblem(ctx context.Context, model Model, settings Settings) (p *problem, err error) {
	if model.TypeCount() > MaxTypeCount {
		return nil, fault.NewIntError("types", model.TypeCount(), fmt.Sprintf("at most %d types for a stationary state", MaxTypeCount))
	}
	p = &problem{Settings: settings, ctx: ctx, model: model}
	p.getUniformModes = sync.OnceValue(p.listUniformModes)
	if p.System, err = model.BuildSystem(meanfield.RateDetail); err != nil {
		return nil, err
	}
	p.Tol, p.MaxMemory = cmp.Or(p.Tol, p.DefaultTol), cmp.Or(p.MaxMemory, fault.DefaultMemory)
	if minTol := p.DefaultTol / 1000; !(p.Tol >= 0.999*minTol && p.Tol <= meanfield.MaxTol) {
		return nil, fault.NewFloatError("tol", p.Tol, fmt.Sprintf("a tolerance from %.0e to %.0e", minTol, meanfield.MaxTol))
	}
	p.Tol = min(p.Tol, 1e-5) // a looser one saves little, and merges states
	p.Threads, err = workerpool.ResolveThreadCount(p.Threads)
	return p, err
}

// mapParallel returns the result of f for each input, or the error of the first input that fails.
func mapParallel[T, R any](threadCount int, inputs []T, f func(T) (R, error)) ([]R, error) {
	results, errs := make([]R, len(inputs)), make([]error, len(inputs))
	iter.Iterator[T]{MaxGoroutines: threadCount}.ForEachIdx(inputs, func(i int, input *T) { results[i], errs[i] = f(*input) })
	return results, cmp.Or(errs...)
}

// analyzeState refines the discretization of a root until its results agree.
func (n *network) analyzeState() (s *State, err error) {
	for round, coarseCVs := 1, n.computeIntervalCVs(); ; round++ {
		fine, err := n.refine()
		if errors.Is(err, errNoConvergence) {
			return nil, fmt.Errorf("the state at beta = %.6g is too ill-conditioned to be confirmed on a finer discretization; raise tol", computeMean(n.beta))
		} else if err != nil {
			return nil, err
		}
		s = &State{Beta: fine.rates, IntervalCV: fine.computeIntervalCVs(), Error: floats.Distance(fine.rates, n.rates, math.Inf(1)), network: fine}
		if round == maxRefinementCount || s.Error <= n.Tol && areClose(s.IntervalCV, coarseCVs, 50*n.Tol) {
			break
		}
		n, coarseCVs = fine, s.IntervalCV
	}
	if s.Error > 100*n.Tol {
		return nil, fmt.Errorf("the state at beta = %.6g has an error of %.1g on the finest discretization; raise tol", s.MeanBeta(), s.Error)
	}
	if s.Means, err = s.network.computeMeans(); err != nil {
		return nil, err
	}
	if err := s.findStability(n); err != nil {
		return nil, err
	}
	return s, nil
}

// findStability sets UnstableCount and Eigenvalue. It follows the rightmost eigenvalue of a coarser discretization
// through finer ones, and searches again if it moves far.
func (s *State) findStability(coarse *network) error {
	survey, err := coarse.findSpectrum()
	s.Eigenvalue = cmplx.NaN()
	initialGap := real(survey.getRightmost()) - survey.edge
	last := cmplx.NaN() // of the previous round; a new search may have missed it
	for round, fine, previous := 1, s.network, survey; err == nil; round++ {
		var next spectrum
		if next, err = fine.confirmRightmost(previous, round > 1); err != nil {
			break
		}
		z := next.getRightmost()
		change := cmplx.Abs(z - previous.getRightmost())
		if maxChange := 50 * coarse.Tol * max(1, cmplx.Abs(z)); change <= maxChange || cmplx.Abs(z-last) <= maxChange && real(z) > real(previous.getRightmost()) {
			// A real eigenvalue close to the edge emerges only in a long domain.
			if s.Eigenvalue = z; round >= maxRefinementCount || !next.values[0].isEdge() {
				break
			}
		} else if imag(s.Eigenvalue) == 0 && imag(z) != 0 {
			break
		}
		if previous, last = next, z; !(change <= 0.05*cmplx.Abs(z)) {
			coarse = fine
			survey, err = coarse.findSpectrum()
			previous = survey
		}
		if round == maxEigenvalueRefinementCount {
			// Where a rate levels off slowly, the values of the truncation approach the edge as 1/length.
			if gap := real(z) - next.edge; gap < 0.01*math.Abs(real(z)) && gap < initialGap/3 {
				s.Eigenvalue = complex(next.edge, 0)
			}
			break
		}
		if fine, _ = fine.refine(); fine == nil { // the state itself stands
			break
		}
	}
	if err != nil {
		return err
	}
	unstableCount := len(slices.DeleteFunc(slices.Clone(survey.values), func(v ritzValue) bool { return real(v.value) <= 0 }))
	if s.UnstableCount, err = coarse.countUnstableEigenvalues(survey, s.IntervalCV); err == nil && s.UnstableCount != unstableCount {
		s.UnstableCount, err = coarse.countUnstableEigenvalues(spectrum{values: survey.values}, s.IntervalCV) // without the reduced models
	}
	if len(s.Beta) > maxPermutedTypeCount && s.UnstableCount == 1 && cmplx.Abs(s.Eigenvalue) < 10*coarse.Tol { // the translation of a bump
		s.UnstableCount = 0
	}
	if growth := real(s.Eigenvalue); s.IsStable() == (growth > 0) && math.Abs(growth) > 100*coarse.Tol {
		s.Eigenvalue = cmplx.NaN()
	}
	return err
}

// areClose reports whether x and y differ by at most tol max(1, |x|) wherever they are not NaN.
func areClose(x, y []float64, tol float64) bool {
	return slices.EqualFunc(x, y, func(a, b float64) bool { return !(math.Abs(a-b) > tol*max(1, math.Abs(a))) })
}
