package modelfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
	"github.com/elephant-rmf/rmf/internal/fault"
)

// A Source is plain data that describes a model. Each field overrides those before it.
// The zero Source is the default model.
type Source struct {
	// Path names a TOML file, a JSON file with the same keys, or a JSON or NPZ result, whose model is used.
	Path string
	// Keys is a JSON object. Each member is the name of a key, as in an [Assignment], and its value.
	Keys      json.RawMessage
	Overrides []Override
	// MaxMemory limits the bytes for building a network, here and in [Model.With]; 0 means no limit.
	MaxMemory int64
}

// An Override is one --set KEY=VALUE, or one --KEY VALUE.
type Override struct {
	Key    string // a name as in an [Assignment], of any key
	Value  string // a TOML value; other text is a string
	IsFlag bool   // errors name --KEY, and not --set KEY
}

// A document is a model file. Without a file, path is empty.
type document struct {
	path      string
	text      []byte // nil if the file has no lines
	maxMemory int64  // as in [Source]
}

// The peak memory for each weight of a network while it is built, in bytes.
const (
	graphWeightBytes    = 12
	edgeListWeightBytes = 40
	tomlNumberBytes     = 200
)

// checkMemory returns a [*fault.Memory] if byteCount exceeds the limit.
func (d *document) checkMemory(activity string, byteCount int64) error {
	if d.maxMemory > 0 && byteCount > d.maxMemory {
		return fmt.Errorf("%s: %w", activity, &fault.Memory{Need: byteCount, Limit: d.maxMemory})
	}
	return nil
}

// Load reads and checks the model. Every error wraps a [*fault.Input] or a [*fault.Memory].
func (source Source) Load() (*Model, error) {
	doc := &document{path: source.Path, maxMemory: source.MaxMemory}
	root, err := doc.parse()
	if err != nil {
		return nil, err
	}
	edits, err := source.listEdits()
	if err != nil {
		return nil, err
	}
	s, err := selectSyntax(doc, root, edits)
	if err != nil {
		return nil, err
	}
	fields := maps.Clone(parseDefaults()[s])
	maps.Copy(fields, root.fields)
	root.fields = fields
	for _, e := range edits {
		if e.name == "initial" {
			if e.leaf, err = s.expandInitial(e.leaf); err != nil {
				return nil, err
			}
		}
		path := expandName(e.name)
		e.key = s.findKey(path...)
		if root = e.applyAtPath(root, path); root == nil || isIndex(path[0]) {
			return nil, &fault.Input{Field: "unknown key " + strconv.Quote(truncateText(e.name)), Expected: "a key or a list entry that this model has, such as network.types or stimulus.1.rate"}
		}
	}
	return buildModel(s, doc, root, nil)
}

// parseDefaults returns the top-level keys of each syntax that have a default. All models share the values.
var parseDefaults = sync.OnceValue(func() map[*syntax]map[string]*value {
	defaults := map[*syntax]map[string]*value{}
	for _, s := range syntaxes {
		defaults[s] = map[string]*value{}
		for _, k := range s.keys {
			if k.defaultText != "" && !strings.Contains(k.path, ".") {
				defaults[s][k.path] = parseValue(k.defaultText).setOrigin(k.path, "", fromDefault)
			}
		}
	}
	return defaults
})

func comparePaths(a, b string) int {
	return cmp.Or(slices.Compare(expandName(a), expandName(b)), strings.Compare(a, b))
}

func (source Source) listEdits() (edits []edit, err error) {
	add := func(name, flag string, v *value, o origin) {
		leaf := name
		for step := range strings.SplitSeq(name, ".") {
			if !isIndex(step) {
				leaf = step
			}
		}
		edits = append(edits, edit{name: name, leaf: v.setOrigin(leaf, flag+name[:strings.LastIndex(name, leaf)], o)})
	}
	if len(source.Keys) > 0 && string(source.Keys) != "null" {
		keys, err := parseJSON(source.Keys)
		if err != nil {
			return nil, &fault.Input{Field: "model", Expected: "a JSON object of model keys: " + err.Error()}
		}
		for _, name := range slices.SortedFunc(maps.Keys(keys.fields), comparePaths) { // a table precedes the names within it
			add(name, "", keys.fields[name], fromRequest)
		}
	}
	for _, o := range source.Overrides {
		flag := "--set "
		if o.IsFlag {
			flag = "--"
		}
		add(o.Key, flag, parseValue(o.Value), fromOverride)
	}
	return edits, nil
}

func selectSyntax(doc *document, root *value, edits []edit) (*syntax, error) {
	kind := root.get("model")
	for _, e := range edits {
		if e.name == "model" {
			kind = e.leaf
		}
	}
	if kind == nil {
		return syntaxes[0], nil
	}
	if i := findSyntax(kind.text); i >= 0 {
		return syntaxes[i], nil
	}
	names := readEach(syntaxes, func(s *syntax) string { return strconv.Quote(s.name) })
	return nil, doc.annotatePosition(kind, kind.newError(strings.Join(names, " or ")))
}

// expandInitial converts the short form of --initial, 0,1,1 or [0, 1, 1], to a table. It returns any other value as it is.
func (s *syntax) expandInitial(v *value) (*value, error) {
	parts, items := strings.Split(v.text, ","), v.listItems()
	switch {
	case v.kind == listValue && len(items) > 0 && items[0].kind == numberValue:
		parts = readEach(items, func(item *value) string { return item.text })
	case v.kind == listValue, v.kind == tableValue, strings.Trim(v.text, "0123456789+-.,;e/ ") != "", len(parts) == 1 && strings.Contains(v.text, "/"):
		return v, nil
	}
	if len(parts) != len(s.initialFields) {
		return nil, v.newError(s.initialExpected)
	}
	initial := newTable().setOrigin(v.key, v.prefix, v.origin)
	for i, name := range s.initialFields {
		initial.setField(name, parseValue(strings.TrimSpace(parts[i])).setOrigin(name, v.name()+" ", v.origin))
	}
	return initial, nil
}

// parse reads the file into a tree.
func (d *document) parse() (root *value, err error) {
	extension := strings.ToLower(filepath.Ext(d.path))
	var text []byte
	switch {
	case d.path == "":
		return newTable(), nil
	case extension == ".npz":
		text, err = table.ReadString(d.path, "model")
	default:
		text, err = table.ReadText(d.path)
		d.text = text
	}
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) && extension != ".json" && extension != ".npz" { // no TOML starts with a brace
		if err := d.checkMemory("reading "+d.path, tomlNumberBytes*int64(bytes.Count(text, []byte(",")))); err != nil {
			return nil, err
		}
		return d.parseTOML()
	}
	if root, err = parseJSON(text); err != nil {
		return nil, d.annotateJSONError(err)
	}
	return root, nil
}

// annotatePosition prefixes err with the file and line of v, if v is from the file.
func (d *document) annotatePosition(v *value, err error) error {
	if v == nil || v.origin != fromFile {
		return err
	}
	return &table.Error{Path: d.path, Line: d.findLine(int(v.offset)), Err: err}
}

// findLine returns the line of a byte offset, counted from 1, or 0 if the file has no lines.
func (d *document) findLine(offset int) int {
	if d.text == nil {
		return 0
	}
	return 1 + bytes.Count(d.text[:min(offset, len(d.text))], []byte("\n"))
}
