package stationary

import (
	"math"
	"math/cmplx"
	"slices"
	"unsafe"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"

	"github.com/elephant-rmf/rmf/internal/fault"
	"github.com/elephant-rmf/rmf/internal/kernel"
)

type scalar interface{ float64 | complex128 }

func toScalar[T scalar](x float64) (result T) {
	*(*float64)(unsafe.Pointer(&result)) = x
	return result
}

// viewParts returns the real and imaginary parts of x, interleaved, in the memory of x.
func viewParts[T scalar](x []T) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(x))), len(x)*int(unsafe.Sizeof(x[0]))/8)
}

func toScalars[T scalar](x []float64) []T {
	converted := make([]T, len(x))
	for i, value := range x {
		converted[i] = toScalar[T](value)
	}
	return converted
}

func computeNorm[T scalar](x ...T) float64 { return math.Sqrt(floats.Dot(viewParts(x), viewParts(x))) }

func dot[T scalar](weights []float64, x []T) (total T) {
	for i, value := range x {
		total += toScalar[T](weights[i]) * value
	}
	return total
}

func addScaled[T scalar](dst []T, factor T, x []T) {
	dst = dst[:len(x)]
	for i, value := range x {
		dst[i] += factor * value
	}
}

// addScaledVector is addScaled with a call, which is faster for long vectors.
func addScaledVector[T scalar](dst []T, factor T, x []T) {
	if parts := viewParts(x); len(parts) == len(x) && len(x) >= 8 {
		floats.AddScaled(viewParts(dst[:len(x)]), *(*float64)(unsafe.Pointer(&factor)), parts)
	} else {
		addScaled(dst, factor, x)
	}
}

// addRealVector is addScaledVector for a real x.
func addRealVector[T scalar](dst []T, factor float64, x []float64) {
	if parts := viewParts(dst); len(parts) == len(x) {
		floats.AddScaled(parts, factor, x)
		return
	}
	for i, value := range x {
		dst[i] += toScalar[T](factor * value)
	}
}

func subtract(x, y []float64) []float64 { return floats.SubTo(make([]float64, len(x)), x, y) }

func scaleVector[T scalar](factor T, x []T) []T {
	for i := range x {
		x[i] *= factor
	}
	return x
}

func sum[T scalar](x []T) (total T) {
	for _, value := range x {
		total += value
	}
	return total
}

// A columnSet is a matrix, stored as the [viewParts] of its columns.
type columnSet[T scalar] [][]float64

// multiply overwrites dst with the product of the matrix and x.
func (m columnSet[T]) multiply(dst, x []T) {
	parts, weights := viewParts(dst), viewParts(x)
	switch {
	case len(m) == 0 || len(dst) == 0:
		clear(dst)
	case len(parts) == len(dst):
		kernel.Combine(parts, weights, m, 0, len(parts))
	default:
		rotated, part := make([]complex128, len(dst)), make([]float64, len(x))
		for offset, product := range [][]float64{parts, viewParts(rotated)} {
			for j := range part {
				part[j] = weights[2*j+offset]
			}
			kernel.Combine(product, part, m, 0, len(parts))
		}
		cmplxs.AddScaled(any(dst).([]complex128), 1i, rotated)
	}
}

// splitRows divides values into rowCount slices of equal length.
func splitRows[T any](values []T, rowCount int) [][]T {
	rows := make([][]T, rowCount)
	for i := range rows {
		rows[i] = values[i*len(values)/rowCount : (i+1)*len(values)/rowCount]
	}
	return rows
}

func newMatrix[T scalar](rowCount, columnCount int) [][]T {
	return splitRows(make([]T, rowCount*columnCount), rowCount)
}

// A denseLU holds the factors of a square matrix, with partial pivoting.
type denseLU[T scalar] struct {
	rows      [][]T
	pivotRows []int
}

// factorizeDense overwrites the rows.
func factorizeDense[T scalar](rows [][]T) denseLU[T] {
	m := denseLU[T]{rows, make([]int, len(rows))}
	for j := range rows {
		largest := -1.0
		for i := j; i < len(rows); i++ {
			if size := measureMagnitude(rows[i][j]); !(size <= largest) {
				m.pivotRows[j], largest = i, size
			}
		}
		rows[j], rows[m.pivotRows[j]] = rows[m.pivotRows[j]], rows[j]
		for _, row := range rows[j+1:] {
			if row[j] != 0 {
				row[j] /= rows[j][j]
				addScaledVector(row[j+1:], -row[j], rows[j][j+1:])
			}
		}
	}
	return m
}

// measureMagnitude returns |Re x| + |Im x|.
func measureMagnitude[T scalar](x T) float64 {
	var z complex128
	*(*T)(unsafe.Pointer(&z)) = x
	return math.Abs(real(z)) + math.Abs(imag(z))
}

// solve returns the solution for the right-hand side b, or nil if it is not finite.
func (m denseLU[T]) solve(b []T) []T {
	x := slices.Clone(b)
	for j, i := range m.pivotRows {
		x[j], x[i] = x[i], x[j]
	}
	for i, row := range m.rows {
		x[i] -= multiplyRow(row[:i], x)
	}
	for i, row := range slices.Backward(m.rows) {
		if x[i] -= multiplyRow(row[i+1:], x[i+1:]); x[i] != 0 {
			x[i] /= row[i]
		}
	}
	if !fault.IsFinite(measureMagnitude(sum(x))) {
		return nil
	}
	return x
}

func multiplyRow[T scalar](row, x []T) (total T) {
	x = x[:len(row)]
	for j, value := range row {
		total += value * x[j]
	}
	return total
}

// computeLogDeterminant returns log |det| + i arg det, where the argument is not reduced modulo 2π.
func (m denseLU[T]) computeLogDeterminant() (logarithm complex128) {
	for j, i := range m.pivotRows {
		var pivot complex128
		if *(*T)(unsafe.Pointer(&pivot)) = m.rows[j][j]; i != j {
			pivot = -pivot
		}
		logarithm += cmplx.Log(pivot)
	}
	return logarithm
}

// A bandLU is a band matrix in the layout of [meanfield.Operator.Index], or its factors with inverted pivots.
type bandLU[T scalar] struct {
	bandwidth int
	values    []T
}

func (m bandLU[T]) at(row, column int) *T { return &m.values[2*m.bandwidth*row+m.bandwidth+column] }

func (m bandLU[T]) slice(row, start, end int) []T {
	return m.values[2*m.bandwidth*row+m.bandwidth+start:][:end-start]
}

// factorize does not pivot: right of the axis the matrices are diagonally dominant, or have a definite symmetric part.
func (m bandLU[T]) factorize() {
	size := len(m.values) / (2*m.bandwidth + 1)
	for j := range size {
		pivot := m.at(j, j)
		if *pivot == 0 { // an absorbing state; the solution concentrates on it
			*pivot = 1e-100
		}
		*pivot = 1 / *pivot
		end := min(size, j+m.bandwidth+1)
		pivotRow := m.slice(j, j+1, end)
		for len(pivotRow) > 0 && pivotRow[len(pivotRow)-1] == 0 {
			pivotRow = pivotRow[:len(pivotRow)-1]
		}
		for i := j + 1; i < end; i++ {
			if row := m.slice(i, j, j+1+len(pivotRow)); row[0] != 0 {
				row[0] *= *pivot
				addScaled(row[1:], -row[0], pivotRow)
			}
		}
	}
}

// solve solves in place with the diagonal block that begins at start and has the size of x.
func (m bandLU[T]) solve(x []T, start int) {
	if m.bandwidth == 1 {
		values := m.values[3*start:][:3*len(x)]
		var previous, next T
		for i := range x {
			previous = x[i] - values[3*i]*previous
			x[i] = previous
		}
		for i := len(x) - 1; i >= 0; i-- {
			next = x[i]*values[3*i+1] - values[3*i+2]*values[3*i+1]*next
			x[i] = next
		}
		return
	}
	for i := range x {
		from := max(0, i-m.bandwidth)
		x[i] -= multiplyRow(m.slice(start+i, start+from, start+i), x[from:])
	}
	for i := len(x) - 1; i >= 0; i-- {
		row, rest := m.slice(start+i, start+i, start+min(len(x), i+m.bandwidth+1)), x[i]
		for j := len(row) - 1; j > 0; j-- { // the latest unknown comes last, which shortens the dependency chain
			rest -= row[j] * x[i+j]
		}
		x[i] = rest * row[0]
	}
}
