package formula

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// An expression is a node of the syntax tree, compiled for points and for intervals.
type expression struct {
	term
	enclose func(x interval) enclosure
}

func newConstantExpression(value float64) expression {
	return expression{term{value: value}, func(interval) enclosure { return enclosure{value: newPoint(value)} }}
}

// A unaryFunction is an elementary function, on points and on intervals.
type unaryFunction struct {
	evaluate func(float64) float64
	enclose  func(enclosure) enclosure
}

func (f unaryFunction) apply(a expression) expression {
	if a.isConstant() {
		return newConstantExpression(f.evaluate(a.value))
	}
	return expression{applyFunction(f.evaluate, a.term), func(x interval) enclosure { return f.enclose(a.enclose(x)) }}
}

// A binaryFunction is an operator or a function of two arguments, on points and on intervals.
type binaryFunction struct {
	compile func(a, b term) term // of which at most one is constant
	enclose func(a, b enclosure) enclosure
}

func (f binaryFunction) apply(a, b expression) expression {
	if a.isConstant() && b.isConstant() {
		return newConstantExpression(f.compile(newVaryingTerm(a.toBinary()), b.term).toBinary()(0, 0))
	}
	return expression{f.compile(a.term, b.term), func(x interval) enclosure { return f.enclose(a.enclose(x), b.enclose(x)) }}
}

var (
	operators = map[string]binaryFunction{
		"+": {addTerms, encloseSum}, "-": {subtractTerms, encloseDifference},
		"*": {multiplyTerms, encloseProduct}, "/": {divideTerms, encloseQuotient},
		"^": {raiseTerm, enclosePower}, "**": {raiseTerm, enclosePower},
	}
	unaryFunctions = map[string]unaryFunction{
		"exp": {math.Exp, encloseExp}, "log": {math.Log, encloseLog}, "sqrt": {math.Sqrt, encloseSqrt},
		"sin": {math.Sin, encloseSin}, "cos": {math.Cos, encloseCos}, "tanh": {math.Tanh, encloseTanh}, "abs": {math.Abs, encloseAbs},
	}
	variadicFunctions = map[string]binaryFunction{"min": {selectMinTerm, encloseMin}, "max": {selectMaxTerm, encloseMax}}
)

// A compiler converts a syntax tree. It keeps the first error, after which its results are arbitrary.
type compiler struct {
	variables []string
	constants map[string]float64
	err       error
}

func (c *compiler) recordError(err error) expression {
	c.err = cmp.Or(c.err, err)
	return newConstantExpression(0)
}

// compileNode compiles a node of the syntax tree. Its cases are the whole language.
func (c *compiler) compileNode(node ast.Node) expression {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return newConstantExpression(float64(n.Value))
	case *ast.FloatNode:
		return newConstantExpression(n.Value)
	case *ast.IdentifierNode:
		return c.compileName(n.Value)
	case *ast.UnaryNode:
		switch n.Operator {
		case "+":
			return c.compileNode(n.Node)
		case "-":
			return operators["*"].apply(newConstantExpression(-1), c.compileNode(n.Node))
		}
		return c.recordError(newUnsupportedError(n.Operator))
	case *ast.BinaryNode:
		if op, found := operators[n.Operator]; found {
			return op.apply(c.compileNode(n.Left), c.compileNode(n.Right))
		}
		return c.recordError(newUnsupportedError(n.Operator))
	case *ast.BuiltinNode:
		return c.compileCall(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.compileCall(n.Callee.String(), n.Arguments)
	}
	return c.recordError(newUnsupportedError(node.String()))
}

func (c *compiler) compileName(name string) expression {
	if i := slices.Index(c.variables, name); i >= 0 {
		return expression{newVariable(i), func(x interval) enclosure { return enclosure{x, newPoint(1)} }}
	}
	if value, found := c.constants[name]; found {
		return newConstantExpression(value)
	}
	if name == "pi" {
		return newConstantExpression(math.Pi)
	}
	names := slices.Concat(c.variables, slices.Sorted(maps.Keys(c.constants)))
	return c.recordError(fmt.Errorf("unknown name %q; the names here are %s and pi", name, strings.Join(names, ", ")))
}

func (c *compiler) compileCall(name string, arguments []ast.Node) expression {
	unary, isUnary := unaryFunctions[name]
	variadic, isVariadic := variadicFunctions[name]
	switch {
	case isUnary && len(arguments) == 1:
		return unary.apply(c.compileNode(arguments[0]))
	case isUnary:
		return c.recordError(fmt.Errorf("%s takes one argument, not %d", name, len(arguments)))
	case !isVariadic:
		return c.recordError(fmt.Errorf("unknown function %q; the functions are exp, log, sqrt, sin, cos, tanh, abs, min and max", name))
	case len(arguments) < 2:
		return c.recordError(fmt.Errorf("%s takes two or more arguments, not %d", name, len(arguments)))
	}
	result := c.compileNode(arguments[0])
	for _, argument := range arguments[1:] {
		result = variadic.apply(result, c.compileNode(argument))
	}
	return result
}
