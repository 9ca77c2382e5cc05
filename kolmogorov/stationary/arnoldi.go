package stationary

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
)

// An arnoldi process builds an orthonormal basis V and the columns of H, such that T V_j = Σ_i H_ij V_i.
// It may have several start vectors.
type arnoldi struct {
	apply   func([]float64) []float64
	basis   columnSet[float64]
	columns [][]float64
	work    []float64
}

// add returns the coordinates of x, and appends to the basis what that lacks of it.
func (a *arnoldi) add(x []float64) []float64 {
	size, initialNorm := len(a.basis), computeNorm(x...)
	a.work = slices.Grow(a.work[:0], len(x)+maxColumnCount)
	coordinates, projection, step := make([]float64, size+1), a.work[:len(x)], slices.Grow(a.work[len(x):len(x)], size)[:size]
	for range 2 { // classical Gram-Schmidt needs a second pass
		for i, vector := range a.basis {
			step[i] = floats.Dot(vector, x)
		}
		a.basis.multiply(projection, step)
		floats.Sub(x, projection)
		floats.Add(coordinates[:size], step)
	}
	if coordinates[size] = computeNorm(x...); !(coordinates[size] > 1e-11*initialNorm) {
		return coordinates[:size]
	}
	a.basis = append(a.basis, scaleVector(1/coordinates[size], x))
	return coordinates
}

// extend computes columns until there are count, or the basis spans an invariant subspace.
func (a *arnoldi) extend(count int) {
	for len(a.columns) < min(count, len(a.basis)) {
		a.columns = append(a.columns, a.add(a.apply(a.basis[len(a.columns)])))
	}
}

// A reducedModel is the projection of T = (σ − A)⁻¹ of one population on a Krylov space that contains each T C π.
type reducedModel struct {
	arnoldi
	shift    float64
	sources  [][]float64  // the coordinates of T C π, by channel
	response []float64    // χ(σ), by channel
	readout  []float64    // λ·T V_j
	entries  []complex128 // of the last matrix of estimateResponse
}

func newReducedModel(e *equilibrium, shift float64) *reducedModel {
	r, m := newResolvent(e.generator, shift), &reducedModel{shift: shift}
	solve := func(source []float64) (u []float64, response float64) { // u is in units of the scales
		u = r.apply(source, e.law)
		if response = floats.Dot(e.Intensity, u); e.Scales != nil {
			floats.Div(u, e.Scales)
		}
		return u, response
	}
	for _, source := range e.sources {
		u, response := solve(source)
		m.response, m.sources = append(m.response, response), append(m.sources, m.add(u))
	}
	// The random start reaches the modes that the inputs do not excite.
	random, noise := rand.New(rand.NewPCG(1, 1)), make([]float64, len(e.law))
	for j := range noise {
		noise[j] = random.NormFloat64() * math.Sqrt(math.Abs(e.law[j])+math.Abs(e.sources[0][j]))
	}
	addScaled(noise, -sum(noise), e.law)
	start, _ := solve(noise)
	m.add(start)
	m.apply = func(x []float64) []float64 {
		if e.Scales != nil {
			x = floats.MulTo(noise, x, e.Scales)
		}
		u, response := solve(x)
		m.readout = append(m.readout, response)
		return u
	}
	return m
}

// estimateResponse returns χ(z) by channel from the Galerkin solution of (I + (z − σ) T) u = T C π, and the relative residual.
func (m *reducedModel) estimateResponse(z complex128) (response []complex128, residual float64) {
	size, offset := len(m.columns), z-complex(m.shift, 0)
	m.entries = append(m.entries[:0], make([]complex128, len(m.basis)*size)...)
	rows := splitRows(m.entries, len(m.basis))
	for j, column := range m.columns {
		for i, value := range column {
			rows[i][j] = offset * complex(value, 0)
		}
		rows[j][j]++
	}
	factors := factorizeDense(rows[:size])
	for channel, source := range m.sources {
		u := factors.solve(toScalars[complex128](append(slices.Clip(source), make([]float64, size-len(source))...)))
		if u == nil {
			return nil, math.Inf(1)
		}
		for _, row := range rows[size:] {
			residual += cmplx.Abs(multiplyRow(row, u)) / max(computeNorm(u...), 1e-300)
		}
		response = append(response, complex(m.response[channel], 0)-offset*dot(m.readout, u))
	}
	return response, residual
}

// A ritzValue approximates an eigenvalue of J. Its error is about the residual.
type ritzValue struct {
	value           complex128
	residual, shift float64
}

// isEdge reports whether the value is the edge of the continuous spectrum.
func (v ritzValue) isEdge() bool { return v.shift == 0 }

func (v ritzValue) measureDistance() float64 { return cmplx.Abs(v.value - complex(v.shift, 0)) }

// A mode is a part of the linearisation that is independent of the others.
type mode struct {
	*problem
	multiplicity int // of each eigenvalue
}

// listRitzValues couples the reduced models of the populations by Woodbury's formula, (σ − J)⁻¹ = T + T U M(σ)⁻¹ Λ T.
// It uses all reduced coordinates of a small network, and at most vectorCount combinations of a large one.
func (part mode) listRitzValues(models []*reducedModel, vectorCount int) ([]ritzValue, error) {
	typeCount, size, shift := part.Weights[0].TypeCount(), 0, models[0].shift
	response := newMatrix[float64](typeCount, len(part.Weights))
	for i, m := range models {
		size += len(m.columns)
		addScaled(response[part.Populations[i].Type], part.Populations[i].Fraction, m.response)
	}
	feedback := factorizeDense(buildReturnDifference(part.problem, response))
	if size == 0 || feedback.solve(slices.Repeat([]float64{1}, typeCount)) == nil {
		return nil, nil
	}
	var overflows [][]float64 // of each image, the coordinates beyond those that have a column
	outer := arnoldi{apply: func(x []float64) []float64 {
		rates, image, overflow, rest := make([]float64, typeCount), make([]float64, 0, size), []float64(nil), x
		for i, m := range models {
			rates[part.Populations[i].Type] += part.Populations[i].Fraction * floats.Dot(m.readout, rest[:len(m.columns)])
			rest = rest[len(m.columns):]
		}
		copy(rates, feedback.solve(rates))
		for i, m := range models {
			y := make([]float64, len(m.basis))
			for j, column := range m.columns {
				if weight := x[len(image)+j]; weight != 0 {
					addScaled(y, weight, column)
				}
			}
			for channel, source := range m.sources {
				addScaled(y, part.Weights[channel].Input(part.Populations[i].Type, rates), source)
			}
			image, overflow = append(image, y[:len(m.columns)]...), append(overflow, y[len(m.columns):]...)
		}
		overflows = append(overflows, overflow)
		return image
	}}
	if size <= vectorCount {
		for j, unit := range newMatrix[float64](size, size) {
			unit[j] = 1
			outer.columns = append(outer.columns, outer.apply(unit))
		}
	} else {
		random, start := rand.New(rand.NewPCG(1, 1)), make([]float64, size)
		for i := range start {
			start[i] = random.NormFloat64()
		}
		outer.add(start)
		outer.extend(vectorCount)
	}
	count := len(outer.columns)
	projection := mat.NewDense(count, count, nil)
	for j, column := range outer.columns {
		for i, value := range column[:min(count, len(column))] {
			projection.Set(i, j, value)
		}
		overflows[j] = append(overflows[j], sum(column[min(count, len(column)):]))
	}
	var eigen mat.Eigen
	var vectors mat.CDense
	if !eigen.Factorize(projection, mat.EigenRight) {
		return nil, errors.New("the QR iteration for the eigenvalues did not converge")
	}
	eigen.VectorsTo(&vectors)
	var values []ritzValue
	thetas, residual := eigen.Values(nil), make([]complex128, len(overflows[0]))
	roundingError := 1e-13 * cmplxs.Norm(thetas, math.Inf(1))
	for k, theta := range thetas {
		clear(residual)
		for j, overflow := range overflows {
			for i, value := range overflow {
				residual[i] += complex(value, 0) * vectors.At(j, k)
			}
		}
		if norm, magnitude := computeNorm(residual...)+roundingError, cmplx.Abs(theta); magnitude*math.Abs(shift) > 1e-6 {
			values = append(values, ritzValue{complex(shift, 0) - 1/theta, norm / (magnitude * magnitude), shift})
		}
	}
	return slices.Repeat(values, part.multiplicity), part.ctx.Err()
}

// splitModes returns the independent parts of the linearisation.
func (n *network) splitModes() []mode {
	if len(n.beta) == 1 || slices.ContainsFunc(n.equilibria, func(e *equilibrium) bool { return e != n.equilibria[0] }) {
		return []mode{{n.problem, 1}}
	}
	return n.getUniformModes()
}

// listUniformModes returns the modes of types in the same state. If the channels share their eigenvectors, as on a ring,
// each of those is a single type whose weights are its eigenvalues. A complex pair is two types.
func (p *problem) listUniformModes() (modes []mode) {
	typeCount, whole := len(p.External), []mode{{p, 1}}
	gains := slices.Repeat([][]float64{{1, math.Sqrt2}}, typeCount) // this combination has no accidental multiple eigenvalue
	var eigen mat.Eigen
	var vectors mat.CDense
	if !eigen.Factorize(mat.NewDense(typeCount, typeCount, slices.Concat(buildReturnDifference(p, gains)...)), mat.EigenRight) {
		return whole
	}
	eigen.VectorsTo(&vectors)
	var distinct []complex128
	for k, value := range eigen.Values(nil) {
		noise := 1e-10 * max(1, cmplx.Abs(value))
		if index := slices.IndexFunc(distinct, func(other complex128) bool { return cmplx.Abs(value-other) <= noise }); index >= 0 {
			modes[index].multiplicity++
			continue
		} else if imag(value) < -noise {
			continue
		}
		part, system, vector := *p, *p.System, make([]complex128, typeCount)
		for i := range vector {
			vector[i] = vectors.At(i, k)
		}
		system.Weights = nil
		for _, graph := range p.Weights {
			image := make([]complex128, typeCount)
			for i := range image {
				sources, weights := graph.Inputs(i)
				for n, j := range sources {
					image[i] += complex(weights[n], 0) * vector[j]
				}
			}
			mu := cmplxs.Dot(vector, image)
			if addScaled(image, -mu, vector); computeNorm(image...) > 10*noise {
				return whole
			}
			rows := [][]float64{{real(mu)}}
			if imag(value) > noise {
				rows = [][]float64{{real(mu), -imag(mu)}, {imag(mu), real(mu)}}
			}
			graph, _ = coupling.FromMatrix(rows)
			system.Weights, system.Populations = append(system.Weights, graph), p.Populations[:len(rows)]
		}
		part.System = &system
		modes, distinct = append(modes, mode{&part, 1}), append(distinct, value)
	}
	return modes
}
