//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

#define SLICE_HEADER_SIZE 24

// func combineNEON(dst, weights []float64, vectors [][]float64, lo, hi int)
//
// hi − lo is a multiple of Width. Each block is stored after all its terms are loaded, so dst may be one of the vectors.
TEXT ·combineNEON(SB), NOSPLIT, $0-88
	MOVD dst_base+0(FP), R0
	MOVD weights_base+24(FP), R1
	MOVD vectors_base+48(FP), R2
	MOVD vectors_len+56(FP), R3
	MOVD lo+72(FP), R4
	MOVD hi+80(FP), R5
	SUB  R4, R5         // R5: the number of floats that remain
	LSL  $3, R4         // R4: the offset of the block in bytes
	ADD  R4, R0
	ENABLE_FLUSH_TO_ZERO

block: // four vectors: eight independent sums hide the latency of VFMLA
	CMP  $16, R5
	BLT  single
	ZERO(V0, V1)
	ZERO(V2, V3)
	ZERO(V4, V5)
	ZERO(V6, V7)
	MOVD R1, R6 // the next weight
	MOVD R2, R7 // the next slice header
	MOVD R3, R8 // the number of terms that remain

blockTerm:
	VLD1R.P 8(R6), [V24.D2]
	MOVD.P  SLICE_HEADER_SIZE(R7), R9
	ADD     R4, R9
	VLD1.P  64(R9), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1    (R9), [V20.D2, V21.D2, V22.D2, V23.D2]
	PAIR(VFMLA, V24, V24, V16, V17, V0, V1)
	PAIR(VFMLA, V24, V24, V18, V19, V2, V3)
	PAIR(VFMLA, V24, V24, V20, V21, V4, V5)
	PAIR(VFMLA, V24, V24, V22, V23, V6, V7)
	SUB     $1, R8
	CBNZ    R8, blockTerm

	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)
	ADD    $(4*VECTOR_SIZE), R4
	SUB    $16, R5
	B      block

single: // one vector
	CBZ  R5, done
	ZERO(V0, V1)
	MOVD R1, R6
	MOVD R2, R7
	MOVD R3, R8

singleTerm:
	VLD1R.P 8(R6), [V24.D2]
	MOVD.P  SLICE_HEADER_SIZE(R7), R9
	ADD     R4, R9
	VLD1    (R9), [V16.D2, V17.D2]
	PAIR(VFMLA, V24, V24, V16, V17, V0, V1)
	SUB     $1, R8
	CBNZ    R8, singleTerm

	VST1.P [V0.D2, V1.D2], VECTOR_SIZE(R0)
	ADD    $VECTOR_SIZE, R4
	SUB    $4, R5
	B      single

done:
	RESTORE_FPCR
	RET

// ADD_MAGNITUDE sets sum += |x| and overwrites x.
#define ADD_MAGNITUDE(x0, x1, sum0, sum1) \
	VFABS x0.D2, x0.D2; \
	VFABS x1.D2, x1.D2; \
	PAIR(VFADD, x0, x1, sum0, sum1, sum0, sum1)

// func absSumNEON(sum *Vector, x []float64)
//
// A sum of magnitudes cannot underflow, so FPCR is left unchanged.
TEXT ·absSumNEON(SB), NOSPLIT, $0-32
	MOVD sum+0(FP), R0
	MOVD x_base+8(FP), R1
	MOVD x_len+16(FP), R2 // the number of floats that remain
	ZERO(V0, V1)
	ZERO(V2, V3)
	ZERO(V4, V5)
	ZERO(V6, V7)

block: // four vectors, each with its own partial sum
	CMP    $16, R2
	BLT    single
	VLD1.P 64(R1), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1.P 64(R1), [V20.D2, V21.D2, V22.D2, V23.D2]
	ADD_MAGNITUDE(V16, V17, V0, V1)
	ADD_MAGNITUDE(V18, V19, V2, V3)
	ADD_MAGNITUDE(V20, V21, V4, V5)
	ADD_MAGNITUDE(V22, V23, V6, V7)
	SUB    $16, R2
	B      block

single:
	CBZ    R2, done
	VLD1.P VECTOR_SIZE(R1), [V16.D2, V17.D2]
	ADD_MAGNITUDE(V16, V17, V0, V1)
	SUB    $4, R2
	B      single

done:
	PAIR(VFADD, V2, V3, V0, V1, V0, V1)
	PAIR(VFADD, V6, V7, V4, V5, V4, V5)
	PAIR(VFADD, V4, V5, V0, V1, V0, V1)
	VST1 [V0.D2, V1.D2], (R0)
	RET

// func runProgramNEON(code []int32, variables, coefficients, factors []float64)
TEXT ·runProgramNEON(SB), NOSPLIT, $0-96
	MOVD code_base+0(FP), R0
	MOVD code_len+8(FP), R1
	MOVD variables_base+24(FP), R2
	MOVD coefficients_base+48(FP), R3
	MOVD factors_base+72(FP), R4
	ADD  R1<<2, R0, R1 // the end of the code
	ENABLE_FLUSH_TO_ZERO

assignment:
	CMP     R1, R0
	BHS     done
	ZERO(V0, V1)
	ZERO(V2, V3)
	ZERO(V4, V5)
	ZERO(V6, V7)
	MOVWU.P 4(R0), R5 // the number of products that remain
	CBZ     R5, store

product:
	LDPW.P 8(R0), (R6, R7)
	ADD    R6<<3, R3, R6
	ADD    R7<<3, R2, R7
	VLD1.P 64(R6), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1   (R6), [V20.D2, V21.D2, V22.D2, V23.D2]
	VLD1.P 64(R7), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD1   (R7), [V28.D2, V29.D2, V30.D2, V31.D2]
	PAIR(VFMLA, V24, V25, V16, V17, V0, V1)
	PAIR(VFMLA, V26, V27, V18, V19, V2, V3)
	PAIR(VFMLA, V28, V29, V20, V21, V4, V5)
	PAIR(VFMLA, V30, V31, V22, V23, V6, V7)
	SUB    $1, R5
	CBNZ   R5, product

store:
	LDPW.P 8(R0), (R6, R7)
	ADD    R6<<3, R2, R6
	ADD    R7<<3, R4, R7
	VLD1R  (R7), [V24.D2]
	PAIR(VFMUL, V24, V24, V0, V1, V0, V1)
	PAIR(VFMUL, V24, V24, V2, V3, V2, V3)
	PAIR(VFMUL, V24, V24, V4, V5, V4, V5)
	PAIR(VFMUL, V24, V24, V6, V7, V6, V7)
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R6)
	VST1   [V4.D2, V5.D2, V6.D2, V7.D2], (R6)
	B      assignment

done:
	RESTORE_FPCR
	RET
