package engine

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"github.com/elephant-rmf/rmf/internal/fault"
)

func TestInvalidRequestsNameTheirCause(t *testing.T) {
	for request, expected := range map[string]string{
		`[1]`:                                  "request: expected one JSON object",
		`{"command": "solve"} 1`:               "request: expected one JSON object",
		`{"command": "solve", "p": 0, "p": 1}`: "duplicate",
		`{"command": "bin", "spikes": "s.csv", "width": 1, "neurons": 1, "widht": 1}`: `unknown member "widht"`,
		`{"command": "fit"}`:                      "curve: expected a value",
		`null`:                                    "command: expected one of",
		`{"command": "slove"}`:                    "command = slove: expected one of",
		`{"command": "solve", "model": 3}`:        "model = 3: expected a string",
		`{"command": "solve", "out": ""}`:         `out = "": expected a string that is not empty`,
		`{"command": "solve", "out": true}`:       "out = true: expected a string",
		`{"command": "solve", "per_type": 1}`:     "per_type = 1: expected true or false",
		`{"command": "solve", "density_at": "1"}`: `density_at = "1": expected a number`,
		`{"command": "solve", "threads": 1.5}`:    "threads: expected an integer",
		`{"command": "solve", "set": "gamma"}`:    "set: expected KEY=VALUE",
		`{"command": "solve", "plot_size": 3}`:    "plot_size: expected WIDTHxHEIGHT",
		`{"command": "simulate", "runs": [1]}`:    "runs = [1]: expected a value as for the flag",
		`{"command": "simulate", "runs": 0}`:      "runs: expected an integer from 1",
		`{"command": "simulate", "seed": -1}`:     "seed: expected an integer from 0",
	} {
		_, err := ParseRequest([]byte(request), "")
		if _, ok := errors.AsType[*fault.Input](err); !ok || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected an input error with %q", request, err, expected)
		}
	}
}

// A flag is named after its field, so this gives every flag a member of the same name and the same default.
func TestMembersAreNamedAsTheFlags(t *testing.T) {
	for command, prototype := range Commands {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(prototype).Elem()) {
			if field.Anonymous || !field.IsExported() {
				continue
			}
			var expected []rune
			for i, r := range field.Name {
				// A word begins at a capital, but an acronym such as ISI is one word.
				isInAcronym := i > 0 && unicode.IsUpper(rune(field.Name[i-1])) && (i+1 == len(field.Name) || unicode.IsUpper(rune(field.Name[i+1])))
				if i > 0 && unicode.IsUpper(r) && !isInAcronym {
					expected = append(expected, '_')
				}
				expected = append(expected, unicode.ToLower(r))
			}
			if actual, _, _ := strings.Cut(field.Tag.Get("json"), ","); actual != string(expected) || field.Tag.Get("default") != "" {
				t.Errorf("%s: %s has the member %q, expected %q and no default tag", command, field.Name, actual, string(expected))
			}
		}
	}
}
