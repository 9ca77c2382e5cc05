package stationary

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// searchTol is the accuracy with which roots are located before they are refined. For a law with memory, a scan starts with memoryScanTol.
const searchTol, memoryScanTol = 1e-4, 1e-2

// findRoots returns the roots of G by increasing mean β, and then by β_1, β_2, ...
func (p *problem) findRoots() (roots []*network, search Search, err error) {
	scan, isUniform := &uniformScan{problem: p}, p.isUniform()
	if !isUniform {
		scan.MaxBeta = min(p.MaxRate, 8*p.RateScale)
	} else if err := scan.bracketRoots(); err != nil {
		return nil, search, err
	}
	search, starts := scan.Search, scan.roots
	if len(p.External) > 1 {
		search.IsBounded = !math.IsInf(p.MaxRate, 1)
		found, err := p.searchTable(&search, listStarts(len(p.External), search.MaxBeta, isUniform))
		if err != nil {
			return nil, search, err
		}
		starts = removeDuplicates(append(starts, found...), searchTol)
	}
	roots, err = mapParallel(p.Threads, starts, func(start *network) (*network, error) {
		if start.table == nil && start.tol == p.Tol {
			return start, nil
		}
		return ignoreFailure(p.solveFrom(start.beta, p.Tol, start))
	})
	if err != nil {
		return nil, search, err
	}
	if roots = removeDuplicates(roots, 10*p.Tol); len(roots) == 0 {
		return nil, search, cmp.Or(search.Err, search.Skipped)
	}
	slices.SortFunc(roots, func(a, b *network) int {
		compare := func(x, y float64) int {
			if math.Abs(x-y) <= p.Tol {
				return 0
			}
			return cmp.Compare(x, y)
		}
		return cmp.Or(compare(computeMean(a.beta), computeMean(b.beta)), slices.CompareFunc(a.beta, b.beta, compare))
	})
	degree := 0.0
	for _, root := range roots {
		if _, sign := root.computeDeterminant(); slices.Min(root.beta) > 0 {
			degree += sign
		} else {
			degree = math.NaN()
		}
	}
	if search.IsBounded && math.Abs(degree-1) > 0.5 {
		search.Err = cmp.Or(search.Err, errors.New("the signs of the Jacobian determinants do not add up to 1"))
	}
	return roots, search, nil
}

func (p *problem) solveFrom(beta []float64, tol float64, previous *network) (*network, error) {
	n, err := p.evaluate(beta, tol, previous, false)
	if err != nil {
		return nil, err
	}
	return n.solveNewton(false)
}

// ignoreFailure turns the failure of one start into a nil root.
func ignoreFailure(n *network, err error) (*network, error) {
	if errors.Is(err, errNoConvergence) || errors.Is(err, meanfield.ErrUnresolvedLaw) {
		return nil, nil
	}
	return n, err
}

// searchTable finds the roots of an interpolant of F: from the starts, and then from between the roots, where saddles lie.
func (p *problem) searchTable(search *Search, starts [][]float64) (roots []*network, err error) {
	interpolated, maxStartCount := p.interpolateRates(search), 3*len(starts)
	for ; search.StartCount < min(len(starts), maxStartCount); search.StartCount++ {
		for _, stepCount := range [...]int{0, 40} {
			root, err := ignoreFailure(interpolated.searchFrom(starts[search.StartCount], stepCount))
			if err = cmp.Or(err, p.ctx.Err()); err != nil {
				return nil, err
			}
			if root == nil || root.isNearAny(roots, searchTol+0.005*slices.Max(root.beta)) || root.isPermutationOfAny(roots) {
				continue
			}
			for _, other := range roots {
				for _, fraction := range [...]float64{0.15, 0.5, 0.85} {
					starts = append(starts, addStep(root.beta, fraction, subtract(other.beta, root.beta)))
				}
			}
			roots = append(roots, root)
		}
	}
	return roots, nil
}

// searchFrom relaxes β towards F in stepCount steps, which approaches a stable root, and then applies Newton's method.
func (p *problem) searchFrom(beta []float64, stepCount int) (*network, error) {
	for range stepCount {
		n, err := p.evaluate(beta, searchTol, nil, false)
		if err != nil {
			return nil, err
		}
		norm, residual := 1.5, n.computeResidual()
		if floats.Norm(residual, 1) <= 0.01*floats.Norm(beta, 1) {
			break
		}
		for _, row := range n.computeJacobian() {
			norm = max(norm, floats.Norm(row, 1))
		}
		beta = addStep(beta, -1/norm, residual)
	}
	return p.solveFrom(beta, searchTol, nil)
}

// maxPermutedTypeCount is the largest number of types at which roots that differ only in the order of the types are all listed.
const maxPermutedTypeCount = 8

// isPermutationOfAny compares the first two moments over types.
func (n *network) isPermutationOfAny(others []*network) bool {
	return len(n.beta) > maxPermutedTypeCount && slices.ContainsFunc(others, func(other *network) bool {
		return math.Abs(sum(n.beta)/sum(other.beta)-1)+math.Abs(computeNorm(n.beta...)/computeNorm(other.beta...)-1) < 0.005
	})
}

func (n *network) isNearAny(others []*network, distance float64) bool {
	return slices.ContainsFunc(others, func(other *network) bool { return floats.Distance(n.beta, other.beta, math.Inf(1)) <= distance })
}

func removeDuplicates(roots []*network, distance float64) (distinct []*network) {
	for _, root := range roots {
		if root != nil && !root.isNearAny(distinct, distance) {
			distinct = append(distinct, root)
		}
	}
	return distinct
}

// listStarts returns a grid for up to three types. For more it returns uniform, alternating, sinusoidal and random patterns.
func listStarts(typeCount int, maxBeta float64, isUniform bool) (starts [][]float64) {
	add := func(level func(i int) float64) { // levels in [0, 1] are dense near β = 0
		beta := make([]float64, typeCount)
		for i := range beta {
			beta[i] = maxBeta * math.Pow(level(i), 2.5)
		}
		starts = append(starts, beta)
	}
	if typeCount <= 3 {
		levelCount := [...]int{2: 10, 3: 6}[typeCount]
		for index := range int(math.Pow(float64(levelCount), float64(typeCount))) {
			add(func(i int) float64 {
				return float64(index/int(math.Pow(float64(levelCount), float64(i)))%levelCount) / float64(levelCount-1)
			})
		}
		return starts
	}
	for _, level := range []float64{0, 0.2, 0.4, 0.6, 0.9} {
		if !isUniform {
			add(func(int) float64 { return level })
		}
	}
	for parity := range 2 {
		add(func(i int) float64 { return 0.1 + 0.7*float64((i+parity)%2) })
	}
	for waveCount := 1.0; waveCount <= 3; waveCount++ {
		add(func(i int) float64 { return 0.45 + 0.35*math.Cos(2*math.Pi*waveCount*float64(i)/float64(typeCount)) })
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 800 / typeCount {
		add(func(int) float64 { return random.Float64() })
	}
	return starts
}

// isUniform reports whether equal rates give every type the same law, so that the uniform states solve one equation.
func (p *problem) isUniform() bool {
	typeCount := len(p.External)
	ones, stride := slices.Repeat([]float64{1}, typeCount), len(p.Populations)/typeCount
	for i, population := range p.Populations {
		first := p.Populations[i%stride]
		if population.Type != i/stride || population.Key != first.Key || population.Fraction != first.Fraction || p.External[population.Type] != p.External[0] {
			return false
		}
		for _, weights := range p.Weights {
			if math.Abs(weights.Input(population.Type, ones)-weights.Input(0, ones)) > 1e-12*weights.Strength(0) {
				return false
			}
		}
	}
	return true
}

// A uniformScan brackets the roots of G on the line where all types have the same β.
type uniformScan struct {
	*problem
	Search
	roots []*network
}

// A sample holds G and its slope at β = x. Its network is nil if the law is unresolved.
type sample struct {
	*network
	x, value, slope float64
	isMetastable    bool
}

func (s *uniformScan) sampleAt(x float64, previous *network) (*sample, error) {
	beta := slices.Repeat([]float64{x}, len(s.External))
	tols := []float64{searchTol, s.Tol}
	if s.MemoryRate > 0 { // the work grows as log² tol
		tols = []float64{memoryScanTol, searchTol, s.Tol}
	}
	n, err := s.evaluate(beta, tols[0], previous, false)
	for k := 1; k < len(tols) && err == nil && math.Abs(x-n.rates[0]) < 3*tols[k-1]*x; k++ { // the sign is within the error
		n, err = s.evaluate(beta, tols[k], n, false)
	}
	if errors.Is(err, meanfield.ErrUnresolvedLaw) {
		s.recordUnresolved(err)
		return &sample{x: x, isMetastable: errors.Is(err, meanfield.ErrMetastableLaw)}, nil
	} else if err != nil {
		return nil, err
	}
	return &sample{network: n, x: x, value: x - n.rates[0], slope: floats.Sum(n.computeJacobian()[0])}, nil
}

// bracketRoots samples a grid up to the bound on β. Without a bound it doubles β until G is positive and rising far above the last root.
func (s *uniformScan) bracketRoots() error {
	const intervalCount, maxDoublingCount = 8, 12
	s.IsBounded, s.MaxBeta = !math.IsInf(s.MaxRate, 1), s.MaxRate*(1+1e-3)
	if !s.IsBounded {
		s.MaxBeta = 2 * max(s.RateScale, 0.5)
	}
	var last *sample
	var previous *network
	for j, failureCount := 0, 0; j <= intervalCount+maxDoublingCount; j++ {
		if j > intervalCount {
			isFarAboveRoots := len(s.roots) > 0 && s.MaxBeta > 8*s.roots[len(s.roots)-1].beta[0]
			if s.IsBounded || failureCount > 0 || j > intervalCount+2 && isFarAboveRoots && last.value > 0 && last.slope > 0 {
				break
			}
			s.MaxBeta *= 2
		}
		next, err := s.sampleAt(s.MaxBeta*math.Pow(min(1, float64(j)/intervalCount), 2), previous)
		switch {
		case err != nil:
			return err
		case next.isMetastable:
		case next.network == nil:
			if failureCount++; failureCount > 1 && previous != nil {
				s.MaxBeta, s.IsBounded = previous.beta[0], false
				return nil
			}
		case next.value == 0 || j == 0 && next.value > -1e-15:
			s.roots = append(s.roots, next.network)
		}
		if j > 0 {
			if err := s.scanInterval(last, next); err != nil {
				return err
			}
		}
		if next.network != nil {
			previous, failureCount = next.network, 0
		}
		last = next
	}
	return nil
}

// scanInterval bisects until the values and slopes at the ends show that G stays away from 0, or that it is monotonic
// and Newton's method finds its root.
func (s *uniformScan) scanInterval(left, right *sample) error {
	width, rise := right.x-left.x, right.value-left.value
	if left.network == nil || right.network == nil {
		if cmp.Or(left.network, right.network) == nil || !left.isMetastable && !right.isMetastable || width < 1e-3*s.RateScale {
			return nil
		}
		return s.bisectInterval(left, right) // a root may lie next to the unresolved range
	}
	mismatch := max(math.Abs(width*left.slope-rise), math.Abs(width*right.slope-rise))
	hasRoot := left.value != 0 && right.value != 0 && (left.value < 0) != (right.value < 0)
	isMonotonic, isShortest := mismatch < 0.4*math.Abs(rise), width <= s.Tol*max(10, right.x)
	if !hasRoot && (isMonotonic || isShortest || min(math.Abs(left.value), math.Abs(right.value)) >= mismatch/2) {
		return nil
	}
	if hasRoot && (isMonotonic || isShortest) {
		t := -left.value / rise
		x := left.x + t*width
		if isMonotonic { // inverse cubic Hermite interpolation
			x += t * (1 - t) * ((1-t)*(rise/left.slope-width) - t*(rise/right.slope-width))
		}
		root, err := ignoreFailure(s.solveFrom(slices.Repeat([]float64{x}, len(s.External)), s.Tol, left.network))
		switch {
		case err != nil:
			return err
		case root != nil && math.Abs(root.beta[0]-x) <= width+searchTol:
			s.roots = append(s.roots, root)
			return nil
		case isShortest:
			s.Err = cmp.Or(s.Err, fmt.Errorf("%w: the rate jumps across beta = %.6g, by more than tol allows", meanfield.ErrUnresolvedLaw, x))
			return nil
		}
	}
	return s.bisectInterval(left, right)
}

func (s *uniformScan) bisectInterval(left, right *sample) error {
	middle, err := s.sampleAt((left.x+right.x)/2, cmp.Or(left.network, right.network))
	if err != nil {
		return err
	}
	if middle.network != nil && middle.value == 0 {
		s.roots = append(s.roots, middle.network)
	}
	return cmp.Or(s.scanInterval(left, middle), s.scanInterval(middle, right))
}
