package vlasov

import (
	"fmt"
	"math"
	"slices"

	"github.com/elephant-rmf/rmf/internal/peak"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

const (
	// When one indicator forces a new mesh, the elements within this factor of their tolerance are split too.
	refineMargin = 8
	// Diffusion D smooths the scales that an element of width h cannot resolve within h² / (smoothingFactor · D).
	smoothingFactor = 10
	// Two elements are merged on trial if their indicators are below coarsenTrialThreshold times the tolerance,
	// and the merge is kept if the new indicator is below coarsenAcceptThreshold times it.
	coarsenTrialThreshold, coarsenAcceptThreshold = 1e-3, 1.0 / 30

	maxElementCount = 1 << 14
	// maxCoordinate keeps the second moment finite.
	maxCoordinate = 1e100
)

// computeErrorRatio returns the error indicator of element e as a multiple of its tolerance.
func (s *system) computeErrorRatio(e int, f errorIndicator, input inputRange, maxTransientWidth float64) float64 {
	el := s.elements[e]
	if s.hasMinWidth(el) {
		return 0
	}
	if el.Width() <= maxTransientWidth && s.isTransientError(el, input) {
		f.density = 0
	}
	return f.sum() / s.tolerances.mesh
}

// hasMinWidth reports whether rounding would outweigh the gain from splitting el.
func (s *system) hasMinWidth(el *element) bool {
	return el.Width() < 1e-10*max(math.Abs(el.Left), math.Abs(el.Right), s.tolerances.lengthScale)
}

// accumulateSharedErrors records the errors of the trial step that a finer pass may repeat, so that no comparison
// shows them: the error of the model on elements that cannot be split, and the weighted boundary loss, which it returns.
// That error is averaged over the time scale, since a point mass on a jump of the intensity has it only for an instant.
func (s *system) accumulateSharedErrors(step float64) (boundaryLoss float64) {
	indicators, worst := &s.blocks[0].meshErrors, 0.0
	for e, f := range indicators.elements {
		if s.hasMinWidth(s.elements[e]) {
			worst = max(worst, f.model)
		}
	}
	s.meanResolutionError += (worst - s.meanResolutionError) * min(1, step/min(s.timeScale, s.rowTime(1)))
	s.output.resolutionError = max(s.output.resolutionError, s.meanResolutionError)
	return indicators.boundaryLoss[0] + indicators.boundaryLoss[1]
}

// isTransientError reports whether the unresolved part of the density on an element decays before it affects an output.
//
// A narrow initial law and the onset of the resets leave fine scales that diffusion soon smooths, and that do not
// change the moments. They do affect a density, and the rows of a model with a kink.
func (s *system) isTransientError(el *element, input inputRange) bool {
	width, diffusion := el.Width(), s.diffusion()
	smoothingTime := width * width / (smoothingFactor * diffusion)
	if s.getElapsedTime() >= smoothingTime || el.computeMaxSpeed(input)*width >= upwindPecletThreshold*diffusion {
		return false
	}
	isEarly := func(t float64) bool { return t > s.settings.Start && t-s.settings.Start < 10*smoothingTime }
	firstDensityTimes := s.settings.DensitiesAt[:min(2, len(s.settings.DensitiesAt))]
	return !slices.ContainsFunc(firstDensityTimes, isEarly) && (len(s.kinks) == 0 || !isEarly(s.grid.At(min(1, s.grid.Len()-1))))
}

// planRefinement returns the edges of a refined mesh, or nil if this one meets the tolerances. The step
// may lose the weighted mass maxLoss at each boundary.
func (s *system) planRefinement(maxTransientWidth, maxLoss float64) ([]float64, error) {
	indicators, input := s.mergeMeshErrors(), s.computeInputRange()
	for side, e := range [2]int{0, len(indicators.elements) - 1} {
		indicators.elements[e].density += indicators.spuriousBoundaryLoss[side] / maxLoss * s.tolerances.mesh
	}
	worst := max(indicators.boundaryLoss[0], indicators.boundaryLoss[1]) / maxLoss
	for e, f := range indicators.elements {
		worst = max(worst, s.computeErrorRatio(e, f, input, maxTransientWidth))
	}
	if worst <= 1 {
		return nil, nil
	}
	edges := slices.Clone(s.mesh.Edges())
	for e, f := range indicators.elements {
		if s.computeErrorRatio(e, f, input, maxTransientWidth)*refineMargin > 1 {
			splitPoint, err := s.selectSplitPoint(s.elements[e])
			if err != nil {
				return nil, err
			}
			edges = append(edges, splitPoint)
		}
	}
	for side, lost := range indicators.boundaryLoss {
		if lost*refineMargin > maxLoss {
			edge, err := s.selectNewBoundary(side)
			if err != nil {
				return nil, err
			}
			edges = append(edges, edge)
		}
	}
	if len(edges) > maxElementCount {
		return nil, &BlowUpError{T: s.clockTime(), Cause: fmt.Sprintf("the density needs more than %d elements", maxElementCount)}
	}
	slices.Sort(edges)
	return edges, nil
}

// selectSplitPoint returns where to split an element: at a kink or a narrow peak of the model if it has one, because
// the error of a kink inside an element falls only with the square of its width.
func (s *system) selectSplitPoint(el *element) (float64, error) {
	for _, c := range [...]struct {
		field  string
		g      func(float64) float64
		bounds Bounds
		sample *mesh.Sample
	}{{"intensity", s.Intensity, s.IntensityBounds, &el.intensity}, {"drift", s.Drift, s.DriftBounds, &el.drift}} {
		if c.sample.Defect <= 1e-4*max(c.sample.Tail, s.tolerances.mesh) { // the coefficients of a smooth function fall geometrically
			continue
		}
		if maximum := peak.FindMaximum(c.g, el.Left, el.Right); maximum.Pole && !isBounded(c.bounds, el.Element) {
			return 0, maximum.NewPoleError(c.field)
		}
		isInterior := func(x float64) bool { return math.Abs(x-el.Middle()) <= 0.47*el.Width() } // a very narrow element amplifies rounding
		if x, found := el.FindKink(c.g, s.resolution()); found && isInterior(x) {
			s.kinks = append(s.kinks, x)
			return x, nil
		}
		if isInterior(c.sample.Feature) {
			s.kinks = append(s.kinks, c.sample.Feature)
			return c.sample.Feature, nil
		}
	}
	return el.Middle(), nil
}

// isBounded reports whether bounds, which may be nil, proves that its function is bounded on el.
func isBounded(bounds Bounds, el mesh.Element) bool {
	if bounds == nil {
		return false
	}
	low, high, _ := bounds(el.Left, el.Right)
	return high-low <= math.MaxFloat64
}

// selectNewBoundary returns a new end for the left (0) or right (1) side of the mesh.
func (s *system) selectNewBoundary(side int) (float64, error) {
	last := s.elements[side*(len(s.elements)-1)]
	end, outward, speed := last.Left, -1.0, -last.minDrift
	if side == 1 {
		end, outward, speed = last.Right, 1, last.maxDrift
	}
	if math.Abs(end) > maxCoordinate || speed*s.duration > 1e3*maxStiffness*max(math.Abs(end-s.Reset), s.tolerances.lengthScale) {
		return 0, &BlowUpError{T: s.clockTime(), Cause: fmt.Sprintf("potentials diverge past x = %.3g faster than they fire", end)}
	}
	return s.stepWithinDomain(end, outward*1.5*last.Width())
}

// coarsenMesh merges the pairs of elements that resolve the state as one, if there are enough to justify a new mesh.
// It backs off exponentially after failed attempts.
func (s *system) coarsenMesh() error {
	if s.stepper.Accepted < s.nextCoarseningStep {
		return nil
	}
	indicators, edges := s.blocks[0].meshErrors.elements, s.mesh.Edges()
	var removable []float64 // edges; those of the end elements, the reset and the kinks are kept
	for e := 2; e < len(indicators)-1; e++ {
		if edges[e] != s.Reset && indicators[e-1].sum()+indicators[e].sum() < coarsenTrialThreshold*s.tolerances.mesh && !slices.Contains(s.kinks, edges[e]) {
			removable = append(removable, edges[e])
			e++
		}
	}
	hasEnoughMerges := func() bool { return len(removable) >= max(2, len(indicators)/8) }
	if !hasEnoughMerges() {
		return nil
	}
	trial := &s.trialDiscretization
	err := trial.setMesh(s.typeGroup, removeEdges(edges, removable), s.computeInputRange(), &s.discretization)
	if err != nil {
		return err
	}
	s.projectState(s.mesh, trial.mesh, func(b *block, y, scratch []float64) { s.estimateMeshErrors(b, trial, y, scratch) })
	if err := s.ctx.Err(); err != nil {
		return err
	}
	merged := s.mergeMeshErrors().elements
	removable = slices.DeleteFunc(removable, func(x float64) bool {
		// A merge starts a transient at the rate of the intensity, which the steps must be able to resolve at this time.
		e := trial.mesh.Locate(x)
		return merged[e].sum() > coarsenAcceptThreshold*s.tolerances.mesh || trial.elements[e].maxIntensity*s.getElapsedTime() > 1e12
	})
	if s.coarseningBackoffSteps = 2*s.coarseningBackoffSteps + 1; hasEnoughMerges() {
		s.coarseningBackoffSteps = 4
		s.recordState()
		err = s.remesh(removeEdges(edges, removable))
	}
	s.nextCoarseningStep = s.stepper.Accepted + min(s.coarseningBackoffSteps, 100)
	return err
}

// removeEdges returns the sorted edges that are not among the sorted removed ones.
func removeEdges(edges, removed []float64) []float64 {
	return slices.DeleteFunc(slices.Clone(edges), func(x float64) bool {
		_, found := slices.BinarySearch(removed, x)
		return found
	})
}
