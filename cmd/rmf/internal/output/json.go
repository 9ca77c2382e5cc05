package output

import (
	"fmt"

	"github.com/elephant-rmf/rmf/internal/fault"
)

// writeJSON writes one object, with a line for each metadata entry and for each column.
func (t *Table) writeJSON() {
	separator := "{"
	t.metadata.visitEntries(func(name string, value any) {
		fmt.Fprintf(t.file, "%s\n  %q: %s", separator, name, t.marshalJSON(value))
		separator = ","
	})
	quoted := make([][]byte, len(t.texts))
	for i, text := range t.texts {
		quoted[i] = t.marshalJSON(text)
	}
	for i, column := range t.columns {
		fmt.Fprintf(t.file, "%s\n  %s: [", separator, t.marshalJSON(column.Name))
		isFirstBlock := true
		t.scanColumn(i, func(data []byte) {
			t.writeItems(len(data)/8, 1, func(text []byte, from, to int) []byte {
				for n := from; n < to; n++ {
					if n > 0 || !isFirstBlock {
						text = append(text, ',')
					}
					switch x := decodeCell(data, n, column.Kind); {
					case column.Kind == Text:
						text = append(text, quoted[int(x)]...)
					case fault.IsFinite(x):
						text = appendNumber(text, x, column.Kind)
					default: // not representable in JSON
						text = append(text, "null"...)
					}
				}
				return text
			})
			isFirstBlock = false
		})
		separator = "],"
	}
	fmt.Fprint(t.file, "]\n}\n")
}
