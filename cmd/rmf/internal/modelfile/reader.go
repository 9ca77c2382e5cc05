package modelfile

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/kolmogorov"
	"github.com/elephant-rmf/rmf/kolmogorov/meanfield"
)

// A reader converts the values of a tree. It keeps the first error, so its callers need not check each value.
// A nil value, that of an absent key, reads as zero.
type reader struct {
	*Model        // under construction
	parent *Model // of which it is a copy, or nil
	err    error
}

// reportErrorAt records err at the position of v.
func (r *reader) reportErrorAt(v *value, err error) {
	if r.err == nil {
		r.err = r.document.annotatePosition(v, err)
	}
}

// reportExpected records that v is invalid.
func (r *reader) reportExpected(v *value, format string, args ...any) {
	if r.err == nil {
		r.reportErrorAt(v, v.newError(fmt.Sprintf(format, args...)))
	}
}

// reportError records an error of the library or of a table, unless it is nil.
func (r *reader) reportError(err error) {
	if r.err == nil && err != nil {
		r.err = r.Locate(err)
	}
}

// requireKey returns a field that a table must have. Further keys are alternatives for the message.
func (r *reader) requireKey(table *value, keys ...string) *value {
	v := table.get(keys[0])
	if v == nil {
		r.reportErrorAt(table, &fault.Input{Field: table.name(), Entry: int(table.entry), Expected: "the key " + strings.Join(keys, " or ")})
	}
	return v
}

// getParentDefinition returns the library's model of the parent, or the zero model.
func (r *reader) getParentDefinition[M any]() (model M) {
	if r.parent != nil {
		model = r.parent.Definition.(M)
	}
	return model
}

// isUnchanged reports whether the parent has the identical value under each dotted key.
func (r *reader) isUnchanged(keys ...string) bool {
	return r.parent != nil && !slices.ContainsFunc(keys, func(key string) bool {
		path := strings.Split(key, ".")
		return r.parent.root.get(path...) != r.root.get(path...)
	})
}

// readRational reads a decimal or a fraction exactly.
func (r *reader) readRational(v *value) *big.Rat {
	if v == nil {
		return new(big.Rat)
	}
	x, err := kolmogorov.ParseRational(v.text)
	if err != nil || v.kind == listValue {
		r.reportExpected(v, "a finite number such as 0.29, or a fraction such as 1/3")
	}
	return x.Rat()
}

// readFloat reads the float nearest to a decimal or a fraction.
func (r *reader) readFloat(v *value) float64 {
	x, ok := v.parseFloat()
	if !ok {
		r.reportExpected(v, "a finite number such as 0.25")
	}
	return x
}

func (r *reader) readInRange(v *value, valid meanfield.Range) float64 {
	x := r.readFloat(v)
	if v != nil && !valid.Contains(x) {
		r.reportExpected(v, "%s", valid.Expected)
	}
	return x
}

func (r *reader) readBoolean(v *value, defaultValue bool) bool {
	if v == nil {
		return defaultValue
	}
	if v.kind != booleanValue {
		r.reportExpected(v, "true or false")
	}
	return v.text == "true"
}

// readNonZero reads a number for which the library would take 0 to mean the default.
func (r *reader) readNonZero(v *value) float64 {
	x := r.readFloat(v)
	if v != nil && x == 0 {
		r.reportExpected(v, "a number above 0")
	}
	return x
}

// readInteger reads an integer. One that overflows an int is clamped to a value that exceeds every limit.
func (r *reader) readInteger(v *value) int {
	x, ok := v.parseFloat()
	if !ok || x != math.Trunc(x) {
		r.reportExpected(v, "an integer")
	}
	const maxMagnitude = math.MaxInt/2 + 1
	return int(max(-maxMagnitude, min(x, maxMagnitude)))
}

// readList returns the items of v, which must not be an empty list.
func (r *reader) readList(v *value) []*value {
	items := v.listItems()
	if v != nil && len(items) == 0 {
		r.reportExpected(v, "at least one entry")
	}
	return items
}

func (r *reader) readFloats(v *value) []float64 {
	if numbers := v.parsePackedList(); numbers != nil {
		return numbers
	}
	return readEach(r.readList(v), r.readFloat)
}

// listPerType returns one value for all types, or one for each.
func (r *reader) listPerType(v *value) []*value {
	items := v.listItems()
	switch {
	case v == nil:
	case v.kind == listValue && len(items) != r.TypeCount():
		r.reportExpected(v, "one value, or a list with one for each type: there are %d types and %d entries", r.TypeCount(), len(items))
	case v.kind != tableValue && len(v.fields) > 0:
		items = slices.Repeat(items, r.TypeCount())
		for _, exception := range sortFields(v) {
			if int(exception.entry) > len(items) {
				r.reportExpected(exception, "the index of a type, from 1 to %d", len(items))
				break
			}
			items[exception.entry-1] = exception
		}
	}
	if r.err != nil || v == nil {
		return []*value{nil}
	}
	return items
}

// selectForType returns the entry of type i in a list with one entry for each type, or one for all.
func selectForType[T any](list []T, i int) T { return list[min(i, len(list)-1)] }

// readTypeIndices reads the types that an atom or a stimulus lists, and counts them from 0.
func (r *reader) readTypeIndices(v *value) []int {
	seen := map[int]bool{}
	return readEach(r.readList(v), func(item *value) int {
		n := r.readInteger(item)
		if n < 1 || n > r.TypeCount() || seen[n] {
			r.reportExpected(item, "types from 1 to %d, each named once", r.TypeCount())
			return 0
		}
		seen[n] = true
		return n - 1
	})
}

func readEach[V, T any](values []V, read func(V) T) []T {
	results := slices.Grow([]T(nil), len(values))
	for _, v := range values {
		results = append(results, read(v))
	}
	return results
}
