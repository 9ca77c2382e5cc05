package meanfield

import (
	"errors"
	"fmt"

	"github.com/elephant-rmf/rmf/kolmogorov/coupling"
	"github.com/elephant-rmf/rmf/statespace"
	"github.com/elephant-rmf/rmf/statespace/mesh"
)

// Inputs are the values a_c of the input channels of one type: excitation and inhibition, or a signed current and 0.
type Inputs [2]float64

// A Detail says how much of the law a [System] must represent. Less detail allows a smaller state space.
type Detail int

// The levels of detail.
const (
	RateDetail Detail = iota // whatever affects the spike times
	MeanDetail               // also the means
	LawDetail                // the joint law
)

// A System is an autonomous mean field. Each population obeys u′ = (A₀ + Σ_c a_c C_c) u, where type i has the inputs
// a_c = Σ_j Weights[c]_ij β_j, plus External[i] in channel 0, and β_j is the mean intensity of type j.
type System struct {
	Weights     []*coupling.Graph // by channel
	External    []float64         // by type
	Populations []Population      // ordered by type

	MaxRate    float64 // bounds every β; it may be +Inf
	RateScale  float64 // a typical rate of the potential's dynamics
	MemoryRate float64 // the slowest rate of forgetting; 0 if the rates do not depend on a memory
	DefaultTol float64
	// IsReducible is set if a type has several closed classes. Its states then depend on the initial law, and are not the
	// limit of those at nearby parameters.
	IsReducible bool
}

// A Population is the part of a type that lies in one closed class of states.
type Population struct {
	Type     int
	Fraction float64 // of the neurons of the type
	Key      any     // equal only for populations that have the same operators
	// Discretize returns a first operator for the inputs. previous, which may be nil, is that of a similar population.
	Discretize func(inputs Inputs, tol float64, previous *Operator) (*Operator, error)
}

// An Operator is the immutable generator of a population on a finite set of states, which is divided into blocks.
//
// Within a block it is banded, except for the jumps to the block's entry state: those appear only as a loss on the
// diagonal, and conservation of mass implies the gain. Firing is such a loss too, and leads to the entries of other blocks.
type Operator struct {
	Discretization
	Bandwidth int
	// Bands holds A₀ without the links, and then each C_c. See [Operator.Index].
	Bands     [3][]float64
	Intensity []float64 // by state
	// Scales, if not nil, holds the size of a slowly decaying eigenvector at each state. Its far tail may determine the eigenvalue.
	Scales []float64
	Blocks []Block
	// Layers holds the index of the first block of each layer, and then the number of blocks.
	Layers []int
}

// Index returns the index of a matrix element in each of the Bands.
func (o *Operator) Index(row, column int) int { return 2*o.Bandwidth*row + o.Bandwidth + column }

// A Block is the range [Start, End) of states.
type Block struct {
	Start, End, Entry int
	// Links move state Start + j to state j of a block of the next layer, or to its last state, at the rate Weight.
	Links []Link
	// FiringLinks send a neuron that fires to the entry of this block or of one in the previous layer, with probability Weight.
	FiringLinks []Link
}

// A Link leads to the block with the index Target.
type Link struct {
	Target int
	Weight float64
}

// A Discretization relates the states of an [Operator] to its model. Each law is stationary under the inputs.
type Discretization interface {
	// Adapt returns an operator that suits the law better, or nil if this one meets tol.
	Adapt(law []float64, inputs Inputs, tol float64) (*Operator, error)
	// Refine returns an operator that is finer in every respect.
	Refine() (*Operator, error)
	// FindSpectralEdge returns the right edge of the continuous spectrum, which no discretization resolves, or −Inf.
	FindSpectralEdge(inputs Inputs) float64
	// ComputeMeans returns the model's means, in the order of its rows.
	ComputeMeans(law []float64, inputs Inputs) []float64
	// AddLaw adds the fraction of the law to dst.
	AddLaw(dst *Law, law []float64, fraction float64)
}

// A Law is that of one type: Atoms for the Elephant model, and Density for the Vlasov model.
type Law struct {
	Atoms   []statespace.Atom
	Density mesh.Density
}

// ErrUnresolvedLaw is wrapped by the error of a law that no affordable [Operator] represents.
var ErrUnresolvedLaw = errors.New("no stationary law can be resolved")

// These wrap [ErrUnresolvedLaw] for a law that exists.
var (
	// ErrMetastableLaw is the error of a law that depends on transitions that are rarer than rounding errors.
	ErrMetastableLaw = fmt.Errorf("%w in double precision", ErrUnresolvedLaw)
	// ErrOversizedLaw is the error of a law that has too many states, and more under stronger excitation.
	ErrOversizedLaw = fmt.Errorf("%w within the limits", ErrUnresolvedLaw)
)
