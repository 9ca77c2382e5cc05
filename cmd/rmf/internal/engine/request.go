package engine

import (
	"cmp"
	"encoding"
	"encoding/json"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/modelfile"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// A Request is a command and the model that it applies to.
type Request struct {
	Model   modelfile.Source
	Command Command
	// TablePaths holds the file of each output member that is true, by the name of the member.
	TablePaths map[string]string
}

// Commands holds a zero value of each command, by name. A package that defines another adds it in an init function.
var Commands = map[string]Command{
	"solve": new(Solve), "steady": new(Steady), "simulate": new(Simulate), "validate": new(Validate),
	"sweep": new(Sweep), "fit": new(Fit), "bin": new(Bin),
}

// WithoutModel is embedded by a command that rejects a model and model keys.
type WithoutModel struct{}

func (WithoutModel) rejectsModel() {}

// members is a JSON object whose values are not yet decoded.
type members map[string]json.RawMessage

// ParseRequest reads a JSON object with the members "command", "model" (a path, a kind, or an object of model keys),
// "set" and the options of the command. Every other member is a model key, so loading the model rejects an unknown one.
// A null is an absent member. Unless tableDirectory is empty, an output file may be true, which selects an NPZ file there.
func ParseRequest(data []byte, tableDirectory string) (request Request, err error) {
	var object members
	if err := jsonv2.Unmarshal(data, &object); err != nil {
		return request, &fault.Input{Field: "request", Expected: "one JSON object" + describeSyntaxError(err)}
	}
	maps.DeleteFunc(object, func(_ string, value json.RawMessage) bool { return value.Kind() == 'n' })
	var name string
	if err := object.extractMember("command", &name); err != nil || Commands[name] == nil {
		return request, &fault.Input{Field: "command", Value: name, Expected: "one of " + strings.Join(slices.Sorted(maps.Keys(Commands)), ", ")}
	}
	options := reflect.New(reflect.TypeOf(Commands[name]).Elem()).Elem()
	request.Command, request.TablePaths = options.Addr().Interface().(Command), map[string]string{}
	for _, field := range reflect.VisibleFields(options.Type()) {
		member, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if member == "" {
			continue
		}
		_, isRequiredFlag := field.Tag.Lookup("required")
		if _, isArgument := field.Tag.Lookup("arg"); (isRequiredFlag || isArgument) && object[member] == nil {
			return request, &fault.Input{Field: member, Expected: "a value, since " + name + " requires it"}
		}
		option := options.FieldByIndex(field.Index)
		if value := object[member]; tableDirectory != "" && field.Tag.Get("placeholder") == "FILE" && (value.Kind() == 't' || value.Kind() == 'f') {
			if delete(object, member); value.Kind() == 't' {
				request.TablePaths[member] = filepath.Join(tableDirectory, member+".npz")
				option.SetString(request.TablePaths[member])
			}
		}
		if err := object.extractMember(member, option.Addr().Interface()); err != nil {
			return request, err
		}
	}
	if _, ok := request.Command.(interface{ rejectsModel() }); ok && len(object) > 0 {
		return request, &fault.Input{Field: fmt.Sprintf("unknown member %.80q", slices.Sorted(maps.Keys(object))[0]), Expected: "a flag of " + name}
	}
	request.Model, err = object.buildSource()
	return request, err
}

func describeSyntaxError(err error) string {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Sprintf(" (%v at byte %d)", syntax.Err, syntax.ByteOffset)
	}
	return ""
}

// buildSource returns the model that the members describe.
func (m members) buildSource() (source modelfile.Source, err error) {
	keys := members{}
	var model any = &source.Path
	if m["model"].Kind() == '{' {
		model = &keys
	}
	var assignments []KeyValue
	if err := cmp.Or(m.extractMember("model", model), m.extractMember("set", &assignments)); err != nil {
		return source, err
	}
	if modelfile.IsKind(source.Path) {
		keys["model"], source.Path = json.RawMessage(strconv.Quote(source.Path)), ""
	}
	if m["initial"].Kind() == '"' { // the flag's syntax includes "v,s,k"
		source.Overrides = []modelfile.Override{{Key: "initial", IsFlag: true}}
		if err := m.extractMember("initial", &source.Overrides[0].Value); err != nil {
			return source, err
		}
	}
	for _, assignment := range assignments {
		source.Overrides = append(source.Overrides, modelfile.Override(assignment))
	}
	if maps.Copy(keys, m); len(keys) > 0 {
		source.Keys, err = json.Marshal(keys)
	}
	return source, err
}

// expectedByKind describes the JSON value of an option by the kind of its Go type.
var expectedByKind = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.String: "a string that is not empty", reflect.Float64: "a number", reflect.Pointer: "a number",
}

var textType = reflect.TypeFor[encoding.TextUnmarshaler]()

// extractMember decodes the member into the pointer target and deletes it, if it is present. A single value is accepted
// for a list, and a number for the text of a flag.
func (m members) extractMember(name string, target any) error {
	raw, isPresent := m[name]
	if !isPresent {
		return nil
	}
	delete(m, name)
	value, itemType := raw, reflect.TypeOf(target).Elem()
	if itemType.Kind() == reflect.Slice {
		if itemType = itemType.Elem(); raw.Kind() != '[' {
			value = slices.Concat([]byte("["), raw, []byte("]"))
		}
	} else if raw.Kind() == '0' && (itemType.Implements(textType) || reflect.PointerTo(itemType).Implements(textType)) {
		value = []byte(strconv.Quote(string(raw)))
	}
	err := json.Unmarshal(value, target)
	if err == nil && string(raw) != `""` {
		return nil
	}
	expected := cmp.Or(expectedByKind[itemType.Kind()], "a value as for the flag")
	if _, isTypeError := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !isTypeError {
		return &fault.Input{Field: name, Expected: strings.TrimPrefix(err.Error(), "expected ")}
	}
	return &fault.Input{Field: name, Value: fmt.Sprintf("%.80s", raw), Expected: expected}
}
