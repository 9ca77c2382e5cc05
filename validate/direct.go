package validate

import (
	"math"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/statespace"
)

// A directSystem is the forward equation of an Elephant model, written out from its definition. It shares nothing with
// the declared transitions or the truncation of [kolmogorov.Solve]: it holds every state that a number of memory steps
// can reach, drops none, and has no threshold of extinction.
//
// The vector holds the firings of each class, the mass that has left the last layer, the mass that has risen above
// maxLevel, and then the columns.
type directSystem struct {
	*elephantValidation
	columns   []directColumn
	indices   map[directKey]int // into columns
	openIndex int               // the columns from this index on form the last layer
	intensity []float64         // λ for each entry of the vector
	betas     []float64         // scratch
	inputs    []inputRates      // scratch
	maxLevel  int               // the top of the columns that are not lumped
	maxLength int
}

// The offsets of the two overflows in the vector, after the firings.
const layerOverflow, levelOverflow, overflowCount = 0, 1, 2

type directKey struct{ class, s, k int }

// memorySteps lists the changes of (s, k): two by firing, and two by forgetting.
var memorySteps = [...]struct{ s, k int }{{+1, +1}, {-1, +1}, {-1, -1}, {+1, -1}}

// A directColumn holds the levels v = 0, ..., top of one (s, k).
type directColumn struct {
	directKey
	offset, top int
	// The top of a lumped column stands for all larger v, which have the same λ until they return to 0 in one jump.
	isLumped                 bool
	resetRate, decrementRate float64
	// For each of memorySteps: its probability in a firing or its rate of forgetting, and its target in columns, or −1.
	weights [len(memorySteps)]float64
	targets [len(memorySteps)]int
}

// newDirectSystem returns the system and its initial vector, or nil if that would be longer than maxLength.
func (v *elephantValidation) newDirectSystem(maxLength int) (*directSystem, []float64) {
	model, classCount := &v.reducedModel, v.classCount
	d := &directSystem{
		elephantValidation: v, indices: map[directKey]int{}, intensity: make([]float64, classCount+overflowCount),
		betas: make([]float64, classCount), inputs: make([]inputRates, classCount), maxLength: maxLength,
	}
	for class := range classCount {
		for x := range model.InitialLaw(class).All() {
			d.maxLevel = max(d.maxLevel, x.V+2)
		}
	}
	var y []float64
	for class := range classCount {
		for x, p := range model.InitialLaw(class).All() {
			index, ok := d.addColumn(directKey{class, x.S, x.K})
			if !ok {
				return nil, nil
			}
			y = d.extend(y)
			y[d.columns[index].offset+min(x.V, d.columns[index].top)] += p
		}
	}
	return d, y
}

// extend pads a vector with zeros for the columns that were added since it was made.
func (d *directSystem) extend(y []float64) []float64 {
	return append(y, make([]float64, len(d.intensity)-len(y))...)
}

// addColumn returns the index of a column, which it appends if necessary. It fails as allocateLevels does.
func (d *directSystem) addColumn(key directKey) (index int, ok bool) {
	if index, ok = d.indices[key]; ok {
		return index, true
	}
	model := &d.reducedModel
	p, phi, s, k := model.Type(key.class), model.TypePhi(key.class), float64(key.s), float64(key.k)
	c := directColumn{directKey: key, resetRate: p.Gamma, targets: [...]int{-1, -1, -1, -1}}
	if model.Leak == kolmogorov.DecrementLeak {
		c.resetRate, c.decrementRate = 0, p.Gamma
	}
	c.weights[0], c.weights[1] = 0.5+(p.P-0.5)*s/k, 0.5-(p.P-0.5)*s/k
	maxS := key.s // before the next firing
	if p.Forgetting > 0 && key.k > 1 {
		c.weights[2], c.weights[3], maxS = p.Forgetting*(k+s)/2, p.Forgetting*(k-s)/2, (key.k+key.s)/2
	}
	c.isLumped = phi.Formula == nil && c.decrementRate == 0 && d.inhibition.Strength(key.class) == 0
	c.top = max(p.Alpha.Threshold(maxS)+1, len(phi.Values))
	if !d.allocateLevels(&c) {
		return 0, false
	}
	d.indices[key], d.columns = len(d.columns), append(d.columns, c)
	return len(d.columns) - 1, true
}

// allocateLevels appends the levels of a column to the vector. It fails above maxLength, and at an invalid value of φ.
func (d *directSystem) allocateLevels(c *directColumn) bool {
	if c.offset = len(d.intensity); !c.isLumped {
		c.top = d.maxLevel
	}
	if c.top >= d.maxLength-c.offset {
		return false
	}
	intensity := newIntensity(&d.reducedModel, c.class)
	for v := range c.top + 1 {
		lambda := intensity(statespace.State{V: v, S: c.s, K: c.k})
		if d.intensity = append(d.intensity, lambda); !fault.IsNonNegative(lambda) {
			return false
		}
	}
	return true
}

// addLayer adds the columns that one more memory step reaches. It fails as allocateLevels does.
func (d *directSystem) addLayer() bool {
	for end := len(d.columns); d.openIndex < end; d.openIndex++ {
		for n, step := range memorySteps {
			if c := d.columns[d.openIndex]; c.weights[n] > 0 {
				target, ok := d.addColumn(directKey{c.class, c.s + step.s, c.k + step.k})
				if !ok {
					return false
				}
				d.columns[d.openIndex].targets[n] = target
			}
		}
	}
	return true
}

// addLevels raises maxLevel by count, and moves the vectors to the new layout. It fails as allocateLevels does.
func (d *directSystem) addLevels(count int, vectors [][]float64) bool {
	d.maxLevel, d.intensity = d.maxLevel+count, d.intensity[:d.classCount+overflowCount]
	moved := make([][]float64, len(vectors))
	for n, y := range vectors {
		moved[n] = append(moved[n], y[:len(d.intensity)]...)
	}
	for i, old := range d.columns {
		if !d.allocateLevels(&d.columns[i]) {
			return false
		}
		for n, y := range vectors {
			moved[n] = d.extend(append(moved[n], y[old.offset:][:old.top+1]...))
		}
	}
	copy(vectors, moved)
	return true
}

// computeBetas returns the β of each class, in a slice that the next call overwrites.
func (d *directSystem) computeBetas(y []float64) []float64 {
	clear(d.betas)
	for i := range d.columns {
		c, sum := &d.columns[i], 0.0
		for n := c.offset; n <= c.offset+c.top; n++ {
			sum += d.intensity[n] * y[n]
		}
		d.betas[c.class] += sum
	}
	return d.betas
}

// computeDerivative writes y′ to dy, at time t on the smooth piece of the stimuli that starts at pieceStart.
func (d *directSystem) computeDerivative(dy, y []float64, pieceStart, t float64) {
	clear(dy)
	copy(dy, d.computeBetas(y))
	for class := range d.inputs {
		d.inputs[class] = d.computeInputs(class, d.betas, pieceStart, t)
	}
	overflows := dy[d.classCount:]
	for i := range d.columns {
		c := &d.columns[i]
		a, p, dp, intensity := d.inputs[c.class], y[c.offset:][:c.top+1], dy[c.offset:][:c.top+1], d.intensity[c.offset:][:c.top+1]
		resetFlux, firingFlux := 0.0, intensity[0]*p[0]
		dp[0] -= firingFlux
		for v := 1; v < len(p); v++ {
			upward := a.excitation*p[v-1] - (a.inhibition+c.decrementRate*float64(v))*p[v]
			reset, firing := c.resetRate*p[v], intensity[v]*p[v]
			dp[v] += upward - reset - firing
			dp[v-1] -= upward
			resetFlux, firingFlux = resetFlux+reset, firingFlux+firing
		}
		if dp[0] += resetFlux; !c.isLumped {
			dp[c.top] -= a.excitation * p[c.top]
			overflows[levelOverflow] += a.excitation * p[c.top]
		}
		for n, step := range memorySteps {
			weight, target := c.weights[n], overflows[layerOverflow:][:1]
			if index := c.targets[n]; index >= 0 {
				target = dy[d.columns[index].offset:][:d.columns[index].top+1]
			}
			if step.k > 0 {
				target[0] += weight * firingFlux
				continue
			}
			for v := 0; v < len(p) && weight > 0; v++ {
				dp[v] -= weight * p[v]
				target[min(v, len(target)-1)] += weight * p[v]
			}
		}
	}
}

// measureError returns the larger of the error of the mean law in total variation, and the relative error of the total β.
// A β below minBeta counts as minBeta.
func (d *directSystem) measureError(e, from, to []float64, minBeta float64) float64 {
	var lawError, betaError, beta float64
	for n, intensity := range d.intensity {
		absError := math.Abs(e[n])
		lawError, betaError, beta = lawError+absError, betaError+intensity*absError, beta+intensity*(math.Abs(from[n])+math.Abs(to[n]))
	}
	return max(lawError/float64(d.classCount), betaError/(beta+minBeta))
}
