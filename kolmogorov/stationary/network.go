package stationary

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// An equilibrium is the stationary law of one population under constant inputs. It is immutable.
type equilibrium struct {
	generator
	law     []float64
	rate    float64
	sources [][]float64 // C π, by channel
	gains   []float64   // χ(0), by channel
}

// solveEquilibrium starts from an operator, which may be nil, and adapts it to the law until it meets tol, unless isFixed.
func (p *problem) solveEquilibrium(population meanfield.Population, operator *meanfield.Operator, inputs meanfield.Inputs, tol float64, isFixed bool) (_ *equilibrium, err error) {
	const maxAdaptationCount, bytesPerState, bytesPerFactorEntry = 200, 1000, 32
	if !isFixed {
		if operator, err = population.Discretize(inputs, tol, operator); err != nil {
			return nil, err
		}
	}
	for range maxAdaptationCount {
		if err := p.ctx.Err(); err != nil {
			return nil, err
		}
		if need := int64(len(operator.Intensity))*bytesPerState + countFactorEntries(operator)*bytesPerFactorEntry; need > p.MaxMemory {
			return nil, fmt.Errorf("%w: it needs %s, and the memory limit is %s", meanfield.ErrUnresolvedLaw, fault.FormatBytes(need), fault.FormatBytes(p.MaxMemory))
		}
		e := &equilibrium{generator: generator{operator, inputs}, law: make([]float64, len(operator.Intensity))}
		static := newResolvent(e.generator, staticShift)
		e.law[operator.Blocks[len(operator.Blocks)/2].Entry] = 1
		if e.law = static.solve(e.law); !fault.IsFinite(sum(scaleVector(1/sum(e.law), e.law))) {
			break
		}
		if !isFixed {
			if operator, err = operator.Adapt(e.law, inputs, tol); err != nil {
				return nil, err
			} else if operator != nil {
				continue
			}
		}
		for channel := range p.Weights {
			e.sources = append(e.sources, e.applyChannel(channel, e.law))
		}
		e.rate, e.gains = max(0, floats.Dot(e.Intensity, e.law)), computeResponse(e, static)
		return e, nil
	}
	return nil, fmt.Errorf("%w under the input %.6g", meanfield.ErrUnresolvedLaw, inputs[0])
}

// computeResponse returns χ by channel, at the z of the resolvent.
func computeResponse[T scalar](e *equilibrium, r *resolvent[T]) (response []T) {
	for _, source := range e.sources {
		response = append(response, dot(e.Intensity, r.apply(toScalars[T](source), e.law)))
	}
	return response
}

// A network holds every population under the inputs that beta produces. It is stationary if rates equals beta.
type network struct {
	*problem
	tol         float64 // to which the discretizations are adapted
	beta, rates []float64
	equilibria  []*equilibrium // by population; equal ones are shared
}

// evaluate returns the network at beta. It starts from the operators of previous, which may be nil, and keeps them if isFixed.
func (p *problem) evaluate(beta []float64, tol float64, previous *network, isFixed bool) (*network, error) {
	n := &network{problem: p, tol: tol, beta: beta, rates: make([]float64, len(beta)), equilibria: make([]*equilibrium, len(p.Populations))}
	var operator *meanfield.Operator
	for i, population := range p.Populations {
		inputs := meanfield.Inputs{p.External[population.Type]}
		for channel, weights := range p.Weights {
			inputs[channel] += weights.Input(population.Type, beta)
		}
		for j, other := range n.equilibria[:i] {
			if floats.Distance(other.inputs[:], inputs[:], 1) <= 1e-14*floats.Norm(inputs[:], 1) && p.Populations[j].Key == population.Key {
				n.equilibria[i] = other
				break
			}
		}
		if previous != nil && len(previous.equilibria) == len(n.equilibria) && previous.table == nil {
			operator = previous.equilibria[i].Operator
		}
		var err error
		switch {
		case n.equilibria[i] != nil:
		case p.table != nil:
			n.equilibria[i], err = p.table.estimateEquilibrium(population, inputs)
		default:
			n.equilibria[i], err = p.solveEquilibrium(population, operator, inputs, tol, isFixed)
		}
		if err != nil {
			return nil, err
		}
		operator = n.equilibria[i].Operator
		n.rates[population.Type] += population.Fraction * n.equilibria[i].rate
	}
	return n, nil
}

// mapEquilibria returns f for each population, and calls it once for those that share an equilibrium.
func mapEquilibria[R any](n *network, f func(*equilibrium) (R, error)) (results []R, err error) {
	results = make([]R, len(n.equilibria))
	for i, e := range n.equilibria {
		if first := slices.Index(n.equilibria, e); first < i {
			results[i] = results[first]
		} else if err = n.ctx.Err(); err != nil {
			return nil, err
		} else if results[i], err = f(e); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// averageByType returns, for each type, the mean of f over its neurons.
func averageByType[T scalar](n *network, f func(*equilibrium) ([]T, error)) ([][]T, error) {
	values, err := mapEquilibria(n, f)
	means := make([][]T, len(n.beta))
	for i, value := range values {
		population := n.Populations[i]
		if means[population.Type] == nil {
			means[population.Type] = make([]T, len(value))
		}
		addScaled(means[population.Type], toScalar[T](population.Fraction), value)
	}
	return means, err
}

// buildReturnDifference returns the rows of M = I − Σ_c diag(χ_c) W_c, given χ by type and channel.
func buildReturnDifference[T scalar](p *problem, response [][]T) [][]T {
	m := newMatrix[T](len(response), len(response))
	for i, row := range m {
		row[i] = 1
		for channel, graph := range p.Weights {
			sources, weights := graph.Inputs(i)
			for n, j := range sources {
				row[j] -= response[i][channel] * toScalar[T](weights[n])
			}
		}
	}
	return m
}

// computeJacobian returns the rows of ∂G/∂β = M(0).
func (n *network) computeJacobian() [][]float64 {
	gains := newMatrix[float64](len(n.beta), len(n.Weights))
	for i, population := range n.Populations {
		addScaled(gains[population.Type], population.Fraction, n.equilibria[i].gains)
	}
	return buildReturnDifference(n.problem, gains)
}

// computeDeterminant returns log |det M(0)|, and the sign.
func (n *network) computeDeterminant() (logarithm, sign float64) {
	z := factorizeDense(n.computeJacobian()).computeLogDeterminant()
	return real(z), math.Cos(imag(z))
}

func (n *network) computeResidual() []float64 { return subtract(n.beta, n.rates) }

var errNoConvergence = errors.New("the Newton iteration did not converge")

// addStep returns beta + length·step, clamped at 0. Types that were equal stay equal if only rounding separates them,
// so that they keep sharing an equilibrium.
func addStep(beta []float64, length float64, step []float64) []float64 {
	next, noise := make([]float64, len(beta)), 1e-6*math.Abs(length)*floats.Norm(step, math.Inf(1))
	for i := range next {
		if next[i] = beta[i] + length*step[i]; next[i] <= 1e-10*beta[i] || next[i] < 1e-15 {
			next[i] = 0
		}
		for j := range i {
			if beta[j] == beta[i] && math.Abs(next[j]-next[i]) <= noise+1e-13*next[i] {
				next[i] = next[j]
				break
			}
		}
	}
	return next
}

// computeNewtonStep returns M(0)⁻¹G, or nil. With many types it regularizes a nearly singular M(0), such as that of a
// bump that may lie anywhere on a ring.
func (n *network) computeNewtonStep(residual []float64) []float64 {
	const minSingularValue = 0.01
	step := factorizeDense(n.computeJacobian()).solve(residual)
	if len(n.beta) <= maxPermutedTypeCount || step != nil && minSingularValue*computeNorm(step...) <= computeNorm(residual...) {
		return step
	}
	rows := n.computeJacobian()
	for i, row := range rows {
		row[i] += minSingularValue
	}
	return factorizeDense(rows).solve(residual)
}

// solveNewton returns the root that a damped Newton iteration reaches from n.
func (n *network) solveNewton(isFixed bool) (*network, error) {
	const maxEvaluationCount = 40
	for count := 0; count < maxEvaluationCount; {
		residual := n.computeResidual()
		step := n.computeNewtonStep(residual)
		if step == nil {
			break
		}
		size, norm := floats.Norm(step, math.Inf(1)), floats.Norm(residual, 2)
		if max(size, norm) <= n.tol/10 && (slices.Min(n.beta) > 100*size || size < 1e-15) {
			return n, nil
		}
		for length := min(1, (n.RateScale+slices.Max(n.beta))/size); ; length /= 3 {
			next, err := n.evaluate(addStep(n.beta, -length, step), n.tol, n, isFixed)
			if count++; err != nil && !errors.Is(err, meanfield.ErrUnresolvedLaw) {
				return nil, err
			}
			nextNorm := math.Inf(1)
			if err == nil {
				nextNorm = floats.Norm(next.computeResidual(), 2)
			}
			if !(nextNorm < 0.6*norm) && floats.Norm(residual, math.Inf(1)) <= n.tol { // the noise of the discretization
				return n, nil
			}
			if nextNorm < norm {
				n = next
				break
			}
			if length*size < n.tol || length < 0.005 {
				if n.table != nil && norm < 0.02*floats.Norm(n.beta, 2) { // the error of the table may hide a pair of roots
					return n, nil
				}
				return nil, errNoConvergence
			}
		}
	}
	return nil, errNoConvergence
}

// refine returns the root on a finer discretization.
func (n *network) refine() (*network, error) {
	refined, err := mapEquilibria(n, func(e *equilibrium) (*equilibrium, error) {
		operator, err := e.Refine()
		return &equilibrium{Operator: operator}, err
	})
	if err != nil {
		return nil, err
	}
	start, err := n.evaluate(n.beta, n.tol, &network{problem: n.problem, equilibria: refined}, true)
	if err != nil {
		return nil, err
	}
	root, err := start.solveNewton(true)
	if errors.Is(err, errNoConvergence) && floats.Distance(start.rates, n.rates, 1) <= n.tol { // M(0) is singular
		return start, nil
	}
	return root, err
}

// expand returns the network at the same β, on a state space that has the given detail.
func (n *network) expand(detail meanfield.Detail) (*network, error) {
	system, err := n.model.BuildSystem(detail)
	if err != nil {
		return nil, err
	}
	if detail == meanfield.MeanDetail && slices.EqualFunc(system.Populations, n.Populations, func(a, b meanfield.Population) bool { return a.Key == b.Key }) {
		return n, nil
	}
	return (&problem{System: system, Settings: n.Settings, ctx: n.ctx}).evaluate(n.beta, max(n.tol/1e4, 1e-13), nil, false)
}

func (n *network) computeMeans() ([][]float64, error) {
	detailed, err := n.expand(meanfield.MeanDetail)
	if err != nil {
		return nil, err
	}
	return averageByType(detailed, func(e *equilibrium) ([]float64, error) { return e.ComputeMeans(e.law, e.inputs), nil })
}
