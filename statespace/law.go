package statespace

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// MaxCoordinate bounds v and k in a law, so that they stay exact in floating point.
const MaxCoordinate = 1_000_000_000_000_000

// maxMissingMass is the maximum mass that a law may lack.
const maxMissingMass = 1e-2

// A State is that of one neuron: its potential V >= 0, and the sum S of the K >= 1 steps of its Elephant walk.
type State struct{ V, S, K int }

func (x State) String() string { return fmt.Sprintf("(v=%d, s=%d, k=%d)", x.V, x.S, x.K) }

func (x State) compare(y State) int {
	if x.S != y.S {
		return cmp.Compare(x.S, y.S)
	}
	return cmp.Or(cmp.Compare(x.K, y.K), cmp.Compare(x.V, y.V))
}

// An Atom is a state and its probability or weight.
type Atom struct {
	State
	P float64
}

// A Law is an immutable probability law with finitely many states.
// Its mass is 1 minus the truncation loss. The zero Law is empty.
type Law struct{ atoms []Atom }

// NewLaw returns the law with the given probabilities, which must add up to between 0.99 and 1.
// Repeated states add. It does not keep the slice.
func NewLaw(atoms []Atom) (Law, error) {
	law, err := newCheckedLaw(atoms)
	if err != nil {
		return Law{}, err
	}
	switch mass := law.Mass(); {
	case mass < 1-maxMissingMass-1e-12 || mass > 1+1e-6:
		return Law{}, &fault.Input{Field: "initial", Expected: fmt.Sprintf("a total probability between 0.99 and 1, not %.10g", mass)}
	case mass > 1:
		law.divideProbabilities(mass)
	}
	return law, nil
}

// Mixture returns the law whose probabilities are proportional to the atoms' weights.
func Mixture(atoms ...Atom) (Law, error) {
	law, err := newCheckedLaw(atoms)
	if err != nil {
		return Law{}, err
	}
	mass := law.Mass()
	if mass == 0 || !fault.IsFinite(mass) {
		return Law{}, &fault.Input{Field: "initial", Expected: fmt.Sprintf("weights with a finite sum above 0, not %g", mass)}
	}
	law.divideProbabilities(mass)
	return law, nil
}

// NewClippedLaw returns the law of a numerical solution, and keeps the slice. Entries that the solver's error has made
// negative are dropped, and the others are scaled to keep the total mass, which is capped at 1.
func NewClippedLaw(atoms []Atom) Law {
	mass := min(Law{atoms}.Mass(), 1)
	law := mergeAtoms(atoms)
	law.divideProbabilities(law.Mass() / mass)
	return law
}

// Point returns the law that is concentrated on one state.
func Point(v, s, k int) (Law, error) { return Mixture(Atom{State{v, s, k}, 1}) }

func newCheckedLaw(atoms []Atom) (Law, error) {
	for i, a := range atoms {
		var expected string
		switch {
		case a.V < 0 || a.K < 1 || a.S > a.K || a.S < -a.K:
			expected = "v >= 0, k >= 1 and |s| <= k"
		case max(a.V, a.K) > MaxCoordinate:
			expected = "v and k of at most 1e15"
		case !fault.IsNonNegative(a.P):
			expected = fmt.Sprintf("a finite weight of at least 0, not %g", a.P)
		default:
			continue
		}
		invalid := fault.Input{Field: "initial", Value: a.String(), Expected: expected}
		if len(atoms) > 1 {
			invalid.Entry = i + 1
		}
		return Law{}, &invalid
	}
	return mergeAtoms(slices.Clone(atoms)), nil
}

// mergeAtoms sorts atoms in place, adds repeated states and drops those without probability.
func mergeAtoms(atoms []Atom) Law {
	byState := func(a, b Atom) int { return a.compare(b.State) }
	if !slices.IsSortedFunc(atoms, byState) {
		slices.SortStableFunc(atoms, byState)
	}
	kept := atoms[:0]
	for _, a := range atoms {
		switch last := len(kept) - 1; {
		case a.P <= 0:
		case last >= 0 && kept[last].State == a.State:
			kept[last].P += a.P
		default:
			kept = append(kept, a)
		}
	}
	return Law{kept}
}

func (l Law) divideProbabilities(by float64) {
	for i := range l.atoms {
		l.atoms[i].P /= by
	}
}

// Len returns the number of states with a probability above 0.
func (l Law) Len() int { return len(l.atoms) }

// All yields those states and their probabilities, ordered by s, then k, then v.
func (l Law) All() iter.Seq2[State, float64] {
	return func(yield func(State, float64) bool) {
		for _, a := range l.atoms {
			if !yield(a.State, a.P) {
				return
			}
		}
	}
}

// Prob returns the probability of x.
func (l Law) Prob(x State) float64 {
	if i, ok := slices.BinarySearchFunc(l.atoms, x, func(a Atom, x State) int { return a.compare(x) }); ok {
		return l.atoms[i].P
	}
	return 0
}

// Equal reports whether both laws give every state the same probability.
func (l Law) Equal(other Law) bool {
	if len(l.atoms) > 0 && len(l.atoms) == len(other.atoms) && &l.atoms[0] == &other.atoms[0] {
		return true
	}
	return slices.Equal(l.atoms, other.atoms)
}

// Mass returns the sum of all probabilities.
func (l Law) Mass() float64 { return l.Expect(func(State) float64 { return 1 }) }

// Expect returns Σ f(x) P(x), by compensated summation.
func (l Law) Expect(f func(State) float64) float64 {
	var sum, carry float64
	for _, a := range l.atoms {
		term := f(a.State)*a.P - carry
		next := sum + term
		sum, carry = next, (next-sum)-term
	}
	return sum
}

// Marginal returns the values that f takes, in increasing order, and the probability of each.
func (l Law) Marginal(f func(State) int) (values []int, probabilities []float64) {
	sums := map[int]float64{}
	for _, a := range l.atoms {
		sums[f(a.State)] += a.P
	}
	values = slices.Sorted(maps.Keys(sums))
	probabilities = make([]float64, len(values))
	for i, value := range values {
		probabilities[i] = sums[value]
	}
	return values, probabilities
}

// Distance returns the total variation distance ½ Σ |P(x) − Q(x)| between two laws.
func (l Law) Distance(other Law) float64 {
	sum := 0.0
	for _, a := range l.atoms {
		sum += max(0, a.P-other.Prob(a.State))
	}
	for _, a := range other.atoms {
		sum += max(0, a.P-l.Prob(a.State))
	}
	return sum / 2
}
