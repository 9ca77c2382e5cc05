package modelfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/elephant-rmf/rmf/cmd/rmf/internal/table"
)

// maxKeyCount limits the keys of one table, because the decoder compares each with all the others.
const maxKeyCount = 1000

// parseTOML converts the document to a tree. The library's decoder decides whether the text is valid. The tree
// comes from the library's parser, because the decoder rounds alpha to a float and drops the positions.
func (d *document) parseTOML() (*value, error) {
	builder := treeBuilder{text: d.text}
	root := builder.buildTree()
	if root.hasTooManyKeys() {
		return nil, &table.Error{Path: d.path, Err: fmt.Errorf("expected at most %d keys in a table", maxKeyCount)}
	}
	if err := toml.Unmarshal(append(builder.outline, d.text[builder.outlineEnd:]...), new(struct{})); err != nil {
		return nil, d.annotateTOMLError(err)
	}
	return root, nil
}

func (v *value) hasTooManyKeys() bool {
	return len(v.fields) > maxKeyCount || slices.ContainsFunc(slices.AppendSeq(slices.Clip(v.items), maps.Values(v.fields)), (*value).hasTooManyKeys)
}

// A treeBuilder converts a TOML text.
type treeBuilder struct {
	text []byte
	// outline is text[:outlineEnd] with one number left of each packed list, on the same lines. The parser has
	// accepted those numbers, so the decoder need not parse them again.
	outline    []byte
	outlineEnd uint32
}

// buildTree returns the tree. That of an invalid text is arbitrary.
func (b *treeBuilder) buildTree() *value {
	var parser unstable.Parser
	parser.Reset(b.text)
	root := newTable()
	for section := root; parser.NextExpression(); {
		switch node := parser.Expression(); node.Kind {
		case unstable.KeyValue:
			b.fillValue(resolveKey(section, node), node.Value())
		case unstable.Table:
			section = resolveKey(root, node)
		case unstable.ArrayTable:
			list := resolveKey(root, node)
			list.kind = listValue
			section = list.appendItem(node.Child())
			section.kind = tableValue
		}
	}
	return root
}

// parseValue converts a TOML value to a tree. Any other text, such as .5, 1/3, a path or a formula, is one bare value.
func parseValue(text string) *value {
	root, err := (&document{text: []byte("value = " + text)}).parseTOML()
	if v := root.get("value"); err == nil && len(root.fields) == 1 && v.kind != dateValue && (v.kind != numberValue || !strings.Contains(text, "#")) {
		return v
	}
	return &value{kind: bareValue, text: text}
}

// resolveKey returns the value at the dotted key of node, starting from v. Missing values are created as tables.
func resolveKey(v *value, node *unstable.Node) *value {
	const maxDepth = 8 // exceeds that of every model key, so what is cut off is an unknown key in any case
	for depth, parts := 0, node.Key(); parts.Next() && depth < maxDepth; depth++ {
		if len(v.items) > 0 { // a header continues the last table of an array of tables
			v = v.items[len(v.items)-1]
		}
		name := string(parts.Node().Data)
		if v.get(name) == nil {
			v.setField(name, &value{kind: tableValue, origin: fromFile, offset: parts.Node().Raw.Offset})
		}
		v = v.get(name)
	}
	return v
}

// appendItem appends an empty item at the position of node. The parser gives an array no position.
func (v *value) appendItem(node *unstable.Node) *value {
	item := &value{key: v.key, entry: int32(len(v.items) + 1), origin: fromFile, offset: max(v.offset, node.Raw.Offset)}
	v.items = append(v.items, item)
	return item
}

func (b *treeBuilder) fillValue(v *value, node *unstable.Node) {
	switch node.Kind {
	case unstable.InlineTable:
		v.kind = tableValue
		for children := node.Children(); children.Next(); {
			b.fillValue(resolveKey(v, children.Node()), children.Node().Value())
		}
	case unstable.Array:
		b.fillList(v, node)
	case unstable.Integer, unstable.Float:
		v.kind, v.text = numberValue, formatDecimal(node)
	case unstable.String:
		v.kind, v.text = stringValue, string(node.Data)
	case unstable.Bool:
		v.kind, v.text = booleanValue, string(node.Data)
	default:
		v.kind, v.text = dateValue, string(node.Data)
	}
}

func (b *treeBuilder) fillList(v *value, node *unstable.Node) {
	v.kind = listValue
	if first := node.Child(); first.Valid() && v.entry > 0 { // a row of a matrix
		v.offset = max(v.offset, first.Raw.Offset)
		if v.text = b.packNumbers(node); v.text != "" {
			return
		}
	}
	for children := node.Children(); children.Next(); {
		b.fillValue(v.appendItem(children.Node()), children.Node())
	}
}

// packNumbers returns the text of a packed list, or "" if an item is not a number.
func (b *treeBuilder) packNumbers(list *unstable.Node) string {
	var text strings.Builder
	var last unstable.Range
	for children := list.Children(); children.Next(); {
		node := children.Node()
		if node.Kind != unstable.Integer && node.Kind != unstable.Float {
			return ""
		}
		if last = node.Raw; slices.ContainsFunc(node.Data, func(c byte) bool { return c > '9' }) {
			text.WriteString(formatDecimal(node))
		} else {
			text.Write(node.Data)
		}
		text.WriteByte(' ')
	}
	start := list.Child().Raw.Offset
	b.outline = append(b.outline, b.text[b.outlineEnd:start]...)
	b.outline = append(b.outline, bytes.Repeat([]byte("\n"), bytes.Count(b.text[start:last.Offset], []byte("\n")))...)
	b.outlineEnd = last.Offset
	return text.String()
}

// formatDecimal returns a number in decimal digits, without underscores.
func formatDecimal(node *unstable.Node) string {
	text := strings.ReplaceAll(string(node.Data), "_", "")
	if strings.ContainsAny(text, "xob") {
		if n, err := strconv.ParseInt(text, 0, 64); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	return text
}

// annotateTOMLError quotes the invalid line, since the library's message seldom names the key.
func (d *document) annotateTOMLError(err error) error {
	decodeError, ok := errors.AsType[*toml.DecodeError](err)
	if !ok {
		return &table.Error{Path: d.path, Err: err}
	}
	lineNumber, _ := decodeError.Position()
	lines := bytes.SplitN(d.text, []byte("\n"), lineNumber+1)
	line := string(bytes.TrimSpace(lines[min(lineNumber, len(lines))-1]))
	hint := `; write numbers like 0.5, and fractions, formulas and paths in plain quotes: "1/3"`
	switch {
	case len(decodeError.Key()) > 0: // a redefinition
		hint = ""
	case strings.ContainsRune(line, '\\'):
		hint = "; write paths with /, or in single quotes"
	case strings.ContainsRune(line, '\u00a0'):
		hint = "; replace the no-break spaces with plain ones"
	}
	message := strings.TrimPrefix(decodeError.Error(), "toml: ")
	return &table.Error{Path: d.path, Line: lineNumber, Err: fmt.Errorf("%q is not valid TOML (%s)%s", truncateText(line), message, hint)}
}
