package modelfile

import (
	"encoding/json"
	"slices"
)

// An object is encoded with its keys in alphabetical order.
type object = map[string]any

// MarshalJSON returns the resolved model under the keys of the model file, with the defaults and overrides filled
// in and the columns of each table in place of its path. [Source.Load] accepts it. The bytes identify a stored
// sweep, so they must never change for an existing model: a new key is omitted at its default.
func (m *Model) MarshalJSON() ([]byte, error) { return json.Marshal(m.encode()) }

// SplitEdges returns the value of [Model.MarshalJSON] with a reference in place of the network's edges, and their
// columns by name. columns is nil if the network is recorded in another form.
func (m *Model) SplitEdges(reference string) (record any, columns map[string]any) {
	o := m.encode()
	network, _ := o["network"].(object)
	if columns, _ = network["edges"].(object); columns != nil {
		network["edges"] = reference
	}
	return o, columns
}

func (m *Model) encode() object {
	r := &reader{Model: m}
	o := object{"model": m.Kind, "until": m.Until, "every": m.Every, "tol": m.Tol, "network": r.encodeNetwork()}
	if m.Start != 0 {
		o["start"] = m.Start
	}
	if m.Times != nil {
		o["times"] = m.Times
		delete(o, "every")
	}
	if len(m.constants) > 0 {
		o["constants"] = m.constants
	}
	for _, k := range m.syntax.keys {
		if k.description != "" {
			r.recordParameter(o, k)
		}
	}
	m.syntax.record(r, o)
	return o
}

// collapseTypes returns the list of the encoded items, or a single value if all are equal.
func collapseTypes[T any](items []T, encode func(T) any) any {
	values := readEach(items, encode)
	if slices.ContainsFunc(values, func(x any) bool { return x != values[0] }) {
		return values
	}
	return values[0]
}
