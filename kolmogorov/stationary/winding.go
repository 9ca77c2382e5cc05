package stationary

import (
	"math"
	"math/cmplx"
	"slices"
)

// computeTransfer returns χ(iω) by type and channel. It solves with a reduced model of the spectrum where that leaves
// a small residual.
func (n *network) computeTransfer(omega float64, s spectrum) ([][]complex128, error) {
	const maxResidual = 3e-3
	return averageByType(n, func(e *equilibrium) ([]complex128, error) {
		if omega == 0 {
			return toScalars[complex128](e.gains), nil
		}
		for _, p := range s.probes {
			if response, residual := p.models[slices.Index(n.equilibria, e)].estimateResponse(complex(0, omega)); residual < maxResidual {
				return response, nil
			}
		}
		return computeResponse(e, newResolvent(e.generator, complex(0, omega))), nil
	})
}

// countUnstableEigenvalues returns −Δ arg det M(iω) / π over ω from 0 to ∞, as χ has no pole with Re z >= 0.
func (n *network) countUnstableEigenvalues(s spectrum, intervalCVs []float64) (int, error) {
	type node struct {
		omega float64
		m     [][]complex128
	}
	evaluate := func(omega float64) (node, error) {
		response, err := n.computeTransfer(omega, s)
		if err != nil {
			return node{}, err
		}
		return node{omega, buildReturnDifference(n.problem, response)}, nil
	}
	var measurePhase func(from, to node, depth int) (float64, error)
	measurePhase = func(from, to node, depth int) (float64, error) {
		if phase, distance := comparePhases(from.m, to.m); distance < 0.6 || depth == 0 {
			return phase, nil
		}
		middle, err := evaluate((from.omega + to.omega) / 2)
		if err != nil {
			return 0, err
		}
		first, err := measurePhase(from, middle, depth-1)
		if err != nil {
			return 0, err
		}
		second, err := measurePhase(middle, to, depth-1)
		return first + second, err
	}

	const maxDepth, maxOctaveCount = 30, 30
	identity := buildReturnDifference(n.problem, newMatrix[complex128](len(n.beta), len(n.Weights)))
	frequencies, total := n.listFrequencies(s, intervalCVs), 0.0
	last, err := evaluate(0)
	for k := 0; err == nil; k++ {
		omega := 2 * last.omega
		if k < len(frequencies) {
			omega = frequencies[k]
		} else if phase, distance := comparePhases(identity, last.m); distance < 0.6 || k > len(frequencies)+maxOctaveCount {
			return max(0, int(math.Round((phase-total)/math.Pi))), nil
		}
		var next node
		var phase float64
		if next, err = evaluate(omega); err == nil {
			phase, err = measurePhase(last, next, maxDepth)
			last, total = next, total+phase
		}
	}
	return 0, err
}

// listFrequencies covers the time scales of the model, the harmonics at which regular firing resonates, and the
// frequencies of the weakly damped eigenvalues.
func (n *network) listFrequencies(s spectrum, intervalCVs []float64) (frequencies []float64) {
	high := n.getFastestRate()
	low := high / 30
	if n.MemoryRate > 0 {
		low = min(low, n.MemoryRate)
	}
	for omega := 2 * high; omega > low/2; omega /= 2.5 {
		frequencies = append(frequencies, omega)
	}
	for i, cv := range intervalCVs {
		for harmonic := 1.0; harmonic*cv < 0.5 && harmonic < 100; harmonic += 0.25 {
			frequencies = append(frequencies, 2*math.Pi*harmonic*n.beta[i])
		}
	}
	for _, v := range s.values {
		if z := v.value; imag(z) > -4*real(z) && imag(z) > 0 {
			frequencies = append(frequencies, imag(z))
		}
	}
	slices.Sort(frequencies)
	last := 0.0
	return slices.DeleteFunc(frequencies, func(omega float64) bool {
		if omega < 1.01*last {
			return true
		}
		last = omega
		return false
	})
}

// comparePhases returns arg det(b a⁻¹), and the maximum norm of b a⁻¹ − I. While that is below 1 every pivot has a
// positive real part, so the sum of their phases has no ambiguity of 2π.
func comparePhases(a, b [][]complex128) (phase, distance float64) {
	transposed := newMatrix[complex128](len(a), len(a))
	for i, row := range a {
		for j, value := range row {
			transposed[j][i] = value
		}
	}
	factors, ratio := factorizeDense(transposed), bandLU[complex128]{len(a), make([]complex128, len(a)*(2*len(a)+1))}
	for i := range b {
		row := factors.solve(b[i])
		if row == nil { // an eigenvalue lies on the axis
			return 0, 0
		}
		copy(ratio.slice(i, 0, len(a)), row)
		row[i]--
		rowSum := 0.0
		for _, value := range row {
			rowSum += cmplx.Abs(value)
		}
		distance = max(distance, rowSum)
	}
	ratio.factorize()
	for i := range a {
		phase -= cmplx.Phase(*ratio.at(i, i))
	}
	return phase, distance
}
