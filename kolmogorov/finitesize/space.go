package finitesize

import (
	"math"
	"math/rand/v2"

	"github.com/elephant-rmf/rmf/internal/kernel"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/internal/packed"
	"github.com/elephant-rmf/rmf/statespace"
)

// A column is a signed vector x over the states of one type, followed by two linear functionals of it:
// the counter x_n, with x_n′ = λ·x, and the rate λ·x.
type column = []float64

const trailerLength = 2

func getCounter(x column) float64    { return x[len(x)-2] }
func getRate(x column) float64       { return x[len(x)-1] }
func setCounter(x column, n float64) { x[len(x)-2] = n }

// combine sets dst = Σ weights[j] columns[j]. dst may be one of the columns.
func combine(dst []float64, weights []float64, columns ...[]float64) {
	if len(columns) == 0 {
		clear(dst)
		return
	}
	kernel.Combine(dst, weights, columns, 0, len(dst))
}

// resize returns a slice of the given length and arbitrary contents, in the array of x if it fits.
func resize(x []float64, length int) []float64 {
	if cap(x) < length {
		// Large arrays start on a page, so equal indices of many columns would compete for one cache set.
		offset := 8 * rand.IntN(min(64, 1+length/64))
		return make([]float64, offset+length, offset+length+length/4)[offset:]
	}
	return x[:length]
}

// A space is the truncated state space of one type, with the operators on its columns.
type space struct {
	kolmogorov.Parameters
	unit         float64 // of the index's firing rates
	maxPhi       float64
	isMemoryless bool // α = 0, so (s, k) is lumped into one point and the index never changes

	index           *packed.Index
	rows            []kernel.Row
	hazard, isState []float64
	unused          []column
}

// newSpace returns the smallest space for the initial law of type i, and a function that writes the law to a zeroed column.
func newSpace(model kolmogorov.Model, i int) (s *space, write func([]float64)) {
	s = &space{Parameters: model.Type(i), maxPhi: model.MaxPhi()}
	if s.isMemoryless = s.Alpha.Threshold(statespace.MaxCoordinate) == 0; s.isMemoryless {
		s.P = 0.5 // the two steps of a firing then add up to 1 on one row
	}
	var firing packed.Firing
	firing, s.unit = packed.NewFiring(model.Phi, s.Alpha.Threshold)
	var atoms []statespace.Atom
	for x, probability := range model.InitialLaw(i).All() {
		if s.isMemoryless {
			x = statespace.State{V: min(x.V, len(firing.Phi)), K: 2}
		}
		atoms = append(atoms, statespace.Atom{State: x, P: probability})
	}
	for v := 0; s.isMemoryless && v <= len(firing.Phi); v++ {
		atoms = append(atoms, statespace.Atom{V: v, K: 2})
	}
	s.index, write = packed.NewIndex(firing, atoms)
	return s, write
}

func (s *space) setIndex(index *packed.Index) {
	s.index, s.rows = index, index.AppendKernelRows(s.rows[:0])
	s.hazard, s.isState = index.DescribeEntries()
	if s.isMemoryless { // the only row fires into itself
		s.rows[0].Below, s.rows[0].Above = s.rows[0].FiringOffset, s.rows[0].FiringOffset
	}
}

func (s *space) getColumnLength() int { return s.index.Len() + trailerLength }

// allocateColumn returns a column with arbitrary contents.
func (s *space) allocateColumn() (x column) {
	if last := len(s.unused) - 1; last >= 0 {
		x, s.unused = s.unused[last], s.unused[:last]
	}
	return resize(x, s.getColumnLength())
}

func (s *space) releaseColumns(columns ...column) { s.unused = append(s.unused, columns...) }

func (s *space) cloneColumn(x column) column {
	clone := s.allocateColumn()
	copy(clone, x)
	return clone
}

// operatorWeights select the operator identity·I + input·D + leak·(the reset to v = 0) + firing·(F − λ∘).
// damping is the weight with which the redundant firing arrays of sparse rows return to λ·x.
type operatorWeights struct{ identity, input, leak, firing, damping float64 }

// A combination sets dst = Σ weights[j] terms[j].
type combination struct {
	dst     column
	weights []float64
	terms   []column
}

// apply writes the operator's image of x to dst. It then forms the combinations, for each chunk while it is in the cache.
func (s *space) apply(dst, x column, w operatorWeights, combinations ...combination) {
	rates := kernel.Rates{StateWeight: w.identity, Phi: w.firing * s.unit, Stride: 2 * kernel.Width, Offset: kernel.Vector{0, 2, 4, 6}}
	for lane := range kernel.Width {
		rates.Input[lane], rates.Leak[lane], rates.Bias[lane], rates.RoundoffDamping[lane] = w.input, w.leak, 2*s.P-1, w.damping
	}
	var sums kernel.Sums
	var firing, next float64
	combineRange := func(from, to int) {
		for _, c := range combinations {
			kernel.Combine(c.dst, c.weights, c.terms, from, to)
		}
	}
	size := len(x) - trailerLength
	for _, chunk := range s.index.Chunks {
		kernel.Forward(dst[:size], x[:size], chunk.Start, s.rows[chunk.FirstRow:chunk.EndRow], &rates, &sums)
		combineRange(chunk.Start, chunk.End)
		for lane := range kernel.Width {
			firing, next = firing+sums.Firing[lane], next+sums.Next[lane]
		}
	}
	dst[size], dst[size+1] = w.identity*x[size]+rates.Phi*firing, s.unit*next
	combineRange(size, len(x))
}

// applyInput returns D x in a new column.
func (s *space) applyInput(x column) column {
	dst := s.allocateColumn()
	s.apply(dst, x, operatorWeights{input: 1})
	return dst
}

// multiplyByRate returns scale·λ∘x in a new column, whose counter is 0.
func (s *space) multiplyByRate(x column, scale float64) column {
	product, dst := s.allocateColumn(), s.allocateColumn()
	defer s.releaseColumns(product)
	for n, hazard := range s.hazard {
		product[n] = hazard * x[n]
	}
	setCounter(product, 0)
	s.apply(dst, product, operatorWeights{identity: scale * s.unit, damping: scale * s.unit}) // restores the firing arrays
	return dst
}

// computeSource returns scale·u for the law in a new column, whose counter is 0.
func (s *space) computeSource(law column, system System, scale float64) column {
	product, source, w := s.multiplyByRate(law, scale), s.allocateColumn(), operatorWeights{identity: -scale * getRate(law)}
	defer s.releaseColumns(product)
	if system == Replicas {
		w.firing = scale
	}
	s.apply(source, law, w, combination{source, []float64{1, 1}, []column{source, product}})
	setCounter(source, 0)
	return source
}

// stageWeights are the factors of h f in the stages of [space.takeStage].
var stageWeights = [...]float64{1.0 / 2, 1.0 / 2, 1, 1.0 / 6}

// takeStage computes a stage of a classical Runge-Kutta step of x′ = f(x) = L x + source, in the form
//
//	y₀ = x + h/2 f(x),   y₁ = x + h/2 f(y₀),   y₂ = x + h f(y₁),   x ← (y₀ + 2 y₁ − x)/3 + y₂/3 + h/6 f(y₂).
//
// y lists x, y₀, y₁ and y₂, so the stage evaluates f at y[stage].
func (s *space) takeStage(stage int, y *[4]column, h, input float64) {
	h *= stageWeights[stage]
	w, dst := operatorWeights{0, h * input, h * s.Gamma, h, h * (input + s.Gamma + s.maxPhi)}, &y[(stage+1)%len(y)]
	*dst = resize(*dst, len(y[0]))
	addStart := combination{*dst, []float64{1, 1}, []column{*dst, y[0]}}
	switch stage {
	case 0:
		w.identity = 1
		s.apply(y[1], y[0], w)
	case 1:
		s.apply(y[2], y[1], w, addStart)
	case 2:
		s.apply(y[3], y[2], w, addStart, combination{y[1], []float64{-1.0 / 3, 1.0 / 3, 2.0 / 3}, y[:3]})
	case 3:
		w.identity = 1.0 / 3
		s.apply(y[0], y[3], w, combination{y[0], []float64{1, 1}, y[:2]})
	}
}

// computeNorm returns the L1 norm of x over the states.
func (s *space) computeNorm(x column) (norm float64) {
	for n, isState := range s.isState {
		norm += isState * math.Abs(x[n])
	}
	return norm
}
