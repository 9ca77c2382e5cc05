package formula

import "math"

// A function is a formula in executable form. One of a single variable ignores y.
type function = func(x, y float64) float64

// A term is a compiled part of a formula: a constant, or a core followed by a few operations with constants.
// Those are inlined into the caller of the term, since the calls are most of the cost.
// Nothing is reordered, so the result rounds as the formula reads.
type term struct {
	core  function // nil for a constant
	isX   bool     // the core is the first variable itself, and need not be called
	outer affine
	value float64 // of a constant
}

// An affine map takes v to (v + before) · scale + after.
type affine struct{ before, scale, after float64 }

// identity adds −0, which unlike 0 keeps the sign of a zero.
var identity = affine{math.Copysign(0, -1), 1, math.Copysign(0, -1)}

func (m affine) apply(v float64) float64 { return float64((v+m.before)*m.scale) + m.after } // the conversion forbids fusing

// isIdentityOffset reports whether an offset of an affine map is still that of the identity.
func isIdentityOffset(offset float64) bool { return offset == 0 && math.Signbit(offset) }

func newVaryingTerm(core function) term { return term{core: core, outer: identity} }

func newVariable(index int) term {
	if index == 0 {
		return term{core: func(x, _ float64) float64 { return x }, isX: true, outer: identity}
	}
	return newVaryingTerm(func(_, y float64) float64 { return y })
}

func (t term) isConstant() bool { return t.core == nil }

func (t term) toBinary() function {
	f, m, c := t.core, t.outer, t.value
	switch {
	case t.isConstant():
		return func(_, _ float64) float64 { return c }
	case t.isX:
		return func(x, _ float64) float64 { return m.apply(x) }
	case isIdentityOffset(m.before) && m.scale == 1 && isIdentityOffset(m.after):
		return f
	}
	return func(x, y float64) float64 { return m.apply(f(x, y)) }
}

// toUnary returns the term as a function of the first variable alone.
func (t term) toUnary() func(float64) float64 {
	f, m, c := t.core, t.outer, t.value
	switch {
	case t.isConstant():
		return func(float64) float64 { return c }
	case t.isX:
		return m.apply
	}
	return func(x float64) float64 { return m.apply(f(x, 0)) }
}

// addConstant returns t + c, for a term that varies.
func (t term) addConstant(c float64) term {
	switch {
	case !isIdentityOffset(t.outer.after):
		return newVaryingTerm(t.toBinary()).addConstant(c)
	case isIdentityOffset(t.outer.before) && t.outer.scale == 1:
		t.outer.before = c
	default:
		t.outer.after = c
	}
	return t
}

// multiplyConstant returns t · c, for a term that varies.
func (t term) multiplyConstant(c float64) term {
	if t.outer.scale != 1 || !isIdentityOffset(t.outer.after) {
		t = newVaryingTerm(t.toBinary())
	}
	t.outer.scale = c
	return t
}

// applyFunction returns outer(inner), for a term that varies.
func applyFunction(outer func(float64) float64, inner term) term {
	f, m := inner.core, inner.outer
	if inner.isX {
		return newVaryingTerm(func(x, _ float64) float64 { return outer(m.apply(x)) })
	}
	return newVaryingTerm(func(x, y float64) float64 { return outer(m.apply(f(x, y))) })
}

func addTerms(a, b term) term {
	switch {
	case a.isConstant():
		return b.addConstant(a.value)
	case b.isConstant():
		return a.addConstant(b.value)
	}
	f, m, g, n := a.core, a.outer, b.core, b.outer
	return newVaryingTerm(func(x, y float64) float64 { return m.apply(f(x, y)) + n.apply(g(x, y)) })
}

func subtractTerms(a, b term) term {
	if b.isConstant() {
		return a.addConstant(-b.value)
	}
	return addTerms(a, b.multiplyConstant(-1))
}

func multiplyTerms(a, b term) term {
	switch {
	case a.isConstant():
		return b.multiplyConstant(a.value)
	case b.isConstant():
		return a.multiplyConstant(b.value)
	}
	f, m, g, n := a.core, a.outer, b.core, b.outer
	return newVaryingTerm(func(x, y float64) float64 { return m.apply(f(x, y)) * n.apply(g(x, y)) })
}

func divideTerms(a, b term) term {
	if a.isConstant() {
		c, g, n := a.value, b.core, b.outer
		return newVaryingTerm(func(x, y float64) float64 { return c / n.apply(g(x, y)) })
	}
	f, g := a.toBinary(), b.toBinary()
	return newVaryingTerm(func(x, y float64) float64 { return f(x, y) / g(x, y) })
}

func raiseTerm(a, b term) term {
	f, g := a.toBinary(), b.toBinary()
	switch {
	case b.isConstant() && b.value == 2:
		return newVaryingTerm(func(x, y float64) float64 { v := f(x, y); return v * v })
	case b.isConstant() && b.value == 3:
		return newVaryingTerm(func(x, y float64) float64 { v := f(x, y); return v * v * v })
	}
	return newVaryingTerm(func(x, y float64) float64 { return math.Pow(f(x, y), g(x, y)) })
}

func selectMinTerm(a, b term) term {
	f, g := a.toBinary(), b.toBinary()
	return newVaryingTerm(func(x, y float64) float64 { return min(f(x, y), g(x, y)) })
}

func selectMaxTerm(a, b term) term {
	f, g := a.toBinary(), b.toBinary()
	return newVaryingTerm(func(x, y float64) float64 { return max(f(x, y), g(x, y)) })
}
