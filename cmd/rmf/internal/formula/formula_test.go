package formula

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func compileUnary(text string) (func(float64) float64, error) {
	f, err := Compile(text, nil, "x")
	if err != nil {
		return nil, err
	}
	return f.Unary(), nil
}

func ExampleCompile() {
	f, _ := Compile("a - x^2", map[string]float64{"a": 0.5}, "x")
	fmt.Println(f.Unary()(3))
	fmt.Println(f.Bounds(-1, 3))

	_, err := Compile("1 - y", nil, "x")
	fmt.Println(err)
	// Output:
	// -8.5
	// -8.5 0.5 false
	// unknown name "y"; the names here are x and pi
}

func TestValues(t *testing.T) {
	t.Parallel()
	for text, expected := range map[string]float64{ // at x = 3
		"1/2": 0.5, "-x^2": -9, "2^3^2": 512, "2^-x": 0.125, "2^-x^2": 1.0 / 512, "2^-1*x": 1.5, "(-x)^3": -27, "-2^2": -4, "x**2": 9,
		"1 - x - 1": -3, "12/x/2": 2, "1/2*x": 1.5, "2*-x": -6, "--x": 3, "+x": 3, ".5e1 + 1.": 6, "010": 10, "x\n+ 1": 4,
		"min(x, 5, 2)": 2, "max(-x, 0)": 0, "abs(1 - x)": 2, "sqrt(x + 1)": 2, "log(exp(x))": 3, "cos(pi*x)": -1, "tanh(x)": math.Tanh(3),
		"sin(π/2) − 2×x": -5, "9223372036854775807 + 1": 1 << 63, "100000000000000000000*x + 10000000000": 3.0000000001e20,
		strings.Repeat("(", 2047) + "x" + strings.Repeat(")", 2047): 3,
		strings.Repeat("x+", 2047) + "x":                            6144,
	} {
		f, err := compileUnary(text)
		if err != nil {
			t.Errorf("%.40s: %v", text, err)
		} else if actual := f(3); !(math.Abs(actual-expected) <= 1e-15*math.Abs(expected)) {
			t.Errorf("%.40s = %v, expected %v", text, actual, expected)
		}
	}
}

func TestNamedConstants(t *testing.T) {
	t.Parallel()
	f, err := Compile("(I - x)/τ_m + count", map[string]float64{"I": 1.5, "τ_m": 2, "count": 1}, "x")
	if err != nil || f.Unary()(0.5) != 1.5 {
		t.Errorf("error %v, or a value other than 1.5", err)
	}
	for name, message := range map[string]string{
		"x": "shadow the variable", "pi": "shadow the number", "π": "shadow the number", "exp": "shadow the function", "max": "shadow the function",
		"": "cannot name", "2a": "cannot name", "a-b": "cannot name", "(a)": "cannot name", "true": "cannot name", "in": "cannot name",
		"a": `unknown name "b"; the names here are x, a and pi`,
	} {
		_, compileErr := Compile("b", map[string]float64{name: 1}, "x")
		if err := cmp.Or(CheckConstant(name, "x"), compileErr); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("constant %q: error %v, expected %q", name, err, message)
		}
	}
}

// generateFormula returns a formula in a and b, and its value computed directly.
func generateFormula(random *rand.Rand, depth int, a, b float64) (string, float64) {
	if depth == 0 || random.IntN(5) == 0 {
		i := random.IntN(5)
		return []string{"a", "b", "2", "3", "0.7"}[i], []float64{a, b, 2, 3, 0.7}[i]
	}
	left, x := generateFormula(random, depth-1, a, b)
	right, y := generateFormula(random, depth-1, a, b)
	i := random.IntN(7)
	form := []string{"(%s + %s)", "(%s - %s)", "(%s * %s)", "(%s / %s)", "min(%s, -%s)", "max(%s, %s)", "(%s ^ %s)"}[i]
	return fmt.Sprintf(form, left, right), []float64{x + y, x - y, x * y, x / y, min(x, -y), max(x, y), math.Pow(x, y)}[i]
}

func TestRandomFormulas(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		a, b := random.NormFloat64(), random.NormFloat64()
		text, expected := generateFormula(random, 3, a, b)
		f, err := Compile(text, nil, "a", "b")
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if actual := f.Binary()(a, b); fmt.Sprint(actual) != fmt.Sprint(expected) { // to the last bit, and NaN alike
			t.Errorf("%s = %v at (%v, %v), expected %v", text, actual, a, b, expected)
		}
	}
}

func TestChainsOfConstantsRoundAsWritten(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		x := []float64{random.NormFloat64(), 0, math.Copysign(0, -1)}[random.IntN(3)]
		text, expected := "x", x
		for range 5 {
			i, c := random.IntN(6), []float64{0, 1, -1, 0.7, 3}[random.IntN(5)]
			text = fmt.Sprintf([]string{"(%s + %v)", "(%s - %v)", "(%[2]v - %[1]s)", "(%s * %v)", "(%[2]v / %[1]s)", "sin(%s * %v)"}[i], text, c)
			expected = []float64{expected + c, expected - c, c - expected, expected * c, c / expected, math.Sin(expected * c)}[i]
		}
		f, err := compileUnary(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		if actual := f(x); fmt.Sprint(actual) != fmt.Sprint(expected) {
			t.Errorf("%s = %v at %v, expected %v", text, actual, x, expected)
		}
	}
}

func TestInvalidFormulas(t *testing.T) {
	t.Parallel()
	for text, message := range map[string]string{
		" ":                       "it is empty",
		"x // 2":                  `"//" is not allowed`,
		"x /* 2 */":               `"/*" is not allowed`,
		"x % 2":                   `"%" is not allowed`,
		"x > 1 ? 1 : 0":           `">" is not allowed`,
		"let y = 1; y":            `"=" is not allowed`,
		"'a' matches 'b'":         `"'" is not allowed`,
		"x and x":                 `"and" is not allowed`,
		"not x":                   `"not" is not allowed`,
		"1..9":                    `".." is not allowed`,
		"true":                    `"true" is not allowed`,
		"x.y":                     `"x.y" is not allowed`,
		"np.exp(x)":               `unknown function "np.exp"`,
		"now()":                   `unknown function "now"`,
		"floor(x)":                `unknown function "floor"`,
		"e^x":                     `unknown name "e"`,
		"log(x, 2)":               "log takes one argument, not 2",
		"min(x)":                  "min takes two or more arguments",
		"2x":                      "write a product with *",
		"2(x + 1)":                "at character 2; write a product with *",
		"0,5*x":                   "at character 2",
		"(x + 1":                  "it ends too early",
		"x +":                     "it ends too early",
		"1e999":                   "out of range",
		strings.Repeat("1", 4097): "it has 4097 characters, and the limit is 4096",
	} {
		if _, err := compileUnary(text); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.40s: error %v, expected %q", text, err, message)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("2*exp(12*(min(x, 1.5) - 1))^-x")
	f.Add("map(1..x, x) 12345678901234567890")
	f.Fuzz(func(t *testing.T, text string) {
		original, err := compileUnary(text)
		if err != nil || len(text) > maxLength-3 {
			return
		}
		negated, err := compileUnary("-(" + text + ")")
		if err != nil || fmt.Sprint(negated(1)) != fmt.Sprint(-original(1)) {
			t.Errorf("%q does not parse as one term: %v", text, err)
		}
	})
}

func BenchmarkKernel(b *testing.B) {
	kernel, _ := Compile("-0.3 + 1.5*cos(2*pi*(xi - zeta))", nil, "xi", "zeta")
	f := kernel.Binary()
	b.ReportAllocs()
	for b.Loop() {
		f(0.3, 0.9)
	}
}
