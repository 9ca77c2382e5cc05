package table

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"math"
	"slices"
	"strings"
)

const (
	expectedJSONLayout = "an object with an array for each column, or an array with an object for each row"
	duplicateFormat    = "two columns are named %s: rename or remove one"
)

// A jsonReader decodes the layouts that rmf and pandas write:
//
//	{"t": [0, 1], ...}            columns as arrays
//	{"t": {"0": 0, "1": 1}, ...}  columns as objects keyed by row, the default of DataFrame.to_json
//	[{"t": 0, ...}, ...]          rows as objects, its orient="records"
type jsonReader struct {
	*jsontext.Decoder
	columns []Column
	arrays  []Array
	names   []string // of the requested columns that were found, and of the first few others
	err     error    // the first, which ends every iteration
}

func (q query) readJSON(path string) ([]Array, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(replaceNonFinite(text)), jsontext.AllowDuplicateNames(true))
	r := &jsonReader{Decoder: decoder, columns: q.columns, arrays: make([]Array, len(q.columns))}
	if r.PeekKind() == '[' {
		r.readRows()
	} else {
		r.readColumns()
	}
	if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](r.err); ok {
		r.err = fmt.Errorf("it is not valid JSON: %w", syntaxErr.Err)
	} else if errors.Is(r.err, io.EOF) {
		r.err = errors.New("it is empty")
	} else if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		r.recordErrorf("it has text after the first JSON value: expected %s", expectedJSONLayout)
	}
	_, err = q.locateArrays(r.names)
	return r.arrays, cmp.Or(r.err, err)
}

func (r *jsonReader) recordErrorf(format string, args ...any) {
	r.err = cmp.Or(r.err, fmt.Errorf(format, args...))
}

func (r *jsonReader) readToken() (token jsontext.Token) {
	if r.err == nil {
		token, r.err = r.ReadToken()
	}
	return token
}

// visitElements calls readValue at each element of the array or object that follows, whose kind must be in kinds.
// The key is empty in an array.
func (r *jsonReader) visitElements(kinds string, readValue func(key string)) {
	start := r.readToken()
	kind := start.Kind()
	if !strings.ContainsRune(kinds, rune(kind)) {
		r.recordErrorf("unexpected %.40s: expected %s", start.String(), expectedJSONLayout)
	}
	for r.err == nil && r.PeekKind() != ']' && r.PeekKind() != '}' {
		key := ""
		if kind == '{' {
			key = r.readToken().String()
		}
		readValue(key)
	}
	r.readToken()
}

// visitColumns calls readValue at each member of an object that is a requested column, and skips the others.
func (r *jsonReader) visitColumns(readValue func(c *Column, a *Array)) {
	const maxOtherNames = 20
	r.visitElements("{", func(name string) {
		i := slices.IndexFunc(r.columns, func(c Column) bool { return c.matches(name) })
		if (i >= 0 || len(r.names) < maxOtherNames) && !slices.Contains(r.names, name) {
			r.names = append(r.names, name)
		}
		if i < 0 {
			r.err = cmp.Or(r.err, r.SkipValue())
		} else {
			readValue(&r.columns[i], &r.arrays[i])
		}
	})
}

func (r *jsonReader) readColumns() {
	seed, firstKeysHash, firstName := maphash.MakeSeed(), uint64(0), ""
	r.visitColumns(func(c *Column, a *Array) {
		if a.Values != nil {
			r.recordErrorf(duplicateFormat, c.Name)
		}
		a.Values = []float64{}
		keysHash := uint64(0)
		r.visitElements("[{", func(key string) {
			if key != "" {
				keysHash = 31*keysHash + maphash.String(seed, key)
			}
			r.readCell(c, a)
		})
		if firstName == "" {
			firstName, firstKeysHash = c.Name, keysHash
		} else if keysHash != firstKeysHash {
			r.recordErrorf("%s and %s have different row keys: expected the same keys in the same order", firstName, c.Name)
		}
	})
}

func (r *jsonReader) readRows() {
	rowCount := 0
	r.visitElements("[", func(string) {
		r.visitColumns(func(c *Column, a *Array) {
			if a.Values = padWithNaN(a.Values, rowCount); len(a.Values) > rowCount {
				r.recordErrorf(duplicateFormat, c.Name)
			}
			r.readCell(c, a)
		})
		rowCount++
	})
	for i, a := range r.arrays {
		if a.Values != nil {
			r.arrays[i].Values = padWithNaN(a.Values, rowCount)
		}
	}
}

// readCell appends the next value to the array of a column. A null is NaN.
func (r *jsonReader) readCell(c *Column, a *Array) {
	token := r.readToken()
	switch text := token.String(); {
	case token.Kind() == '0':
		value, _ := parseFloat(text)
		a.Values = append(a.Values, value)
	case token.Kind() == 'n':
		a.Values = append(a.Values, math.NaN())
	case token.Kind() == '"' && c.Nodes != nil && text != "":
		a.AppendName(text)
	default:
		r.recordErrorf("row %d: %s = %.40q: expected a number", len(a.Values)+1, c.Name, text)
	}
}

// replaceNonFinite rewrites the NaN and Infinity of Python's json module, outside strings, as valid JSON.
func replaceNonFinite(text []byte) []byte {
	if !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
		return text
	}
	var replaced []byte
	copied, inString := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == 'N' && bytes.HasPrefix(text[i:], []byte("NaN")):
			replaced, copied = append(append(replaced, text[copied:i]...), "null"...), i+len("NaN")
		case c == 'I' && bytes.HasPrefix(text[i:], []byte("Infinity")):
			copy(text[i:], "1e999   ")
		}
	}
	return append(replaced, text[copied:]...)
}
