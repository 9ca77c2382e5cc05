package modelfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
)

// parseJSON converts a JSON object to a tree. If its member "model" is an object, as in a result, that is the tree.
// A member that is null counts as absent.
func parseJSON(text []byte) (*value, error) {
	decoder, root := jsontext.NewDecoder(bytes.NewBuffer(text)), new(value)
	if err := decodeJSON(decoder, root); err != nil {
		return nil, err
	}
	if model := root.get("model"); model != nil && model.kind == tableValue {
		root = model
	} else if _, err := decoder.ReadToken(); root.kind != tableValue || !errors.Is(err, io.EOF) {
		return nil, errors.New("the top level is not a single object")
	}
	if initial := root.get("initial"); initial != nil { // [Model.MarshalJSON] writes these keys for every model with atoms
		initial.isRecorded = !slices.ContainsFunc([]string{"model", "until", "tol", "network", "phi", "stimulus"}, func(name string) bool { return root.get(name) == nil })
	}
	return root, nil
}

func decodeJSON(decoder *jsontext.Decoder, v *value) error {
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	v.origin, v.offset = fromFile, uint32(decoder.InputOffset())
	switch token.Kind() {
	case '{':
		return decodeObject(decoder, v)
	case '[':
		return decodeArray(decoder, v)
	case '"':
		v.kind = stringValue
	case 't', 'f':
		v.kind = booleanValue
	case 'n':
		v.kind = nullValue
	}
	v.text = token.String()
	return nil
}

func decodeObject(decoder *jsontext.Decoder, v *value) error {
	v.kind, v.fields = tableValue, map[string]*value{}
	for {
		name, err := decoder.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		field := &value{key: name.String()}
		if err := decodeJSON(decoder, field); err != nil {
			return err
		}
		if field.kind != nullValue {
			v.setField(field.key, field)
		}
		if field.key == "model" && field.kind == tableValue && decoder.StackDepth() == 1 {
			return nil // the columns of a result are not needed
		}
	}
}

func decodeArray(decoder *jsontext.Decoder, v *value) error {
	var packed strings.Builder
	for decoder.PeekKind() == '0' {
		number, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		packed.Write(number)
		packed.WriteByte(' ')
	}
	if v.kind, v.text = listValue, packed.String(); decoder.PeekKind() != ']' {
		v.items, v.text = v.listItems(), ""
	}
	for decoder.PeekKind() != ']' {
		item := &value{key: v.key, entry: int32(len(v.items) + 1)}
		if err := decodeJSON(decoder, item); err != nil {
			return err
		}
		v.items = append(v.items, item)
	}
	_, err := decoder.ReadToken()
	return err
}

func (d *document) annotateJSONError(err error) error {
	line := 0
	if syntaxError, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		line, err = d.findLine(int(syntaxError.ByteOffset)), syntaxError.Err
	}
	return &table.Error{Path: d.path, Line: line, Err: fmt.Errorf("expected a JSON result or model: %w", err)}
}
