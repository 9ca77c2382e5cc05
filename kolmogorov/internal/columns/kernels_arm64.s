//go:build !purego

#include "textflag.h"
#include "go_asm.h"
#include "../../../internal/kernel/neon_arm64.h"

#define MEMORY_LINKS (kernelTile_links+24)

#define LOAD(offset, base, d0, d1) \
	ADD  $(offset), base, R17; \
	VLD1 (R17), [d0.D2, d1.D2]

#define BROADCAST(offset, base, d) \
	ADD   $(offset), base, R17; \
	VLD1R (R17), [d.D2]

// ACCUMULATE adds a·b to the vector at base + offset. It overwrites V30 and V31.
#define ACCUMULATE(offset, base, a0, a1, b0, b1) \
	LOAD(offset, base, V30, V31); \
	PAIR(VFMLA, a0, a1, b0, b1, V30, V31); \
	VST1 [V30.D2, V31.D2], (R17)

// func sumFiringNEON(firings, x []float64, tiles []kernelTile)
TEXT ·sumFiringNEON(SB), NOSPLIT, $0-72
	MOVD firings_base+0(FP), R0
	MOVD x_base+24(FP), R1
	MOVD tiles_base+48(FP), R2
	MOVD tiles_len+56(FP), R3
	ENABLE_FLUSH_TO_ZERO

tile:
	MOVD kernelTile_offset(R2), R4
	ADD  R4<<3, R1, R4
	LDP  kernelTile_firingRates(R2), (R5, R6)
	ZERO(V0, V1)

level:
	VLD1R.P 8(R5), [V2.D2]
	VLD1.P  VECTOR_SIZE(R4), [V4.D2, V5.D2]
	PAIR(VFMLA, V2, V2, V4, V5, V0, V1)
	SUB     $1, R6
	CBNZ    R6, level

	VST1.P [V0.D2, V1.D2], VECTOR_SIZE(R0)
	ADD    $kernelTile__size, R2
	SUB    $1, R3
	CBNZ   R3, tile
	RESTORE_FPCR
	RET

// ADD_EFFECT adds to a sum the effects of the firing rates V0, V1 and of the masses V8, V9.
#define ADD_EFFECT(effect) \
	LOAD(kernelTile_effects+effect*VECTOR_SIZE, R4, V2, V3); \
	LOAD(kernelTile_effects+(const_effectCount+effect)*VECTOR_SIZE, R4, V4, V5); \
	PAIR(VFMUL, V0, V1, V2, V3, V2, V3); \
	PAIR(VFMLA, V8, V9, V4, V5, V2, V3); \
	ACCUMULATE(laneSums_effects+effect*VECTOR_SIZE, R7, V2, V3, V23, V23)

// func applyTilesNEON(dst, x, firings []float64, firstFiring int, tiles []kernelTile, levels []level, stateWeight, scale float64, sums *laneSums)
TEXT ·applyTilesNEON(SB), NOSPLIT, $0-152
	MOVD  dst_base+0(FP), R0
	MOVD  x_base+24(FP), R1
	MOVD  firings_base+48(FP), R2
	MOVD  firstFiring+72(FP), R3
	ADD   R3<<3, R2, R3                  // the firing rates of the tile
	MOVD  tiles_base+80(FP), R4
	MOVD  tiles_len+88(FP), R5
	MOVD  levels_base+104(FP), R6
	MOVD  sums+144(FP), R7
	FMOVD $1.0, F23
	FMOVD stateWeight+128(FP), F28
	FMOVD scale+136(FP), F29
	VDUP  V23.D[0], V23.D2
	VDUP  V28.D[0], V28.D2
	VDUP  V29.D[0], V29.D2
	ZERO(V24, V25)                       // firingChange
	ZERO(V26, V27)                       // potential
	MOVD  R7, R8
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R8)
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R8)
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R8)
	VST1   [V24.D2, V25.D2, V26.D2, V27.D2], (R8)
	ENABLE_FLUSH_TO_ZERO

tile:
	MOVD kernelTile_offset(R4), R8
	LDP  kernelTile_firingRates(R4), (R9, R10) // and the depth
	SUB  $1, R10, R12                          // the top level
	ADD  R12<<2, R8, R11
	MOVD $level__size, R13
	MADD R12, R6, R13, R13                     // its rates
	ADD  R11<<3, R1, R12                       // its position in x
	ADD  R11<<3, R0, R11                       // and in dst
	ADD  R8<<3, R0, R8                         // level 0 in dst

	VLD1 (R12), [V12.D2, V13.D2]
	BROADCAST(level_up, R13, V2)
	PAIR(VFMUL, V2, V2, V12, V13, V0, V1) // overflow
	VMOV V0.B16, V2.B16                   // excess
	VMOV V1.B16, V3.B16
	LDP  MEMORY_LINKS(R4), (R14, R15)
	CBZ  R15, resolveOverflow

memoryLink:
	LOAD(link_weights, R14, V4, V5)
	LDP  link_offset(R14), (R21, R22) // and the depth
	ADD  R21<<3, R1, R21
	SUBS R10, R22, R23                // the number of deeper levels
	CSEL GT, R10, R22, R22
	MOVD R8, R24

shared:
	VLD1.P VECTOR_SIZE(R21), [V6.D2, V7.D2]
	VLD1   (R24), [V8.D2, V9.D2]
	PAIR(VFMLA, V4, V5, V6, V7, V8, V9)
	VST1.P [V8.D2, V9.D2], VECTOR_SIZE(R24)
	SUB    $1, R22
	CBNZ   R22, shared
	ZERO(V8, V9) // tail

deeper:
	SUBS $1, R23
	BLT  nextMemoryLink
	ADD  R23<<5, R21, R24
	VLD1 (R24), [V6.D2, V7.D2]
	PAIR(VFMLA, V4, V5, V6, V7, V8, V9)
	PAIR(VFADD, V8, V9, V2, V3, V2, V3)
	B    deeper

nextMemoryLink:
	PAIR(VFADD, V8, V9, V0, V1, V0, V1)
	ADD  $link__size, R14
	SUB  $1, R15
	CBNZ R15, memoryLink

resolveOverflow:
	BROADCAST(kernelTile_lumped, R4, V4)
	ACCUMULATE(0, R11, V0, V1, V4, V4)
	ACCUMULATE(laneSums_excess, R7, V2, V3, V4, V4)
	VFSUB V4.D2, V23.D2, V4.D2
	ACCUMULATE(laneSums_effects, R7, V0, V1, V4, V4)

	ZERO(V8, V9)   // mass
	ZERO(V10, V11) // resets
	ZERO(V14, V15) // the level above; V12, V13 hold this one
	LOAD(kernelTile_memoryRate, R4, V16, V17)

level:
	SUB   $1, R10
	SUB   $VECTOR_SIZE, R12
	ADD   R10<<3, R9, R14
	VLD1R (R14), [V22.D2]                            // the firing rate
	VLD1  (R12), [V6.D2, V7.D2]                      // the level below
	VLD1  (R11), [V4.D2, V5.D2]                      // the derivative
	VLD4R (R13), [V0.D2, V1.D2, V2.D2, V3.D2]        // fromBelow, fromAbove, up, reset
	ADD   $level_total, R13, R14
	VLD3R (R14), [V18.D2, V19.D2, V20.D2]            // total, drift, v
	PAIR(VFMLA, V0, V0, V6, V7, V4, V5)
	PAIR(VFMLA, V1, V1, V14, V15, V4, V5)
	VFADD V22.D2, V18.D2, V18.D2
	PAIR(VFADD, V18, V18, V16, V17, V0, V1)
	PAIR(VFMLS, V0, V1, V12, V13, V4, V5)
	PAIR(VFMLA, V22, V22, V4, V5, V24, V25)
	PAIR(VFMUL, V29, V29, V4, V5, V4, V5)
	PAIR(VFMLA, V28, V28, V12, V13, V4, V5)
	VST1  [V4.D2, V5.D2], (R11)
	VFMLS V22.D2, V20.D2, V19.D2
	PAIR(VFMLA, V19, V19, V12, V13, V26, V27)
	PAIR(VFMLA, V3, V3, V12, V13, V10, V11)
	PAIR(VFADD, V12, V13, V8, V9, V8, V9)
	VMOV  V12.B16, V14.B16
	VMOV  V13.B16, V15.B16
	VMOV  V6.B16, V12.B16
	VMOV  V7.B16, V13.B16
	SUB   $VECTOR_SIZE, R11
	SUB   $level__size, R13
	CBNZ  R10, level

	LDP kernelTile_links(R4), (R14, R15)
	CBZ R15, addResets

firingLink:
	MOVD link_offset(R14), R21
	ADD  R21<<3, R2, R21
	VLD1 (R21), [V0.D2, V1.D2]
	LOAD(link_weights, R14, V2, V3)
	PAIR(VFMLA, V0, V1, V2, V3, V10, V11)
	ADD  $link__size, R14
	SUB  $1, R15
	CBNZ R15, firingLink

addResets:
	ACCUMULATE(0, R8, V10, V11, V29, V29)
	PAIR(VFMLA, V22, V22, V10, V11, V24, V25)
	VLD1.P VECTOR_SIZE(R3), [V0.D2, V1.D2]
	ACCUMULATE(laneSums_firing, R7, V0, V1, V23, V23)
	ADD_EFFECT(0)
	ADD_EFFECT(1)
	ADD_EFFECT(2)
	ADD_EFFECT(3)
	ADD    $kernelTile__size, R4
	SUB    $1, R5
	CBNZ   R5, tile

	ADD  $laneSums_firingChange, R7
	VST1 [V24.D2, V25.D2, V26.D2, V27.D2], (R7) // and potential
	RESTORE_FPCR
	RET
