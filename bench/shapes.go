package bench

import (
	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
)

// Two whole functions show what single instructions cannot. Neither sorts; they are only shaped like kernels.

// narrowShape is one long chain. Its pace shows how many calls are under way at once, and so the window.
func narrowShape() []asm.Inst {
	y := func(n int32) asm.Operand { return asm.R(asm.Reg{File: asm.Vector, Bits: 256, Num: n}) }
	at := func(offset int) asm.Operand { return asm.At(amd64.ISA.C.Args[0], offset, 256) }
	code := []asm.Inst{amd64.Inst("vmovdqu", y(0), at(0)), amd64.Inst("vmovdqu", y(1), at(32))}
	for range 9 {
		code = append(code, amd64.Inst("vmovdqu", y(4), at(64)), amd64.Inst("vpblendd", y(2), y(0), y(1), asm.Imm(5)),
			amd64.Inst("vpblendd", y(3), y(1), y(0), asm.Imm(5)), amd64.Inst("vpermd", y(3), y(4), y(3)),
			amd64.Inst("vpminsd", y(0), y(2), y(3)), amd64.Inst("vpmaxsd", y(1), y(2), y(3)))
	}
	return append(code, amd64.Inst("vmovdqu", at(0), y(0)), amd64.Inst("vmovdqu", at(32), y(1)), amd64.Inst("vzeroupper"), amd64.Inst("ret"))
}

// wideShape could fill every port. How far it falls short of that is the friction.
func wideShape() (code []asm.Inst) {
	const values = 12
	var held [values + 1]asm.Operand
	at := func(i int) asm.Operand { return asm.At(amd64.ISA.C.Args[0], 4*i, 32) }
	for i := range held {
		if held[i] = asm.R(asm.Reg{File: asm.Vector, Bits: 128, Num: int32(i)}); i < values {
			code = append(code, amd64.Inst("vmovd", held[i], at(i)))
		}
	}
	for round := range 7 {
		for i := round % 2; i+1 < values; i += 2 {
			code = append(code, amd64.Inst("vpminsd", held[values], held[i], held[i+1]), amd64.Inst("vpmaxsd", held[i+1], held[i], held[i+1]))
			held[i], held[values] = held[values], held[i]
		}
	}
	for i := range values {
		code = append(code, amd64.Inst("vmovd", at(i), held[i]))
	}
	return append(code, amd64.Inst("ret"))
}

// fitShapes sets the window and the friction so that the two shapes take their measured cycles.
func (c *Costs) fitShapes(narrowCycles, wideCycles float64) {
	const step, most = 8, 512
	narrow, wide := narrowShape(), wideShape()
	for range 3 { // each moves the other a little
		for c.Window = 4 * step; c.Window < most && c.Estimate(narrow, Throughput) > narrowCycles; {
			c.Window += step
		}
		c.Friction = max(0, c.Friction+(wideCycles-c.Estimate(wide, Throughput))/float64(len(wide)))
	}
}
