// Package arm64 is the AArch64 instruction set: one table that gives each instruction's encoding, operands,
// flags and meaning, and so its decoder, encoder and printers.
package arm64

import (
	"fmt"
	"math/bits"

	"github.com/whittle/whittle/asm"
)

const (
	platform = 18
	link     = 30
	sp       = 31
)

// The flags.
const (
	negative = iota
	zero
	carry
	overflow
)

const allFlags asm.Flags = 15

func general(num, bits int) asm.Reg {
	return asm.Reg{File: asm.General, Num: int32(num), Bits: uint16(bits)}
}

func vector(num, bits int) asm.Reg {
	return asm.Reg{File: asm.Vector, Num: int32(num), Bits: uint16(bits)}
}

// Lane is the operand for one element of a vector register.
func Lane(r asm.Reg, index int) asm.Operand {
	return asm.Operand{Kind: asm.Register, Reg: r.As(128), Imm: int64(index)}
}

// sizeOf is the code of a width in encodings: 0 for bytes, up to 4 for a whole vector.
func sizeOf(width int) int { return bits.TrailingZeros(uint(width)) - 3 }

// Letter names a width in operands.
func Letter(width int) string { return string("bhsdq"[sizeOf(width)]) }

// Arrangement names the lanes of a register, such as 4s.
func Arrangement(element, width int) string { return fmt.Sprint(width/element, Letter(element)) }

func regName(r asm.Reg) string {
	switch {
	case r.File == asm.Vector:
		return fmt.Sprint(Letter(int(r.Bits)), r.Num)
	case r.Num == sp:
		return map[uint16]string{32: "wsp", 64: "sp"}[r.Bits]
	}
	return fmt.Sprint(map[uint16]string{32: "w", 64: "x"}[r.Bits], r.Num)
}
