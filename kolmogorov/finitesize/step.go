package finitesize

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A step is a Lawson (integrating factor) step. The columns of B obey B′ = L B, so C changes only in the row and
// the column of D P, by R. Each node of the step appends D P and u to B, which makes their coordinates unit vectors.
const (
	stageCount    = 6
	appendedCount = 2 * 5 // columns, at the distinct nodes
)

// Butcher's tableau of order 5. Its nodes do not decrease, so columns only propagate forwards.
var (
	nodes        = [stageCount]float64{0, 0.25, 0.25, 0.5, 0.75, 1}
	coefficients = [stageCount][]float64{
		{}, {1.0 / 4}, {1.0 / 8, 1.0 / 8}, {0, -1.0 / 2, 1}, {3.0 / 16, 0, 0, 9.0 / 16}, {-3.0 / 7, 2.0 / 7, 12.0 / 7, -12.0 / 7, 8.0 / 7},
	}
	stepWeights  = []float64{7.0 / 90, 0, 32.0 / 90, 12.0 / 90, 32.0 / 90, 7.0 / 90}
	errorWeights = floats.SubTo(make([]float64, stageCount), stepWeights, []float64{1.0 / 6, 0, 0, 4.0 / 6, 0, 1.0 / 6}) // against Simpson's rule
)

// A workspace holds arrays that each step reuses. Those by type hold a row of the core for each type.
type workspace struct {
	responses  [stageCount][][]float64 // R, by type
	contracted [][]float64             // λᵀ g, by type
	cores      [2]core
}

func scaleWeights(h float64, weights []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(weights)), h, weights)
}

// locateInputColumn returns the index in a trial basis of D P at a stage. u is the next column.
func (p *population) locateInputColumn(stage int) int { return len(p.basis) + 2*int(4*nodes[stage]) }

// tryStep computes the trial states after a step of size h, and returns the ratio of the error estimate to Tol.
func (s *solver) tryStep(h float64) float64 {
	for _, p := range s.populations {
		p.releaseColumns(p.forcings...)
		p.trial, p.forcings = p.transform(p.cloneColumn), nil
		p.lawStages[0], p.covarianceStages[0] = p.trial.law, p.trial.covariance
	}
	for stage, node := range nodes {
		if stage > 0 && node > nodes[stage-1] {
			s.advanceMoments(h*nodes[stage-1], h/4)
			s.propagateColumns(h / 4)
		}
		if stage == 0 || node > nodes[stage-1] {
			s.appendColumns()
		}
		weights := scaleWeights(h, coefficients[stage])
		s.computeResponses(stage, weights)
		s.appendForcings(stage, weights)
	}
	for _, p := range s.populations {
		combine(p.trial.correction, append(scaleWeights(h, stepWeights), 1), append(p.forcings, p.trial.correction)...)
	}
	return s.estimateError(scaleWeights(h, errorWeights)) / s.Tol
}

// advanceMoments takes a classical Runge-Kutta step of the trial P and m from s.t + delay, and records its input rates.
func (s *solver) advanceMoments(delay, h float64) {
	for stage, node := range [...]float64{0, 0.5, 0.5, 1} {
		betas := collect(s.populations, func(p *population) float64 { return getRate(p.lawStages[stage]) })
		for i, p := range s.populations {
			p.input[stage] = s.computeExternalInput(i, delay+node*h) + s.model.Network.Input(i, betas)
			source := p.computeSource(p.lawStages[stage], Replicas, h*stageWeights[stage])
			p.takeStage(stage, &p.lawStages, h, p.input[stage])
			p.takeStage(stage, &p.covarianceStages, h, p.input[stage])
			next := p.covarianceStages[(stage+1)%4]
			combine(next, []float64{1, 1}, next, source)
			p.releaseColumns(source)
		}
	}
}

// propagateColumns advances the trial B and q, and the forcings, through the substep that advanceMoments has taken.
func (s *solver) propagateColumns(h float64) {
	type task struct {
		*population
		x column
	}
	var tasks []task
	for _, p := range s.populations {
		for _, x := range slices.Concat(p.trial.basis, p.forcings, []column{p.trial.correction}) {
			tasks = append(tasks, task{p, x})
		}
	}
	s.pool.Run(len(tasks), func(worker, n int) {
		s.scratch[worker][0] = tasks[n].x
		for stage, input := range tasks[n].input {
			tasks[n].takeStage(stage, &s.scratch[worker], h, input)
		}
	})
}

// appendColumns appends D P and u to each trial basis.
func (s *solver) appendColumns() {
	for _, p := range s.populations {
		source, counter := p.computeSource(p.trial.law, s.System, 1), getRate(p.trial.covariance)
		if s.System == Replicas { // the spike that arrives is also counted
			counter += getRate(p.trial.law)
		}
		setCounter(source, counter)
		p.trial.basis = append(p.trial.basis, p.applyInput(p.trial.law), source)
		p.rates = collect(p.trial.basis, getRate)
	}
}

// collect returns the result of get for each input.
func collect[T, R any](inputs []T, get func(T) R) []R {
	results := make([]R, len(inputs))
	for n, x := range inputs {
		results[n] = get(x)
	}
	return results
}

// contractCore sets workspace.contracted to λᵀB (coreWeight·C + Σ weights[stage] C′_stage).
func (s *solver) contractCore(coreWeight float64, weights []float64) {
	c, w := &s.core, &s.workspace
	w.contracted = resizeRows(w.contracted, len(s.populations), c.getRowLength())
	s.pool.Run(len(s.populations), func(_, i int) {
		p, contracted := s.populations[i], w.contracted[i]
		factors, rows := scaleWeights(coreWeight, p.rates[:len(p.basis)]), slices.Clone(c.getBlockRow(i)[:len(p.basis)])
		for stage, weight := range weights {
			factors, rows = append(factors, weight*p.rates[p.locateInputColumn(stage)]), append(rows, w.responses[stage][i])
		}
		combine(contracted, factors, rows...)
		for stage, weight := range weights { // the transposed half of C′
			for j, other := range s.populations {
				target := c.offsets[j] + other.locateInputColumn(stage)
				for base := 0; base < len(contracted); base += c.size {
					contracted[base+target] += weight * floats.Dot(p.rates, w.responses[stage][j][base+c.offsets[i]:][:len(p.rates)])
				}
			}
		}
	})
}

// applyWeights sets dst to Σ_k w_ik workspace.contracted[k], with the weights of each mode.
func (s *solver) applyWeights(dst []float64, i int) {
	sources, weights := s.model.Network.Inputs(i)
	combine(dst, weights, collect(sources, func(k int32) []float64 { return s.workspace.contracted[k] })...)
	for m, mode := range s.modes {
		floats.Scale(mode.gain, dst[m*s.core.size:][:s.core.size])
	}
}

// computeResponses computes R at a stage, whose C is that of the step's start plus Σ weights[stage] C′_stage.
func (s *solver) computeResponses(stage int, weights []float64) {
	c, w := &s.core, &s.workspace
	s.contractCore(1, weights)
	for i, p := range s.populations {
		for m := range s.modes {
			w.contracted[i][m*c.size+c.offsets[i]+p.locateInputColumn(stage)+1]++ // u
		}
	}
	w.responses[stage] = resizeRows(w.responses[stage], len(s.populations), c.getRowLength())
	s.pool.Run(len(s.populations), func(_, i int) {
		response := w.responses[stage][i]
		if s.applyWeights(response, i); s.System == Particles {
			return
		}
		weightedBetas, rounding := make([]float64, len(s.populations)), 0.0
		sources, weights := s.model.Network.Inputs(i)
		for n, k := range sources {
			beta := getRate(s.populations[k].trial.law)
			weightedBetas[k], rounding = weights[n]*beta, rounding+s.rounding[i][n]*beta
		}
		for j, other := range s.populations {
			common, target := s.model.Network.Input(j, weightedBetas), c.offsets[j]+other.locateInputColumn(stage)
			for m, mode := range s.modes {
				if response[m*c.size+target] += mode.gain * mode.gain * common / 2; j == i {
					response[m*c.size+target] += rounding / 2
				}
			}
		}
	})
}

// averageModes returns the coordinates in the trial basis of type i of the mean over modes of a core row.
func (s *solver) averageModes(row []float64, i int) []float64 {
	coordinates := make([]float64, len(s.populations[i].trial.basis))
	for m, mode := range s.modes {
		floats.AddScaled(coordinates, mode.weight, row[m*s.core.size+s.core.offsets[i]:][:len(coordinates)])
	}
	return coordinates
}

// appendForcings appends D (R_iiᵀ + P_i Σ_j w_ij λ·q_j) at a stage, whose q is the trial one plus Σ weights[n] forcings[n].
func (s *solver) appendForcings(stage int, weights []float64) {
	betaCoefficients := collect(s.populations, func(p *population) float64 {
		return getRate(p.trial.correction) + floats.Dot(weights, collect(p.forcings, getRate))
	})
	for i, p := range s.populations {
		flux, coordinates := p.allocateColumn(), s.averageModes(s.workspace.responses[stage][i], i)
		combine(flux, append(coordinates, s.model.Network.Input(i, betaCoefficients)), append(p.trial.basis, p.trial.law)...)
		p.forcings = append(p.forcings, p.applyInput(flux))
		p.releaseColumns(flux)
	}
}

// estimateError returns the largest L1 error of q and of the flux Σ_k w_ik g_ik λ that drives it. The scale falls
// with the activity, since an absolute error would leave the growth of a small perturbation unresolved.
func (s *solver) estimateError(weights []float64) (estimate float64) {
	activity := slices.Max(collect(s.populations, func(p *population) float64 { return (getRate(p.trial.law) + p.input[3]) / max(p.maxPhi, 1e-100) }))
	s.contractCore(0, weights)
	row := make([]float64, s.core.getRowLength())
	for i, p := range s.populations {
		scale, difference := max(min(10*activity, 1), 1e-100, p.computeNorm(p.trial.correction)), p.allocateColumn()
		combine(difference, weights, p.forcings...)
		estimate = max(estimate, p.computeNorm(difference)/scale)
		s.applyWeights(row, i)
		combine(difference, s.averageModes(row, i), p.trial.basis...)
		estimate = max(estimate, p.computeNorm(difference)/scale)
		p.releaseColumns(difference)
	}
	return estimate
}

// commitStep adds the increments of a step of size h to C, and makes the trial states current.
func (s *solver) commitStep(h float64) {
	c := &s.core
	for i, p := range s.populations {
		for stage, weight := range scaleWeights(h, stepWeights) {
			target, response := c.offsets[i]+p.locateInputColumn(stage), s.workspace.responses[stage][i]
			floats.AddScaled(c.rows[target], weight, response)
			for n, row := range c.rows {
				for base := 0; base < len(row); base += c.size {
					row[base+target] += weight * response[base+n]
				}
			}
		}
		p.releaseState(p.state)
		p.state = p.trial
		p.indexAge++
	}
}
