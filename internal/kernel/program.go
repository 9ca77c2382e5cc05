package kernel

// RowWidth is the number of lanes in a row of a [Program]: four vectors, whose sums hide the latency of each other.
const RowWidth = 4 * Width

// A Product is a row of coefficients times a row of variables, lane by lane. Both are indexes of rows.
type Product struct{ Coefficient, Variable int }

// A Program is a sequence of assignments to rows of variables,
//
//	variables[dst] = factors[factor] · Σ coefficients[i] ⊙ variables[j],
//
// which applies one sparse matrix pattern to RowWidth problems. It is divided into sections. The zero value is empty.
type Program struct {
	// Each assignment is the number of products, then two offsets in floats for each, then dst's offset and factor.
	code []int32
	ends []int // of the sections

	variableCount, coefficientCount, factorCount int // the floats that it may access
}

// AddSum appends an assignment to the last section. dst may be one of the variables. An empty sum is 0.
func (p *Program) AddSum(dst, factor int, products ...Product) {
	p.code = append(p.code, int32(len(products)))
	for _, product := range products {
		p.code = append(p.code, encodeRow(product.Coefficient, RowWidth, &p.coefficientCount), encodeRow(product.Variable, RowWidth, &p.variableCount))
	}
	p.code = append(p.code, encodeRow(dst, RowWidth, &p.variableCount), encodeRow(factor, 1, &p.factorCount))
}

// encodeRow returns the offset of a row, and raises floatCount to cover it.
func encodeRow(index, width int, floatCount *int) int32 {
	if index < 0 || index >= 1<<31/RowWidth {
		panic("kernel: the index of a row is negative or exceeds 32 bits")
	}
	*floatCount = max(*floatCount, (index+1)*width)
	return int32(index * width)
}

// EndSection completes a section. Sections count from 0.
func (p *Program) EndSection() { p.ends = append(p.ends, len(p.code)) }

// Run executes the sections from first to last.
func (p *Program) Run(first, last int, variables, coefficients, factors []float64) {
	if len(variables) < p.variableCount || len(coefficients) < p.coefficientCount || len(factors) < p.factorCount {
		panic("kernel: variables, coefficients or factors is shorter than the program needs")
	}
	start := 0
	if first > 0 {
		start = p.ends[first-1]
	}
	runProgram(p.code[start:p.ends[last]], variables, coefficients, factors)
}

func runProgramGo(code []int32, variables, coefficients, factors []float64) {
	for len(code) > 0 {
		end := 1 + 2*code[0]
		products, dst, factor := code[1:end], code[end], factors[code[end+1]]
		for lane := int32(0); lane < RowWidth; lane += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 float64
			for i := 1; i < len(products); i += 2 {
				c, v := (*[8]float64)(coefficients[products[i-1]+lane:]), (*[8]float64)(variables[products[i]+lane:])
				s0, s1, s2, s3 = s0+c[0]*v[0], s1+c[1]*v[1], s2+c[2]*v[2], s3+c[3]*v[3]
				s4, s5, s6, s7 = s4+c[4]*v[4], s5+c[5]*v[5], s6+c[6]*v[6], s7+c[7]*v[7]
			}
			d := (*[8]float64)(variables[dst+lane:])
			d[0], d[1], d[2], d[3] = flushToZero(factor*s0), flushToZero(factor*s1), flushToZero(factor*s2), flushToZero(factor*s3)
			d[4], d[5], d[6], d[7] = flushToZero(factor*s4), flushToZero(factor*s5), flushToZero(factor*s6), flushToZero(factor*s7)
		}
		code = code[end+2:]
	}
}
