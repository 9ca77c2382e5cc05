package stationary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// The steps along a branch, in units in which the range of the parameter and that of β are about 1.
const (
	maxStep, minStep = 0.06, 1e-6
	maxPointCount    = 2000
	minTangentCosine = 0.98
	maxChordOffset   = maxStep / 20 // of a branch from the chord of a step, given minTangentCosine
)

// A Point is a state at a value of the parameter.
type Point struct {
	*State
	Value float64
}

// A Branch is a curve of states.
type Branch struct {
	Points []Point
	// Err says why the branch ends inside the range. It is nil if the branch leaves the range or reaches β = 0.
	Err error
}

// A BifurcationKind says how eigenvalues cross the imaginary axis.
type BifurcationKind string

// The kinds of bifurcation.
const (
	Fold        BifurcationKind = "fold"   // a real eigenvalue, where the branch turns back
	BranchPoint BifurcationKind = "branch" // a real eigenvalue, where another branch meets this one
	Hopf        BifurcationKind = "hopf"   // a complex pair
)

// A Bifurcation is a point at which the number of unstable eigenvalues changes.
type Bifurcation struct {
	Kind      BifurcationKind
	Value     float64
	Beta      []float64 // by type
	MeanBeta  float64
	Frequency float64 // the angular frequency of a Hopf point, else 0
	// It lies on Branches[Branch], between Points[Point−1] and Points[Point].
	Branch, Point int
}

// A Diagram is the result of [Continue].
type Diagram struct {
	Branches     []Branch
	Bifurcations []Bifurcation // by increasing value
	Searches     [2]Search     // at from and at to
	IsDiscrete   bool          // no states lie between the points of a branch
}

// Continue follows states along a parameter by pseudo-arclength continuation. It starts from every state at either end
// of the range, and then from any other in the middle of each interval between the ends and the branch points.
// buildModel must be safe for concurrent use, and is called only with values in the range.
func Continue(ctx context.Context, buildModel func(value float64) (Model, error), from, to float64, settings Settings) (*Diagram, error) {
	if from == to || !fault.IsFinite(to-from) {
		return nil, &fault.Input{Field: "range", Value: fmt.Sprintf("%g:%g", from, to), Expected: "two different finite ends"}
	}
	c, diagram := &continuation{ctx: ctx, buildModel: buildModel, from: from, to: to, settings: settings}, new(Diagram)
	var roots [2][]*network
	var isolated []Branch
	for end := range roots {
		p, err := c.buildEndProblem(end, &isolated)
		if err != nil {
			return nil, err
		}
		if roots[end], diagram.Searches[end], err = p.findRoots(); err != nil {
			return nil, err
		}
		for _, root := range roots[end] {
			c.betaScale = max(c.betaScale, floats.Norm(root.beta, 2))
		}
		c.settings, c.maxBeta = p.Settings, max(c.maxBeta, diagram.Searches[end].MaxBeta)
	}
	c.betaScale = cmp.Or(c.betaScale, 1)
	for end := range roots {
		if err := c.followRoots(diagram, roots[end], float64(end)); err != nil {
			return nil, err
		}
	}
	bounds := []float64{0, 1}
	for _, b := range diagram.Bifurcations {
		if b.Kind == BranchPoint && slices.Max(b.Beta) > 0 {
			bounds = append(bounds, (b.Value-c.from)/(c.to-c.from))
		}
	}
	slices.Sort(bounds)
	for i := 1; i < len(bounds); i++ {
		u := bounds[i-1] + 0.4937*(bounds[i]-bounds[i-1]) // not a round number, which may be a bifurcation
		p, err := c.buildProblem(u)
		if err != nil {
			return nil, err
		}
		if interior, _, err := p.findRoots(); err == nil { // an unresolved law also ends the branches, which report it
			_ = c.followRoots(diagram, interior, u)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	diagram.Branches = append(diagram.Branches, isolated...)
	slices.SortStableFunc(diagram.Bifurcations, func(a, b Bifurcation) int { return cmp.Compare(a.Value, b.Value) })
	return diagram, nil
}

// A continuation works in the coordinates (β/betaScale, u), where the parameter is from + u (to − from).
type continuation struct {
	ctx                 context.Context
	buildModel          func(float64) (Model, error)
	from, to, betaScale float64
	maxBeta             float64 // of the searches
	settings            Settings
	paths               [][]*node // of the branches so far
}

// A node is a root on a branch.
type node struct {
	*network
	u         float64
	tangent   []float64 // of length 1
	curvature []float64 // the derivative of the tangent; nil at the first node
}

func (c *continuation) getValue(u float64) float64 { return (1-u)*c.from + u*c.to }

func (c *continuation) buildProblem(u float64) (*problem, error) {
	model, err := c.buildModel(min(max(c.getValue(u), min(c.from, c.to)), max(c.from, c.to)))
	if err != nil {
		return nil, err
	}
	return newProblem(c.ctx, model, c.settings)
}

// buildEndProblem returns the problem at the end 0 or 1 of the range. If the states jump at that end, as they do at p = 1,
// it appends them to isolated as branches of one point, and moves the end slightly inwards.
func (c *continuation) buildEndProblem(end int, isolated *[]Branch) (*problem, error) {
	const gap = 1e-4
	u := float64(end)
	p, err := c.buildProblem(u)
	if err != nil || !p.IsReducible {
		return p, err
	}
	inner, err := c.buildProblem(math.Abs(u - gap))
	if err != nil || inner.IsReducible {
		return p, err
	}
	result, err := FindStates(c.ctx, p.model, c.settings)
	if err != nil {
		return nil, err
	}
	for _, state := range result.States {
		*isolated = append(*isolated, Branch{Points: []Point{{state, c.getValue(u)}}})
	}
	*[...]*float64{&c.from, &c.to}[end] = c.getValue(math.Abs(u - gap))
	return inner, nil
}

func (c *continuation) evaluate(beta []float64, u float64, previous *network) (*network, error) {
	p, err := c.buildProblem(u)
	if err != nil {
		return nil, err
	}
	return p.evaluate(beta, previous.tol, previous, false)
}

// correctPoint returns the root on the hyperplane through (beta, u) with the given normal.
func (c *continuation) correctPoint(beta []float64, u float64, normal []float64, previous *network) (*node, error) {
	const maxIterationCount = 8
	size, lastNorm, correction := len(beta), math.Inf(1), 0.0
	var derivative []float64 // ∂G/∂u
	for iteration := range maxIterationCount {
		if u < 0 || u > 1 {
			break
		}
		n, err := c.evaluate(beta, u, previous)
		if err != nil {
			return nil, err
		}
		residual := n.computeResidual()
		norm := floats.Norm(residual, math.Inf(1))
		isConverged := norm <= n.tol/10 || norm <= n.tol && norm > lastNorm/4
		if iteration == 0 || isConverged && correction > 1e-3 {
			h := math.Copysign(min(max(1e-5, 100*n.Tol), 1e-4), 0.5-u)
			shifted, err := c.evaluate(beta, u+h, n)
			if err != nil {
				return nil, err
			}
			derivative = scaleVector(1/h, subtract(n.rates, shifted.rates))
		}
		rows := n.computeJacobian()
		for i, row := range rows {
			rows[i] = append(slices.Clip(scaleVector(c.betaScale, row)), derivative[i])
		}
		bordered := factorizeDense(append(rows, slices.Clone(normal)))
		if isConverged {
			tangent := bordered.solve(append(make([]float64, size), 1))
			if tangent == nil { // exactly at a branch point
				tangent = slices.Clone(normal)
			}
			return &node{network: n, u: u, tangent: scaleVector(1/computeNorm(tangent...), tangent)}, nil
		}
		step := bordered.solve(append(residual, 0))
		if step == nil || norm > 2*lastNorm || computeNorm(step...) > 4*maxStep {
			break
		}
		correction += computeNorm(step...)
		if beta, previous, lastNorm = addStep(beta, -c.betaScale, step[:size]), n, norm; math.Abs(normal[size]) != 1 {
			u -= step[size]
		}
	}
	return nil, errNoConvergence
}

// takeStep returns the root at the distance step from a node, or at the end of the range if that is nearer.
func (c *continuation) takeStep(from *node, step float64) (*node, error) {
	size, normal, direction := len(from.beta), from.tangent, slices.Clone(from.tangent)
	addScaled(direction, step/2, from.curvature)
	u := from.u + step*direction[size]
	if end := math.Round(min(max(u, 0), 1)); (u-end)*(2*end-1) > -1e-9 && direction[size]*(2*end-1) > 0 {
		u, step, normal = end, (end-from.u)/direction[size], append(make([]float64, size), 2*end-1)
	}
	next, err := c.correctPoint(addStep(from.beta, step*c.betaScale, direction[:size]), u, normal, from.network)
	if err == nil && step > 1e-3 { // over a shorter step the difference is noise
		next.curvature = scaleVector(1/step, subtract(next.tangent, from.tangent))
	}
	return next, err
}

func (c *continuation) measureDistance(a, b *node) float64 {
	return math.Hypot(floats.Distance(a.beta, b.beta, 2)/c.betaScale, a.u-b.u)
}

// measureOffset returns the distance of a node from the chord between a and b.
func (c *continuation) measureOffset(n, a, b *node) float64 {
	toA, toB, length := c.measureDistance(n, a), c.measureDistance(n, b), c.measureDistance(a, b)
	along := (toA*toA - toB*toB + length*length) / (2 * length)
	if !(along > 0 && along < length) {
		return min(toA, toB)
	}
	return math.Sqrt(max(0, toA*toA-along*along))
}

// isTraced reports whether a root lies on one of the paths. At an end of the range, that is one of their nodes.
func (c *continuation) isTraced(root *node) bool {
	for _, path := range c.paths {
		for i, n := range path {
			if root.u == n.u && root.isNearAny([]*network{n.network}, 100*n.Tol) || i > 0 && !root.isAtEnd() && c.measureOffset(root, path[i-1], n) < maxChordOffset {
				return true
			}
		}
	}
	return false
}

func (n *node) isAtEnd() bool { return n.u == 0 || n.u == 1 }

// followRoots adds a branch for each root at u that lies on none yet.
func (c *continuation) followRoots(diagram *Diagram, roots []*network, u float64) error {
	for _, root := range roots {
		if c.isTraced(&node{network: root, u: u}) {
			continue
		}
		nodes, err := c.traceBranch(root, u, math.Copysign(1, 0.5-u))
		if len(nodes) > 0 && !nodes[0].isAtEnd() && (len(nodes) == 1 || nodes[0] != nodes[len(nodes)-1]) {
			backward, backwardErr := c.traceBranch(root, u, -math.Copysign(1, 0.5-u))
			for _, n := range backward {
				scaleVector(-1, n.tangent)
			}
			slices.Reverse(backward)
			nodes, err = append(backward[:max(1, len(backward))-1], nodes...), cmp.Or(err, backwardErr)
		}
		c.paths = append(c.paths, nodes)
		if c.addBranch(diagram, nodes, err); c.ctx.Err() != nil {
			return context.Cause(c.ctx)
		}
	}
	return nil
}

// traceBranch follows a branch from u in the direction ±1. It returns the nodes so far with an error.
// A closed branch ends with its first node.
func (c *continuation) traceBranch(root *network, u, direction float64) (nodes []*node, err error) {
	last, err := c.correctPoint(root.beta, u, append(make([]float64, len(root.beta)), direction), root)
	if err != nil {
		return nil, fmt.Errorf("it cannot start at %g: %w", c.getValue(u), err)
	}
	nodes = append(nodes, last)
	for step := maxStep / 2; len(nodes) < maxPointCount; {
		for i, rate := range last.rates {
			if rate == 0 && last.tangent[i] < -1e-6 { // the branch continues at negative rates
				return nodes, nil
			}
		}
		next, err := c.takeStep(last, step)
		if err == nil && next.hasFallenSilent(last) {
			if step < 1e-3 {
				return nodes, nil
			}
			err = errNoConvergence
		}
		maxDistance := 1.1 * step
		if slices.Min(last.beta) == 0 { // the gain of a silent type is that of s = −1, which is not the limit along the branch
			maxDistance = max(maxDistance, 1e-4)
		}
		if err == nil && (floats.Dot(next.tangent, last.tangent) < minTangentCosine && step > 1e-4 || c.measureDistance(last, next) > maxDistance) {
			err = errors.New("the branch is not smooth")
		}
		if err != nil {
			if step /= 2; step < minStep || c.ctx.Err() != nil {
				return nodes, fmt.Errorf("it ends at %g, where beta = %g: %w", c.getValue(last.u), computeMean(last.beta), err)
			}
			continue
		}
		if floats.Dot(next.tangent, last.tangent) > (2+minTangentCosine)/3 {
			step = min(1.6*step, maxStep)
		}
		if first := nodes[0]; (last.u-u)*direction < 0 && (next.u-u)*direction >= 0 && c.measureOffset(first, last, next) < maxChordOffset {
			return append(nodes, first), nil
		}
		if last, nodes = next, append(nodes, next); last.isAtEnd() {
			return nodes, nil
		}
		if slices.Max(last.beta) > 10*c.maxBeta {
			return nodes, fmt.Errorf("it ends at %g, where beta = %g is ten times the largest that was sought", c.getValue(last.u), slices.Max(last.beta))
		} else if norm := floats.Norm(last.beta, 2); norm > 3*c.betaScale { // the steps would be too short
			c.betaScale = 2 * norm
			return c.traceBranch(root, u, direction)
		}
	}
	return nodes, fmt.Errorf("it ends at %g, after %d points", c.getValue(last.u), maxPointCount)
}

// hasFallenSilent reports whether the step has landed on a branch where a type that was active has no input at all.
func (n *node) hasFallenSilent(previous *node) bool {
	for i, rate := range n.rates {
		if rate == 0 && previous.rates[i] > 0 && !n.isAtEnd() {
			return true
		}
	}
	return false
}

// addBranch analyzes the nodes, and locates the bifurcations between them.
func (c *continuation) addBranch(diagram *Diagram, nodes []*node, traceErr error) {
	states, err := mapParallel(c.settings.Threads, nodes, (*node).analyzeState)
	if failed := slices.Index(states, nil); failed >= 0 {
		states, traceErr = states[:failed], fmt.Errorf("it ends at %g: %w", c.getValue(nodes[failed].u), err)
	}
	branch := Branch{Err: traceErr}
	for i, state := range states {
		branch.Points = append(branch.Points, Point{state, c.getValue(nodes[i].u)})
		if i == 0 {
			continue
		}
		counts := []int{states[i-1].UnstableCount, state.UnstableCount}
		for rank := slices.Min(counts); rank < slices.Max(counts); {
			b, multiplicity, err := c.locateBifurcation(nodes[i-1], nodes[i], rank, slices.Max(counts)-slices.Min(counts) == 1)
			if err != nil {
				branch.Err = cmp.Or(branch.Err, fmt.Errorf("a bifurcation between %g and %g was not located: %w", branch.Points[i-1].Value, branch.Points[i].Value, err))
				break
			}
			b.Branch, b.Point, rank = len(diagram.Branches), i, rank+multiplicity
			isSame := func(other Bifurcation) bool { // seen from the other branch
				return other.Kind == b.Kind && max(math.Abs(other.Value-b.Value), floats.Distance(other.Beta, b.Beta, math.Inf(1))) < 100*c.settings.Tol
			}
			if b.Kind != BranchPoint || !slices.ContainsFunc(diagram.Bifurcations, isSame) {
				diagram.Bifurcations = append(diagram.Bifurcations, b)
			}
		}
	}
	diagram.Branches = append(diagram.Branches, branch)
}

// locateBifurcation finds where the eigenvalue of the given rank from the right crosses the axis between two nodes, and how
// many cross with it. For a simple real one it finds the zero of det M(0). It uses regula falsi in the arclength.
func (c *continuation) locateBifurcation(left, right *node, rank int, isSimple bool) (b Bifurcation, multiplicity int, err error) {
	reference, _ := left.computeDeterminant()
	var eigenvalues []ritzValue // of the last evaluation
	evaluateTestFunction := func(n *node) (float64, error) {
		if isSimple {
			logarithm, sign := n.computeDeterminant()
			return sign * math.Exp(logarithm-max(reference, -700)), nil
		}
		s, err := n.findSpectrum()
		if eigenvalues = s.values; err != nil || rank >= len(eigenvalues) {
			return 0, cmp.Or(err, errors.New("its eigenvalue did not converge"))
		}
		return real(eigenvalues[rank].value), nil
	}
	size := len(left.beta)
	chord := append(scaleVector(1/c.betaScale, subtract(right.beta, left.beta)), right.u-left.u)
	length := computeNorm(chord...)
	ends, positions, values := [2]*node{left, right}, [2]float64{0, 1}, [2]float64{}
	for k, n := range ends {
		if values[k], err = evaluateTestFunction(n); err != nil {
			return b, 0, err
		}
	}
	// A node may lie on the bifurcation to within rounding, so that the signs are equal.
	if values[0]*values[1] > 0 && min(math.Abs(values[0]), math.Abs(values[1])) > 1e-3*math.Abs(values[1]-values[0]) {
		return b, 0, errors.New("no eigenvalue changes its sign")
	}
	for iteration := 0; ; iteration++ {
		fraction := values[1] / (values[1] - values[0])
		beta := addStep(ends[1].beta, fraction, subtract(ends[0].beta, ends[1].beta))
		u, position := ends[1].u+fraction*(ends[0].u-ends[1].u), positions[1]+fraction*(positions[0]-positions[1])
		if math.Abs(position-positions[1])*length < c.settings.Tol {
			b = Bifurcation{Kind: BranchPoint, Value: c.getValue(u), Beta: beta, MeanBeta: computeMean(beta)}
			break
		} else if iteration == 60 {
			return b, 0, errNoConvergence
		}
		previous := *ends[1].network
		previous.tol = c.settings.Tol / 30 // the eigenvalue may cross slowly
		next, err := c.correctPoint(beta, u, scaleVector(1/length, slices.Clone(chord)), &previous)
		if err != nil {
			return b, 0, err
		}
		value, err := evaluateTestFunction(next)
		if err != nil {
			return b, 0, err
		}
		if value*values[1] < 0 {
			ends[0], positions[0], values[0] = ends[1], positions[1], values[1]
		} else if shrinkage := 1 - value/values[1]; shrinkage > 0 { // the variant of Anderson and Björck
			values[0] *= shrinkage
		} else {
			values[0] /= 2
		}
		ends[1], positions[1], values[1] = next, position, value
	}
	if left.tangent[size]*right.tangent[size] < 0 && math.Abs(ends[1].tangent[size]) < 0.01 {
		b.Kind = Fold
	}
	if isSimple {
		return b, 1, nil
	}
	for _, v := range eigenvalues[rank:] {
		if math.Abs(real(v.value)-real(eigenvalues[rank].value)) <= c.settings.Tol {
			multiplicity++
		}
	}
	if frequency := math.Abs(imag(eigenvalues[rank].value)); frequency > 100*c.settings.Tol {
		b.Kind, b.Frequency = Hopf, frequency
	}
	return b, multiplicity, nil
}
