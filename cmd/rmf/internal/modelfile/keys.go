package modelfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/elephant-rmf/rmf/internal/fault"
)

func (r *reader) checkTopLevelKeys() {
	known := r.syntax.listTopLevelKeys()
	switch v := findUnknownField(r.root, known); {
	case v == nil:
	case findOwner(v.key) != nil:
		r.reportExpected(v, "%s", r.describeKeyOfOtherModel(v.key, findOwner(v.key)))
	case slices.Contains(networkKeys, v.key):
		r.reportExpected(v, "it in the network, as in network = { %s = ... }", v.key)
	default:
		r.reportUnknownKey(v, known)
	}
}

// describeKeyOfOtherModel returns what is expected of a model that uses a key of another syntax.
func (m *Model) describeKeyOfOtherModel(name string, owner *syntax) string {
	return fmt.Sprintf("model = %q to use %s; this model is %q", owner.name, name, m.Kind)
}

// checkTable reports v unless it is a table with only the known keys.
func (r *reader) checkTable(v *value, known ...string) {
	if v.kind != tableValue {
		r.reportExpected(v, "a table with the keys %s", strings.Join(known, ", "))
	} else if field := findUnknownField(v, known); field != nil {
		r.reportUnknownKey(field, known)
	}
}

// sortFields returns the fields of a table, which may be nil, in the order of the file.
func sortFields(table *value) []*value {
	if table == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(table.fields), comparePositions)
}

func comparePositions(a, b *value) int {
	return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.key, b.key))
}

// findUnknownField returns the first field with an unknown key, or nil.
func findUnknownField(table *value, known []string) (first *value) {
	for name, field := range table.fields {
		if !slices.Contains(known, name) && (first == nil || comparePositions(field, first) < 0) {
			first = field
		}
	}
	return first
}

func (r *reader) reportUnknownKey(v *value, known []string) {
	expected := "one of " + strings.Join(known, ", ")
	if slices.Contains(r.syntax.listTopLevelKeys(), v.key) {
		expected += fmt.Sprintf("; %s belongs at the top level, above the first [section]", v.key)
	} else if suggestion := findNearest(v.key, known); suggestion != "" {
		expected += fmt.Sprintf("; did you mean %s?", suggestion)
	}
	r.reportErrorAt(v, &fault.Input{Field: fmt.Sprintf("unknown key %q", truncateText(v.key)), Expected: expected})
}

// findNearest returns the known word of which word is probably a misspelling, or "".
func findNearest(word string, known []string) string {
	word = strings.ToLower(truncateText(word))
	nearest, minDistance := "", 3
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(word, candidate); distance < minDistance && 2*distance <= len(candidate) {
			nearest, minDistance = candidate, distance
		}
	}
	return nearest
}
