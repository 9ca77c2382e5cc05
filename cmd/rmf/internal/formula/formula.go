// Package formula turns arithmetic typed by a user, such as "10/(1 + exp(-5*(x - 1)))", into a Go function.
//
// A formula holds numbers, its variables, named constants, pi, the operators + - * / ^ (or **), parentheses, and the
// functions exp, log, sqrt, sin, cos, tanh, abs, min and max. Every number is real, so 1/2 is 0.5.
// Powers bind as in print: -x^2 is -(x^2), and 2^3^2 is 2^9.
//
// The expr library parses the text and nothing more: its language can do much besides arithmetic, so
// the tree is compiled here, by a walk that rejects every node it does not know. The resulting
// functions keep no state and do not allocate, and any number of goroutines may call them.
package formula

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"
)

// maxLength is the maximum number of characters in a formula.
const maxLength = 4096

// A Formula is a compiled expression in one or two variables.
type Formula struct {
	root  expression
	unary func(float64) float64
}

// Compile compiles text as a function of one or two variables. The names of the constants must pass [CheckConstant].
func Compile(text string, constants map[string]float64, variables ...string) (*Formula, error) {
	text = unicodeReplacer.Replace(text)
	if err := checkCharacters(text); err != nil {
		return nil, err
	}
	tree, err := parser.Parse(widenIntegers(text))
	if err != nil {
		return nil, convertSyntaxError(err)
	}
	c := compiler{variables: variables, constants: constants}
	root := c.compileNode(tree.Node)
	if c.err != nil {
		return nil, c.err
	}
	return &Formula{root, root.toUnary()}, nil
}

// Unary returns a formula of one variable as a function.
func (f *Formula) Unary() func(x float64) float64 { return f.unary }

// Binary returns a formula of two variables as a function of them, in the order given to [Compile].
func (f *Formula) Binary() func(x, y float64) float64 { return f.root.toBinary() }

// CheckConstant returns an error if name is not an identifier, or shadows one of the variables, pi or a function.
func CheckConstant(name string, variables ...string) error {
	switch {
	case slices.Contains(variables, name):
		return fmt.Errorf("the constant %q would shadow the variable %s", name, name)
	case unicodeReplacer.Replace(name) == "pi":
		return fmt.Errorf("the constant %q would shadow the number pi", name)
	case unaryFunctions[name].enclose != nil || variadicFunctions[name].enclose != nil:
		return fmt.Errorf("the constant %q would shadow the function %s", name, name)
	}
	if tree, err := parser.Parse(name); err == nil && checkCharacters(name) == nil {
		if identifier, ok := tree.Node.(*ast.IdentifierNode); ok && identifier.Value == name {
			return nil
		}
	}
	return fmt.Errorf("%q cannot name a constant: expected a letter followed by letters, digits or _, and no reserved word", name)
}

// unicodeReplacer maps the typographic characters of a formula copied from a paper to ASCII.
var unicodeReplacer = strings.NewReplacer("−", "-", "–", "-", "×", "*", "·", "*", "π", "pi", "\u00a0", " ")

// checkCharacters rejects what the syntax tree would not show, such as expr's comments: it reads "x // 2" as x.
func checkCharacters(text string) error {
	if n := utf8.RuneCountInString(text); n > maxLength {
		return fmt.Errorf("it has %d characters, and the limit is %d", n, maxLength)
	}
	if strings.TrimSpace(text) == "" {
		return errors.New("it is empty")
	}
	for _, comment := range []string{"//", "/*"} {
		if strings.Contains(text, comment) {
			return newUnsupportedError(comment)
		}
	}
	for _, r := range text {
		if !unicode.IsLetter(r) && !unicode.IsSpace(r) && !strings.ContainsRune("0123456789+-*/^().,_", r) {
			return newUnsupportedError(string(r))
		}
	}
	return nil
}

func newUnsupportedError(text string) error {
	return fmt.Errorf("%q is not allowed; the operators are + - * / ^", text)
}

// widenIntegers puts a decimal point after each integer that might overflow the parser's int.
func widenIntegers(text string) string {
	const safeDigits = 9
	tokens, err := lexer.Lex(file.NewSource(text))
	if err != nil {
		return text // the parser will report it
	}
	var widened strings.Builder
	runes, copiedCount := []rune(text), 0
	for _, token := range tokens {
		if token.Is(lexer.Number) && len(token.Value) > safeDigits && strings.Trim(token.Value, "0123456789_") == "" {
			widened.WriteString(string(runes[copiedCount:token.To]) + ".0")
			copiedCount = token.To
		}
	}
	return widened.String() + string(runes[copiedCount:])
}

// convertSyntaxError shortens the parser's message, which spans several lines, to one.
func convertSyntaxError(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	switch {
	case !ok:
		return err
	case strings.HasSuffix(located.Message, "EOF"):
		return errors.New("it ends too early: an operand or a closing parenthesis is missing")
	case strings.HasPrefix(located.Message, "bad number"), strings.Contains(located.Message, "Identifier"), strings.Contains(located.Message, `Bracket("(")`):
		return fmt.Errorf("%s at character %d; write a product with *, as in 2*x", located.Message, located.From+1)
	}
	return fmt.Errorf("%s at character %d", located.Message, located.From+1)
}
