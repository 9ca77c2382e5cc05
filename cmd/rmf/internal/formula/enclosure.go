package formula

import "math"

// An enclosure bounds a subexpression and its derivative on an interval of the first variable.
type enclosure struct{ value, slope interval }

// Bounds encloses a formula of one variable on [from, to] by interval arithmetic: low <= f(x) <= high up to rounding,
// wherever f(x) is defined. It reports monotonic if the enclosure of f′ has one sign; the bounds are then attained.
// They are infinite around a pole, and may be so around a removable singularity.
func (f *Formula) Bounds(from, to float64) (low, high float64, monotonic bool) {
	e := f.root.enclose(interval{from, to})
	if monotonic = e.slope.low >= 0 || e.slope.high <= 0; monotonic {
		if ends := newHull(f.unary(from), f.unary(to)); ends != realLine {
			e.value = ends
		}
	}
	return e.value.low, e.value.high, monotonic
}

func encloseSum(a, b enclosure) enclosure {
	return enclosure{a.value.add(b.value), a.slope.add(b.slope)}
}

func encloseNegation(a enclosure) enclosure { return enclosure{a.value.negate(), a.slope.negate()} }

func encloseDifference(a, b enclosure) enclosure { return encloseSum(a, encloseNegation(b)) }

func encloseProduct(a, b enclosure) enclosure {
	return enclosure{a.value.multiply(b.value), a.slope.multiply(b.value).add(a.value.multiply(b.slope))}
}

func encloseQuotient(a, b enclosure) enclosure { return encloseProduct(a, encloseReciprocal(b)) }

func encloseReciprocal(a enclosure) enclosure {
	value := a.value.invert()
	if a.value.low <= 0 && a.value.high >= 0 { // the sign of the derivative says nothing across a pole
		return enclosure{value, realLine}
	}
	return a.compose(value, value.raise(2).negate())
}

func enclosePower(a, b enclosure) enclosure {
	switch p := b.value.low; {
	case p != b.value.high || b.slope != interval{}:
		return encloseExp(encloseProduct(encloseLog(a), b))
	case p < 0:
		return encloseReciprocal(enclosePower(a, encloseNegation(b)))
	default:
		return a.compose(a.value.raise(p), a.value.raise(p-1).scale(p))
	}
}

func encloseMax(a, b enclosure) enclosure {
	switch {
	case a.value.low >= b.value.high:
		return a
	case b.value.low >= a.value.high:
		return b
	}
	return enclosure{interval{max(a.value.low, b.value.low), max(a.value.high, b.value.high)}, a.slope.computeUnion(b.slope)}
}

func encloseMin(a, b enclosure) enclosure {
	return encloseNegation(encloseMax(encloseNegation(a), encloseNegation(b)))
}

// compose applies the chain rule, given the range of the outer function and of its derivative on a.value.
func (a enclosure) compose(value, derivative interval) enclosure {
	return enclosure{value, derivative.multiply(a.slope)}
}

func encloseExp(a enclosure) enclosure {
	value := a.value.apply(math.Exp)
	return a.compose(value, value)
}

func encloseLog(a enclosure) enclosure {
	x := a.value.clampNonNegative()
	return a.compose(x.apply(math.Log), x.invert())
}

func encloseSqrt(a enclosure) enclosure {
	value := a.value.clampNonNegative().apply(math.Sqrt)
	return a.compose(value, value.invert().scale(0.5))
}

func encloseSin(a enclosure) enclosure { return a.compose(a.value.sin(), a.value.cos()) }

func encloseCos(a enclosure) enclosure { return a.compose(a.value.cos(), a.value.sin().negate()) }

func encloseTanh(a enclosure) enclosure {
	value := a.value.apply(math.Tanh)
	return a.compose(value, newPoint(1).add(value.raise(2).negate()))
}

func encloseAbs(a enclosure) enclosure {
	e := encloseMax(a, encloseNegation(a))
	e.value = a.value.abs()
	return e
}
