package kernel

import "math"

// factorGo stores L D U in one element matrix per element for each lane: L and U have unit diagonals, and the diagonal holds 1/D.
// The vector code stores the same numbers with the lanes interleaved.
func (n Lanes) factorGo(lu, a, c []ElementMatrix, g float64, shift *Vector) {
	for l := range int(n) {
		corner, gs := 1.0, g*shift[l]
		for e := range a {
			f, a, c := &lu[l*len(a)+e], &a[e], &c[e]
			for i := range elementSize {
				row := &f[i]
				for j := range row {
					row[j] = -g*a[i][j] - gs*c[i][j]
				}
				row[i] += corner
				for k := range i {
					m, above := row[k], &f[k]
					for j := k + 1; j < elementSize; j++ {
						row[j] -= m * above[j]
					}
					row[k] = m * above[k]
				}
				if corner = 1; i == elementStride {
					corner = row[i]
				}
				inverse := 1 / row[i]
				for j := i + 1; j < elementSize; j++ {
					row[j] *= inverse
				}
				row[i] = inverse
			}
		}
	}
}

// solveGo is unrolled by hand because the compiler unrolls no loop, and keeps no array in registers.
func (n Lanes) solveGo(y []float64, lu []ElementMatrix, r []float64) {
	for l := range int(n) {
		elementCount := len(lu) / int(n)
		n, factors := int(n), lu[l*elementCount:][:elementCount]
		x0 := r[l]
		for e := range factors {
			f, in, out := &factors[e], r[e*elementStride*n+l:], y[e*elementStride*n+l:]
			x1 := in[1*n] - (f[1][0] * x0)
			x2 := in[2*n] - (f[2][0]*x0 + f[2][1]*x1)
			x3 := in[3*n] - (f[3][0]*x0 + f[3][1]*x1 + f[3][2]*x2)
			x4 := in[4*n] - (f[4][0]*x0 + f[4][1]*x1 + f[4][2]*x2 + f[4][3]*x3)
			x5 := in[5*n] - (f[5][0]*x0 + f[5][1]*x1 + f[5][2]*x2 + f[5][3]*x3 + f[5][4]*x4)
			x6 := in[6*n] - (f[6][0]*x0 + f[6][1]*x1 + f[6][2]*x2 + f[6][3]*x3 + f[6][4]*x4 + f[6][5]*x5)
			x7 := in[7*n] - (f[7][0]*x0 + f[7][1]*x1 + f[7][2]*x2 + f[7][3]*x3 + f[7][4]*x4 + f[7][5]*x5 + f[7][6]*x6)
			x8 := in[8*n] - (f[8][0]*x0 + f[8][1]*x1 + f[8][2]*x2 + f[8][3]*x3 + f[8][4]*x4 + f[8][5]*x5 + f[8][6]*x6 + f[8][7]*x7)
			out[0], out[n], out[2*n], out[3*n], out[4*n], out[5*n], out[6*n], out[7*n] = x0, x1, x2, x3, x4, x5, x6, x7
			x0 = flushToZero(x8)
		}
		x8 := flushToZero(x0 * factors[elementCount-1][elementStride][elementStride])
		y[elementCount*elementStride*n+l] = x8
		for e := elementCount - 1; e >= 0; e-- {
			f, out := &factors[e], y[e*elementStride*n+l:]
			x7 := out[7*n]*f[7][7] - (f[7][8] * x8)
			x6 := out[6*n]*f[6][6] - (f[6][8]*x8 + f[6][7]*x7)
			x5 := out[5*n]*f[5][5] - (f[5][8]*x8 + f[5][7]*x7 + f[5][6]*x6)
			x4 := out[4*n]*f[4][4] - (f[4][8]*x8 + f[4][7]*x7 + f[4][6]*x6 + f[4][5]*x5)
			x3 := out[3*n]*f[3][3] - (f[3][8]*x8 + f[3][7]*x7 + f[3][6]*x6 + f[3][5]*x5 + f[3][4]*x4)
			x2 := out[2*n]*f[2][2] - (f[2][8]*x8 + f[2][7]*x7 + f[2][6]*x6 + f[2][5]*x5 + f[2][4]*x4 + f[2][3]*x3)
			x1 := out[1*n]*f[1][1] - (f[1][8]*x8 + f[1][7]*x7 + f[1][6]*x6 + f[1][5]*x5 + f[1][4]*x4 + f[1][3]*x3 + f[1][2]*x2)
			x0 := out[0*n]*f[0][0] - (f[0][8]*x8 + f[0][7]*x7 + f[0][6]*x6 + f[0][5]*x5 + f[0][4]*x4 + f[0][3]*x3 + f[0][2]*x2 + f[0][1]*x1)
			x8 = flushToZero(x0)
			out[0], out[n], out[2*n], out[3*n] = x8, flushToZero(x1), flushToZero(x2), flushToZero(x3)
			out[4*n], out[5*n], out[6*n], out[7*n] = flushToZero(x4), flushToZero(x5), flushToZero(x6), flushToZero(x7)
		}
	}
}

func (n Lanes) applyGo(dst []float64, scale *Vector, a []ElementMatrix, u []float64) {
	for l := range int(n) {
		n, s := int(n), scale[l]
		dst[l] = 0
		for e := range a {
			in, out := u[e*elementStride*n+l:], dst[e*elementStride*n+l:]
			x0, x1, x2, x3, x4, x5, x6, x7, x8 := in[0], in[n], in[2*n], in[3*n], in[4*n], in[5*n], in[6*n], in[7*n], in[8*n]
			shared := out[0]
			for i := range elementSize {
				w := &a[e][i]
				out[i*n] = s * ((w[0]*x0 + w[1]*x1 + w[2]*x2) + (w[3]*x3 + w[4]*x4 + w[5]*x5) + (w[6]*x6 + w[7]*x7 + w[8]*x8))
			}
			out[0] += shared
		}
	}
}

func (n Lanes) dotGo(w, u []float64) (sum Vector) {
	for l := range int(n) {
		for j, weight := range w {
			sum[l] += weight * u[j*int(n)+l]
		}
	}
	return sum
}

func (n Lanes) computeWassersteinNormGo(spacings, u []float64) (sum Vector) {
	for l := range int(n) {
		var cumulative, norm float64
		for j, spacing := range spacings {
			cumulative += u[j*int(n)+l]
			norm += spacing * math.Abs(cumulative)
		}
		sum[l] = norm
	}
	return sum
}

func (n Lanes) addScaledGo(dst []float64, scale *Vector, u []float64) {
	for l := range int(n) {
		s := scale[l]
		for j := l; j < len(u); j += int(n) {
			dst[j] += s * u[j]
		}
	}
}
