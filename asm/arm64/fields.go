package arm64

import (
	"fmt"
	"math/bits"
	"strings"
	"sync"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
)

// span is a number in an instruction word, which counts in steps of 1<<shift.
type span struct {
	at, width, shift int
	signed           bool
}

func (s span) mask() uint32 { return (1<<s.width - 1) << s.at }

func (s span) get(word uint32) int64 {
	value := int64(word & s.mask() >> s.at)
	if s.signed {
		value = term.Signed(uint64(value), s.width)
	}
	return value << s.shift
}

func (s span) put(value int64) (word uint32, fits bool) {
	word = uint32(value>>s.shift) << s.at & s.mask()
	return word, s.get(word) == value
}

// field is an operand's place in a word, and its spelling. A word is valid if its operands encode back to it.
type field struct {
	asm.Slot
	mask   uint32
	decode func(word uint32) asm.Operand
	encode func(op asm.Operand) (word uint32, fits bool)
	print  func(op asm.Operand, names asm.Names) string
	// address is that of a memory operand. It also writes a base register back.
	address func(x exec, mem asm.Mem) *term.Term
}

// Where registers are in a word.
const (
	rd = 0
	rn = 5
	ra = 10
	rm = 16
)

const (
	reads   = asm.Read
	writes  = asm.Write
	updates = asm.Read | asm.Write
)

func register(at int, shape asm.Reg, access asm.Access) field {
	number := span{at: at, width: 5}
	return field{
		Slot: asm.Slot{Kind: asm.Register, File: shape.File, Bits: int(shape.Bits), Access: access}, mask: number.mask(),
		decode: func(word uint32) asm.Operand {
			return asm.R(asm.Reg{File: shape.File, Bits: shape.Bits, Num: int32(number.get(word))})
		},
		encode: func(op asm.Operand) (uint32, bool) { // a virtual register fits too
			return uint32(op.Reg.Num&31) << at, op.Reg.File == shape.File && op.Reg.Bits == shape.Bits
		},
		print: func(op asm.Operand, _ asm.Names) string { return regName(op.Reg) },
	}
}

// orSP is a general register, where 31 is the stack pointer.
func orSP(at, width int, access asm.Access) field { return register(at, general(0, width), access) }

// gpr is a general register, where 31 is the zero register. Its operand is the immediate 0.
func gpr(at, width int, access asm.Access) field {
	f, plain := orSP(at, width, access), orSP(at, width, access)
	f.decode = func(word uint32) asm.Operand {
		if word&f.mask == f.mask {
			return asm.Imm(0)
		}
		return plain.decode(word)
	}
	f.encode = func(op asm.Operand) (uint32, bool) {
		if op == asm.Imm(0) {
			return f.mask, true
		}
		word, fits := plain.encode(op)
		return word, fits && op.Reg.Num != sp
	}
	f.print = func(op asm.Operand, _ asm.Names) string {
		if op.Kind == asm.Immediate {
			return regName(general(0, width))[:1] + "zr"
		}
		return regName(op.Reg)
	}
	return f
}

// scalar is the low end of a vector register.
func scalar(at, width int, access asm.Access) field { return register(at, vector(0, width), access) }

func (f field) printed(spell func(op asm.Operand) string) field {
	f.print = func(op asm.Operand, _ asm.Names) string { return spell(op) }
	return f
}

// shape is how a vector is cut into elements.
type shape struct{ element, width int }

func (s shape) String() string { return Arrangement(s.element, s.width) }

func (s shape) count() int { return s.width / s.element }

func (s shape) q() uint32 { return uint32(s.width/128) << 30 }

func (s shape) code() uint32 { return s.q() | uint32(sizeOf(s.element))<<22 }

func (s shape) at(at int, access asm.Access) field {
	return scalar(at, s.width, access).printed(func(op asm.Operand) string { return fmt.Sprintf("v%d.%v", op.Reg.Num, s) })
}

// list is count registers in a row, of which the operand names the first.
func (s shape) list(at, count int, access asm.Access) field {
	return scalar(at, s.width, access).printed(func(op asm.Operand) string {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf("v%d.%v", (int(op.Reg.Num)+i)%32, s)
		}
		return "{" + strings.Join(names, ", ") + "}"
	})
}

// lane is one element. Its index is in the given spans, the lowest bits first.
func lane(at, element int, access asm.Access, index ...span) field {
	f, plain, number := scalar(at, 128, access), scalar(at, 128, access), immediate(index...)
	f.mask |= number.mask
	f.decode = func(word uint32) asm.Operand { return Lane(plain.decode(word).Reg, int(number.decode(word).Imm)) }
	f.encode = func(op asm.Operand) (uint32, bool) {
		word, fits := plain.encode(op)
		more, fitsToo := number.encode(asm.Imm(op.Imm))
		return word | more, fits && fitsToo
	}
	return f.printed(func(op asm.Operand) string { return fmt.Sprintf("v%d.%s[%d]", op.Reg.Num, Letter(element), op.Imm) })
}

// immediate is the sum of its spans.
func immediate(parts ...span) field {
	f := field{Slot: asm.Slot{Kind: asm.Immediate}}
	for _, part := range parts {
		f.mask |= part.mask()
	}
	decode := func(word uint32) asm.Operand {
		var sum int64
		for _, part := range parts {
			sum += part.get(word)
		}
		return asm.Imm(sum)
	}
	f.decode = decode
	f.encode = func(op asm.Operand) (word uint32, fits bool) {
		for _, part := range parts {
			more, _ := part.put(op.Imm)
			word |= more
		}
		return word, decode(word) == op
	}
	return f.printed(func(op asm.Operand) string { return fmt.Sprint("#", op.Imm) })
}

func number(at, width int) field { return immediate(span{at: at, width: width}) }

// only narrows the operands that a field takes.
func (f field) only(valid func(op asm.Operand) bool) field {
	encode := f.encode
	f.encode = func(op asm.Operand) (uint32, bool) {
		word, fits := encode(op)
		return word, fits && valid(op)
	}
	return f
}

// coded is an immediate that stands for another number. Of several codes for one number, only the least is valid.
func (f field) coded(value func(code int64) (int64, bool)) field {
	plain := f
	codes := sync.OnceValue(func() map[int64]uint32 {
		found := map[int64]uint32{}
		for word := plain.mask; ; word = (word - 1) & plain.mask {
			if v, valid := value(plain.decode(word).Imm); valid {
				found[v] = word
			}
			if word == 0 {
				return found
			}
		}
	})
	f.decode = func(word uint32) asm.Operand {
		v, _ := value(plain.decode(word).Imm)
		return asm.Imm(v)
	}
	f.encode = func(op asm.Operand) (uint32, bool) {
		word, fits := codes()[op.Imm]
		return word, fits && op.Kind == asm.Immediate
	}
	return f
}

func hex(op asm.Operand) string { return fmt.Sprintf("#%#x", uint64(op.Imm)) }

// bitmask is the immediate of a logical instruction: a rotated run of ones, repeated.
func bitmask(width int) field {
	return number(10, 13).coded(func(code int64) (int64, bool) {
		size := 1 << bits.Len64(uint64(code>>12<<6|^code&63)) / 2
		ones, rotation := int(code)&(size-1)+1, int(code>>6)&(size-1)
		if size < 2 || size > width || ones == size {
			return 0, false
		}
		run := (term.Mask(ones)>>rotation | term.Mask(ones)<<(size-rotation)) & term.Mask(size)
		return int64(run * (term.Mask(width) / term.Mask(size))), true
	}).printed(hex)
}

// A shift operand is its kind times 64, plus its amount.
var shiftNames = []string{"lsl", "lsr", "asr", "ror"}

// ShiftRight is the last operand of an instruction that shifts the one before, filling with zeros.
func ShiftRight(amount int) asm.Operand { return asm.Imm(int64(64 + amount)) }

func shiftOperand(width, kinds int) field {
	return immediate(span{at: 10, width: 6}, span{at: 22, width: 2, shift: 6}).
		only(func(op asm.Operand) bool { return int(op.Imm%64) < width && int(op.Imm/64) < kinds }).
		printed(func(op asm.Operand) string {
			if op.Imm == 0 {
				return ""
			}
			return fmt.Sprintf("%s #%d", shiftNames[op.Imm/64], op.Imm%64)
		})
}

var conditions = strings.Fields("eq ne hs lo mi pl vs vc hi ls ge lt gt le al nv")

func conditionOperand() field {
	return number(12, 4).printed(func(op asm.Operand) string { return conditions[op.Imm] })
}

// label counts from the end of the instruction, as every decoded label does.
func label(at, width int) field {
	distance := span{at, width, 2, true}
	return field{
		Slot: asm.Slot{Kind: asm.Label}, mask: distance.mask(),
		decode: func(word uint32) asm.Operand {
			return asm.Operand{Kind: asm.Label, Imm: distance.get(word) - instBytes}
		},
		encode: func(op asm.Operand) (uint32, bool) {
			word, fits := distance.put(op.Imm + instBytes)
			return word, fits && op.Kind == asm.Label
		},
		print: func(op asm.Operand, names asm.Names) string { return names.Label(int(op.Imm)) },
	}
}
