package view

import "github.com/elephant-rmf/rmf/statespace"

// A Snapshot is the law of every type at one time. It has either Laws or a Table.
type Snapshot struct {
	T         float64
	TypeCount int
	Laws      []statespace.Law // Elephant: on (v, s, k), by type
	// Table returns, for a Vlasov type counted from 0, increasing potentials and the density at them.
	Table func(i int) (x, density []float64)
}

// VisitRows calls visit with each row (t, type, state, probability or density), until it fails.
func (s Snapshot) VisitRows(visit func(row []float64) error) error {
	key := make([]float64, 2, 6) // with capacity for the rest of the row
	for i := range s.TypeCount {
		key[0], key[1] = s.T, float64(i+1)
		if s.Table != nil {
			x, density := s.Table(i)
			for n := range x {
				if err := visit(append(key, x[n], density[n])); err != nil {
					return err
				}
			}
			continue
		}
		for x, p := range s.Laws[i].All() {
			if err := visit(append(key, float64(x.V), float64(x.S), float64(x.K), p)); err != nil {
				return err
			}
		}
	}
	return nil
}
