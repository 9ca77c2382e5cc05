package panel

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/elephant-rmf/rmf/internal/kernel"
)

const (
	taskSize     = 2048  // floats in a task, whose part of all vectors fits in the L2 cache
	parallelSize = 20000 // floats from which a loop takes longer than a barrier
)

// A task is some rows of a strip. The tasks do not depend on the number of threads, and their sums are added in a
// fixed order, so no result does.
type task struct {
	class     *class
	strip     *strip
	rows      []row
	lo, hi    int  // the range of the rows in the vectors
	isMoments bool // the rows hold E[S] of the tail
	sums      sums
}

// addTasks partitions the rows of a class into tasks, and counts their size.
func (s *Stepper) addTasks(c *class) {
	addStrip := func(st *strip, isMoments bool) {
		s.size, s.bytes = s.size+len(st.vectors[state]), s.bytes+st.countBytes()
		first := 0
		for n := range st.rows {
			lo, hi := st.rows[first].offset, st.rows[n].offset+nodeCount*len(st.rows[n].levels)
			if hi-lo >= taskSize || n == len(st.rows)-1 {
				s.tasks, first = append(s.tasks, task{class: c, strip: st, rows: st.rows[first : n+1], lo: lo, hi: hi, isMoments: isMoments}), n+1
			}
		}
	}
	for _, p := range c.populations {
		for _, w := range p.windows {
			addStrip(&w.strip, false)
		}
		addStrip(&p.tail, false)
		addStrip(&p.moments, true)
		s.windows = append(s.windows, p.windows...)
	}
}

func (s *Stepper) runTasks(count int, body func(worker, task int)) {
	if s.size >= parallelSize {
		s.Pool.Run(count, body)
		return
	}
	for task := range count {
		body(0, task)
	}
}

// computeStages computes the increments of a step of size h, and its end.
//
// With R = (σ − A(a))⁻¹ for the input rate a at the start, R A Y = σ R Y − Y, so A is never evaluated. A stage is
//
//	U = R (σ Y + Σ_j coupling_j U_j / h + (a(Y) − a) B Y) − Y + δa R B y,   δa = W β(U) + the step of the external rate.
func (s *Stepper) computeStages(h float64) {
	sigma := 1 / (tableau.Diagonal * h)
	s.factorize(sigma)
	slopes := s.ExternalSlopes(s.t)
	for stage := range stageCount {
		vector := firstStage + stage
		for _, c := range s.classes {
			c.prepareStage(stage, sigma, h)
		}
		s.computeInputRates(trial, s.t+min(tableau.Time[stage], 1)*h, func(c *class, input float64) { c.rates.inputChange = input - c.rates.input })
		s.applyResolvent(vector, sigma)
		for n, c := range s.classes {
			c.observables[vector].addScaled(-1, &c.observables[trial])
			c.inputSteps[stage] = tableau.TimeIncrement[stage] * h * slopes[n]
			s.betas[n] = c.observables[vector][Beta] + c.inputSteps[stage]*c.observables[inputResponse][Beta]
		}
		betas := mat.NewVecDense(len(s.betas), s.betas)
		_ = s.couplingLU.SolveVecTo(betas, false, betas) // a singular matrix makes a step that its error estimate rejects
		for n, c := range s.classes {
			c.inputSteps[stage] += s.Network.Input(n, s.betas)
			c.observables[vector].addScaled(c.inputSteps[stage], &c.observables[inputResponse])
		}
	}
	const last = trial - 1
	s.runTasks(len(s.tasks), func(_, n int) {
		t := &s.tasks[n]
		vectors := &t.strip.vectors
		floats.AddScaled(vectors[last][t.lo:t.hi], t.class.inputSteps[stageCount-1], vectors[inputResponse][t.lo:t.hi])
		floats.Add(vectors[trial][t.lo:t.hi], vectors[last][t.lo:t.hi])
	})
	for _, c := range s.classes {
		c.observables[trial].addScaled(1, &c.observables[last])
	}
}

// computeInputRates passes the input rate of each class, for the β of a vector at the time t, to store.
func (s *Stepper) computeInputRates(vector int, t float64, store func(c *class, input float64)) {
	for n, c := range s.classes {
		s.betas[n] = c.observables[vector][Beta]
	}
	for n, external := range s.ExternalRates(t) {
		store(s.classes[n], external+s.Network.Input(n, s.betas))
	}
}

// factorize factorizes σ − A of each class, computes inputResponse, and factorizes the coupling of the classes.
func (s *Stepper) factorize(sigma float64) {
	s.computeInputRates(state, s.t, func(c *class, input float64) { c.rates = levelRates{input, c.Gamma, 1} })
	s.runTasks(len(s.classes), func(_, n int) {
		c := s.classes[n]
		for _, table := range c.levelTables {
			table.factorize(sigma, c.rates.input, c.Gamma)
		}
		for _, p := range c.populations {
			p.factorizeTail()
		}
		c.observables[inputResponse], c.observables[trial] = observables{}, c.observables[state]
	})
	s.runTasks(len(s.windows), func(_, n int) { s.windows[n].factorize() })
	s.applyResolvent(inputResponse, sigma)
	s.couplingMatrix.Zero()
	for n, c := range s.classes {
		row := s.couplingMatrix.RawRowView(n)
		row[n] = 1
		sources, weights := s.Network.Inputs(n)
		for i, source := range sources {
			row[source] -= c.observables[inputResponse][Beta] * weights[i]
		}
	}
	s.couplingLU.Factorize(s.couplingMatrix)
}

// prepareStage sets the weights of a stage's argument and source, and computes the observables of both.
func (c *class) prepareStage(stage int, sigma, h float64) {
	c.argumentWeights, c.sourceWeights = [trial]float64{state: 1}, [trial]float64{state: sigma}
	argument, source := c.observables[state], observables{}
	source.addScaled(sigma, &argument)
	for j := range stage {
		weight := tableau.Weight[stage][j]
		sourceWeight := sigma*weight + tableau.Coupling[stage][j]/h
		c.argumentWeights[firstStage+j], c.sourceWeights[firstStage+j] = weight, sourceWeight
		c.argumentWeights[inputResponse] += weight * c.inputSteps[j]
		c.sourceWeights[inputResponse] += sourceWeight * c.inputSteps[j]
		argument.addScaled(weight, &c.observables[firstStage+j])
		source.addScaled(sourceWeight, &c.observables[firstStage+j])
	}
	c.observables[trial], c.observables[firstStage+stage] = argument, source
}

// applyResolvent sets a stage's vector to R (source + inputChange·B Y) − Y, or inputResponse to R B y.
// The observables of the vector hold those of the source before, and those of the product with R after.
func (s *Stepper) applyResolvent(vector int, sigma float64) {
	s.Evaluations++
	argument, argumentWeight := trial, 1.0
	if vector == inputResponse {
		argument, argumentWeight = state, 0
	}
	s.runTasks(len(s.tasks), func(_, n int) {
		t := &s.tasks[n]
		c, vectors := t.class, &t.strip.vectors
		if vector == inputResponse {
			clear(vectors[vector][t.lo:t.hi])
		} else {
			kernel.Combine(vectors[trial], c.argumentWeights[:vector], vectors[:vector], t.lo, t.hi)
			kernel.Combine(vectors[vector], c.sourceWeights[:vector], vectors[:vector], t.lo, t.hi)
		}
		eliminateLevels(t.rows, vectors[vector], vectors[argument], &c.rates)
	})
	s.runTasks(len(s.classes), func(_, n int) {
		c := s.classes[n]
		o := &c.observables[vector]
		o[Beta], o[MeanV], o[MeanS], o[PositiveS], o[topMass] = 0, 0, 0, 0, 0
		for _, p := range c.populations {
			p.solve()
			o[Lost] += p.lostFlux
		}
	})
	s.runTasks(len(s.tasks), func(_, n int) {
		t := &s.tasks[n]
		substituteLevels(t.rows, t.strip.vectors[vector], t.strip.vectors[argument], argumentWeight, &t.sums)
	})
	sum := func(x *[4]float64) float64 { return x[0] + x[1] + x[2] + x[3] }
	for n := range s.tasks {
		t := &s.tasks[n]
		o := &t.class.observables[vector]
		if o[MeanS] += sum(&t.sums.s); !t.isMoments {
			o[Beta], o[topMass] = o[Beta]+sum(&t.sums.firing), o[topMass]+sum(&t.sums.top)
			o[MeanV], o[PositiveS] = o[MeanV]+sum(&t.sums.v), o[PositiveS]+sum(&t.sums.positiveS)
		}
	}
	for _, c := range s.classes { // lumpedExcess′ = a · topMass − (γ + φ_last) lumpedExcess
		o := &c.observables[vector]
		rising := c.rates.input*o[topMass] + c.rates.inputChange*c.observables[trial][topMass]
		o[lumpedExcess] = (o[lumpedExcess] + rising) / (sigma + c.Gamma + c.Phi[len(c.Phi)-1])
		o[MeanV], o[Firings], o[Lost] = o[MeanV]+o[lumpedExcess], (o[Firings]+o[Beta])/sigma, o[Lost]/sigma
	}
}
