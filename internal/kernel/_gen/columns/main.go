// Command columns generates the assembly of kolmogorov/internal/columns. The reference implementations are in its kernels.go.
package main

//go:generate go run . -out ../../../../kolmogorov/internal/columns/kernels_amd64.s -pkg columns

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/elephant-rmf/rmf/internal/kernel/_gen/avx"
)

// Offsets and sizes in bytes, which a test of package columns checks.
const (
	tileRates, tileDepth, tileFiringLinks, tileMemoryLinks = 8, 16, 32, 56
	tileLumped, tileMemoryRate, tileEffects, tileSize      = 80, 88, 120, 376
	linkDepth, linkWeights, linkSize                       = 8, 16, 48
	levelFromAbove, levelUp, levelReset, levelTotal        = 8, 16, 24, 32
	levelDrift, levelV, levelSize                          = 40, 48, 56
	sumsFiringChange, sumsPotential, sumsExcess            = 32, 64, 96
	sumsEffects, effectCount                               = 128, 4
)

func main() { avx.Generate(emitSumFiring, emitApplyTiles) }

func addOffset(base reg.Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

func loadWord(m Mem) reg.GPVirtual {
	word := GP64()
	MOVQ(m, word)
	return word
}

// locate returns the address of the float of an array whose index is at m.
func locate(array reg.Register, m Mem) reg.GPVirtual {
	address := loadWord(m)
	LEAQ(Mem{Base: array, Index: address, Scale: 8}, address)
	return address
}

// accumulate emits m += x·y.
func accumulate(m Mem, x Op, y reg.VecVirtual) {
	sum := avx.Load(m)
	VFMADD231PD(x, y, sum)
	VMOVUPD(sum, m)
}

func emitSumFiring() {
	TEXT("sumFiringAVX2", NOSPLIT, "func(firings, x []float64, tiles []byte)")
	emitReturn := avx.FlushDenormals()
	firings, x, tile := Load(Param("firings").Base(), GP64()), Load(Param("x").Base(), GP64()), Load(Param("tiles").Base(), GP64())
	avx.EmitLoop("tile", Load(Param("tiles").Len(), GP64()), func() {
		sum, masses, rates := avx.Zero(), locate(x, addOffset(tile, 0)), loadWord(addOffset(tile, tileRates))
		avx.EmitLoop("level", loadWord(addOffset(tile, tileDepth)), func() {
			VFMADD231PD(addOffset(masses, 0), avx.Broadcast(addOffset(rates, 0)), sum)
			ADDQ(U8(avx.VectorSize), masses)
			ADDQ(U8(8), rates)
		})
		VMOVUPD(sum, addOffset(firings, 0))
		ADDQ(U8(avx.VectorSize), firings)
		ADDQ(U32(tileSize), tile)
	})
	emitReturn()
}

// A tileEmitter holds the registers that live across the tiles of applyTilesAVX2.
type tileEmitter struct {
	tile, x, dstDistance, sums                  reg.Register // dst is at x + dstDistance
	stateWeight, scale, firingChange, potential reg.VecVirtual
}

func emitApplyTiles() {
	TEXT("applyTilesAVX2", NOSPLIT, "func(dst, x, firings []float64, firstFiring int, tiles, levels []byte, stateWeight, scale float64, sums *byte)")
	emitReturn := avx.FlushDenormals()
	e := tileEmitter{
		tile: Load(Param("tiles").Base(), GP64()), x: Load(Param("x").Base(), GP64()), dstDistance: Load(Param("dst").Base(), GP64()),
		sums: Load(Param("sums"), GP64()), stateWeight: YMM(), scale: YMM(), firingChange: avx.Zero(), potential: avx.Zero(),
	}
	SUBQ(e.x, e.dstDistance)
	VBROADCASTSD(Load(Param("stateWeight"), XMM()), e.stateWeight)
	VBROADCASTSD(Load(Param("scale"), XMM()), e.scale)
	for offset := 0; offset < sumsEffects+effectCount*avx.VectorSize; offset += avx.VectorSize {
		VMOVUPD(e.potential, addOffset(e.sums, offset))
	}
	ownFiring := Load(Param("firstFiring"), GP64())
	avx.EmitLoop("tile", Load(Param("tiles").Len(), GP64()), func() {
		top, level := locate(e.x, addOffset(e.tile, 0)), Load(Param("levels").Base(), GP64())
		depth, bytes := loadWord(addOffset(e.tile, tileDepth)), GP64()
		IMUL3Q(U32(avx.VectorSize), depth, bytes)
		LEAQ(Mem{Base: top, Index: bytes, Scale: 1, Disp: -avx.VectorSize}, top)
		IMUL3Q(U32(levelSize), depth, bytes)
		LEAQ(Mem{Base: level, Index: bytes, Scale: 1, Disp: -levelSize}, level)
		e.emitMemoryInflow(top, level)
		mass, resets := e.emitLevels(top, level)

		firings, link := Load(Param("firings").Base(), GP64()), loadWord(addOffset(e.tile, tileFiringLinks))
		avx.EmitLoop("firingLink", loadWord(addOffset(e.tile, tileFiringLinks+8)), func() {
			VFMADD231PD(addOffset(locate(firings, addOffset(link, 0)), 0), avx.Load(addOffset(link, linkWeights)), resets)
			ADDQ(U8(linkSize), link)
		})
		accumulate(e.locateDst(top, avx.VectorSize), e.scale, resets) // top has moved to level −1
		VFMADD231PD(avx.Broadcast(addOffset(loadWord(addOffset(e.tile, tileRates)), 0)), resets, e.firingChange)
		firing := avx.Load(Mem{Base: firings, Index: ownFiring, Scale: 8})
		for effect := range effectCount {
			offset := effect * avx.VectorSize
			sum := avx.Load(addOffset(e.sums, sumsEffects+offset))
			VFMADD231PD(addOffset(e.tile, tileEffects+offset), firing, sum)
			VFMADD231PD(addOffset(e.tile, tileEffects+effectCount*avx.VectorSize+offset), mass, sum)
			VMOVUPD(sum, addOffset(e.sums, sumsEffects+offset))
		}
		VADDPD(addOffset(e.sums, 0), firing, firing)
		VMOVUPD(firing, addOffset(e.sums, 0))
		ADDQ(U8(4), ownFiring)
		ADDQ(U32(tileSize), e.tile)
	})
	VMOVUPD(e.firingChange, addOffset(e.sums, sumsFiringChange))
	VMOVUPD(e.potential, addOffset(e.sums, sumsPotential))
	emitReturn()
}

// locateDst returns the position in dst that corresponds to an address in x.
func (e *tileEmitter) locateDst(address reg.Register, offset int) Mem {
	return Mem{Base: address, Index: e.dstDistance, Scale: 1, Disp: offset}
}

// emitMemoryInflow emits addMemoryInflow. top and level point to the top level in x and in levels.
func (e *tileEmitter) emitMemoryInflow(top, level reg.Register) {
	overflow, excess, link := avx.Broadcast(addOffset(level, levelUp)), YMM(), loadWord(addOffset(e.tile, tileMemoryLinks))
	VMULPD(addOffset(top, 0), overflow, overflow)
	VMOVAPD(overflow, excess)
	avx.EmitLoop("memoryLink", loadWord(addOffset(e.tile, tileMemoryLinks+8)), func() {
		weights, source, count := avx.Load(addOffset(link, linkWeights)), locate(e.x, addOffset(link, 0)), loadWord(addOffset(link, linkDepth))
		CMPQ(count, addOffset(e.tile, tileDepth))
		CMOVQGT(addOffset(e.tile, tileDepth), count)
		target := locate(e.x, addOffset(e.tile, 0))
		avx.EmitLoop("shared", count, func() {
			accumulate(e.locateDst(target, 0), addOffset(source, 0), weights)
			ADDQ(U8(avx.VectorSize), source)
			ADDQ(U8(avx.VectorSize), target)
		})
		tail := avx.Zero()
		MOVQ(addOffset(link, linkDepth), count)
		SUBQ(addOffset(e.tile, tileDepth), count)
		avx.EmitLoop("deeper", count, func() {
			IMUL3Q(U32(avx.VectorSize), count, target)
			VFMADD231PD(Mem{Base: source, Index: target, Scale: 1, Disp: -avx.VectorSize}, weights, tail)
			VADDPD(tail, excess, excess)
		})
		VADDPD(tail, overflow, overflow)
		ADDQ(U8(linkSize), link)
	})
	lumped := avx.Broadcast(addOffset(e.tile, tileLumped))
	accumulate(e.locateDst(top, 0), overflow, lumped)
	accumulate(addOffset(e.sums, sumsExcess), excess, lumped)
	VFNMADD231PD(lumped, overflow, overflow)
	VADDPD(addOffset(e.sums, sumsEffects), overflow, overflow)
	VMOVUPD(overflow, addOffset(e.sums, sumsEffects))
}

// emitLevels emits the loop from the top level down, which moves both of its pointers.
func (e *tileEmitter) emitLevels(masses, level reg.Register) (mass, resets reg.VecVirtual) {
	mass, resets = avx.Zero(), avx.Zero()
	above, p, memoryRate := avx.Zero(), avx.Load(addOffset(masses, 0)), avx.Load(addOffset(e.tile, tileMemoryRate))
	rates, count := loadWord(addOffset(e.tile, tileRates)), loadWord(addOffset(e.tile, tileDepth))
	avx.EmitLoop("level", count, func() {
		rate, below := avx.Broadcast(Mem{Base: rates, Index: count, Scale: 8, Disp: -8}), avx.Load(addOffset(masses, -avx.VectorSize))
		derivative, loss := avx.Load(e.locateDst(masses, 0)), avx.Broadcast(addOffset(level, levelTotal))
		VFMADD231PD(avx.Broadcast(addOffset(level, 0)), below, derivative)
		VFMADD231PD(avx.Broadcast(addOffset(level, levelFromAbove)), above, derivative)
		VADDPD(rate, loss, loss)
		VADDPD(memoryRate, loss, loss)
		VFNMADD231PD(loss, p, derivative)
		VFMADD231PD(rate, derivative, e.firingChange)
		VMULPD(e.scale, derivative, derivative)
		VFMADD231PD(e.stateWeight, p, derivative)
		VMOVUPD(derivative, e.locateDst(masses, 0))
		drift := avx.Broadcast(addOffset(level, levelDrift))
		VFNMADD231PD(avx.Broadcast(addOffset(level, levelV)), rate, drift)
		VFMADD231PD(drift, p, e.potential)
		VFMADD231PD(avx.Broadcast(addOffset(level, levelReset)), p, resets)
		VADDPD(p, mass, mass)
		VMOVAPD(p, above)
		VMOVAPD(below, p)
		SUBQ(U8(avx.VectorSize), masses)
		SUBQ(U8(levelSize), level)
	})
	return mass, resets
}
