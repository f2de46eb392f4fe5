package arm64

import (
	"fmt"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
)

const pageMask = 0xfff

func (x exec) symbol(mem asm.Mem) *term.Term { return x.Symbol(mem.Symbol).Plus(mem.Disp) }

// inPage is what a :lo12: relocation fills in.
func (x exec) inPage(mem asm.Mem) *term.Term { return x.symbol(mem).And(x.constant(64, pageMask)) }

func (x exec) base(mem asm.Mem) *term.Term {
	base := x.Reg(mem.Base)[0]
	if mem.Base.Num == sp && mem.Bits != 0 {
		x.Fault(isZero(base.And(base.Like(15))).Not(), "it goes through a stack pointer that is not 16-byte aligned")
	}
	return base
}

// based is a register plus a number. The spelling takes the two.
func based(offset span, width int, access asm.Access, spelling string) field {
	base := orSP(rn, 64, reads)
	return field{
		Slot: asm.Slot{Kind: asm.Memory, Bits: width, Access: access}, mask: base.mask | offset.mask(),
		decode: func(word uint32) asm.Operand { return asm.At(base.decode(word).Reg, int(offset.get(word)), width) },
		encode: func(op asm.Operand) (uint32, bool) {
			word, fits := base.encode(asm.R(op.Mem.Base))
			more, fitsToo := offset.put(op.Mem.Disp)
			return word | more, fits && fitsToo && !op.Mem.Index.Valid() && int(op.Mem.Bits) == width
		},
		print: func(op asm.Operand, names asm.Names) string {
			switch mem := op.Mem; {
			case mem.Symbol != 0:
				return fmt.Sprintf("[%s, :lo12:%s]", regName(mem.Base), names.Table(mem))
			case mem.Disp == 0 && spelling == plainOffset:
				return "[" + regName(mem.Base) + "]"
			}
			return fmt.Sprintf(spelling, regName(op.Mem.Base), op.Mem.Disp)
		},
		address: func(x exec, mem asm.Mem) *term.Term {
			if mem.Symbol != 0 {
				return x.base(mem).Add(x.inPage(mem))
			}
			before := x.base(mem)
			if spelling == preIndex || spelling == postIndex {
				x.SetReg(mem.Base, term.Vector{before.Plus(mem.Disp)})
			}
			if spelling == postIndex {
				return before
			}
			return before.Plus(mem.Disp)
		},
	}
}

const (
	plainOffset = "[%s, #%d]"
	preIndex    = "[%s, #%d]!"
	postIndex   = "[%s], #%d"
)

var extensions = []string{"uxtb", "uxth", "uxtw", "uxtx", "sxtb", "sxth", "sxtw", "sxtx"}

const uxtx = 3

// extend applies one of the extensions, and then a shift to the left.
func extend(value *term.Term, option, width int, shift int64) *term.Term {
	value = value.Extract(0, min(8<<(option%4), width)).Extend(width, option >= 4)
	return value.Shl(value.Like(uint64(shift)))
}

func extendedWidth(option int) int {
	if option%4 == uxtx {
		return 64
	}
	return 32
}

// indexed is a register plus another, which is extended and perhaps scaled.
func indexed(option int, scaled bool, width int, access asm.Access) field {
	f, index := based(span{}, width, access, plainOffset), orSP(rm, extendedWidth(option), reads)
	plain, shift, suffix := f, 0, ""
	if option != uxtx {
		suffix = ", " + extensions[option]
	} else if scaled {
		suffix = ", lsl"
	}
	if scaled {
		shift = sizeOf(width)
		suffix += fmt.Sprint(" #", shift)
	}
	f.mask |= index.mask
	f.decode = func(word uint32) asm.Operand {
		op := plain.decode(word)
		op.Mem.Index, op.Mem.Scale = index.decode(word).Reg, 1<<shift
		return op
	}
	f.encode = func(op asm.Operand) (uint32, bool) {
		more, fitsToo := index.encode(asm.R(op.Mem.Index))
		word, fits := plain.encode(asm.At(op.Mem.Base, int(op.Mem.Disp), int(op.Mem.Bits)))
		return word | more, fits && fitsToo && op.Mem.Index.Num != sp && op.Mem.Scale == 1<<shift
	}
	f.address = func(x exec, mem asm.Mem) *term.Term {
		return x.base(mem).Add(extend(x.Reg(mem.Index)[0], option, 64, int64(shift)))
	}
	return f.printed(func(op asm.Operand) string {
		return fmt.Sprintf("[%s, %s%s]", regName(op.Mem.Base), regName(op.Mem.Index), suffix)
	})
}

// literal is data at a distance from the instruction. Its Disp counts from the instruction's end.
func literal(width int, access asm.Access, distance ...span) field {
	f, plain := immediate(distance...), immediate(distance...)
	f.Slot = asm.Slot{Kind: asm.Memory, Bits: width, Access: access}
	f.decode = func(word uint32) asm.Operand { return asm.At(asm.Reg{}, int(plain.decode(word).Imm-instBytes), width) }
	f.encode = func(op asm.Operand) (uint32, bool) {
		word, fits := plain.encode(asm.Imm(op.Mem.Disp + instBytes))
		return word, fits && op.Kind == asm.Memory && !op.Mem.Base.Valid() && int(op.Mem.Bits) == width
	}
	f.print = func(op asm.Operand, names asm.Names) string {
		if op.Mem.Constant != "" {
			return names.Constant(op.Mem.Constant)
		}
		if op.Mem.Symbol != 0 {
			return names.Table(op.Mem)
		}
		return fmt.Sprintf(".%+d", op.Mem.Disp+instBytes)
	}
	f.address = exec.symbol
	return f
}
