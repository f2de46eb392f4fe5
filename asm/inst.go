// Package asm holds instructions, programs and calling conventions, and assigns registers.
// Each instruction set describes itself as an ISA, in a package under this one.
package asm

import (
	"iter"
	"slices"
)

// File is a register file.
type File uint8

// The register files. The zero Reg is in none.
const (
	General File = iota + 1
	Vector
	Predicate
)

// firstVirtual is above every real register's number.
const firstVirtual = 64

// Reg is a register, or its low Bits bits.
type Reg struct {
	File File
	High bool // bits 8 to 15, as in %ah
	Bits uint16
	Num  int32
}

// Some virtual registers have fixed meanings in a Body.
var (
	// Array is the first argument, which points at the input.
	Array = Reg{File: General, Bits: 64, Num: firstVirtual}
	// Second is the second argument, if there is one: a pointer to the output, a length or an offset.
	Second = Reg{File: General, Bits: 64, Num: firstVirtual + 1}
	// Scratch points at the kernel's stack memory.
	Scratch = Reg{File: General, Bits: 64, Num: firstVirtual + 2}
)

// Valid reports whether r names a register.
func (r Reg) Valid() bool { return r.File != 0 }

// As returns the same register at another width.
func (r Reg) As(bits int) Reg { return Reg{File: r.File, Bits: uint16(bits), Num: r.Num} }

// Whole names the register whatever its width, for use as a key.
func (r Reg) Whole() Reg { return r.As(0) }

// Mem is a memory operand: Base + Index*Scale + Disp, or Disp bytes into a symbol or constant.
type Mem struct {
	Base, Index Reg
	Scale       uint8
	Bits        uint16
	Disp        int64
	Symbol      int    // in decoded code, 1 + the index of the data that the operand refers to
	Constant    string // in generated code, the bytes that the operand refers to
}

// Kind is what an operand is.
type Kind uint8

// The kinds of operand.
const (
	Register Kind = iota + 1
	Memory
	Immediate
	Label // Imm is the index of the instruction jumped to; in a Body, every jump is to the end
)

// Operand is a register, a memory operand, an immediate or a label.
type Operand struct {
	Kind Kind
	Reg  Reg
	Mem  Mem
	Imm  int64
}

// R makes a register operand.
func R(r Reg) Operand { return Operand{Kind: Register, Reg: r} }

// Imm makes an immediate operand.
func Imm(value int64) Operand { return Operand{Kind: Immediate, Imm: value} }

// At makes the operand for bits bits at base+offset.
func At(base Reg, offset, bits int) Operand {
	return Operand{Kind: Memory, Mem: Mem{Base: base, Disp: int64(offset), Bits: uint16(bits)}}
}

// Constant makes a memory operand that reads the given bytes.
func Constant(data []byte) Operand {
	return Operand{Kind: Memory, Mem: Mem{Constant: string(data), Bits: uint16(8 * len(data))}}
}

// Inst is one instruction. Its destination comes first.
type Inst struct {
	Form      *Form
	Args      []Operand
	Mask      Reg  // the predicate that selects the lanes written, if any
	Zeroing   bool // the other lanes become zero and are not kept
	Broadcast bool // the memory operand is one element, repeated
}

// Clone returns a copy that shares no operands.
func (in Inst) Clone() Inst {
	in.Args = slices.Clone(in.Args)
	return in
}

// Access says how operand i is used. A register that is written only in part, or under a merging mask, is read as well.
func (in *Inst) Access(i int) Access {
	access, r := in.Form.Slots[i].Access, in.Args[i].Reg
	if access == Write && r.Valid() && (in.Mask.Valid() && !in.Zeroing && in.Form.Merges || r.File == General && r.Bits < 32) {
		return Read | Write
	}
	return access
}

// Regs yields each register that the instruction names, and how it is used.
func (in *Inst) Regs() iter.Seq2[*Reg, Access] {
	return func(yield func(*Reg, Access) bool) {
		use := func(r *Reg, access Access) bool { return !r.Valid() || yield(r, access) }
		for i := range in.Args {
			a := &in.Args[i]
			if !use(&a.Reg, in.Access(i)) || !use(&a.Mem.Base, Read) || !use(&a.Mem.Index, Read) {
				return
			}
		}
		use(&in.Mask, Read)
	}
}

// Memory returns the memory operand and how it is used, or nil.
func (in *Inst) Memory() (*Mem, Access) {
	for i := range in.Args {
		if in.Args[i].Kind == Memory {
			return &in.Args[i].Mem, in.Form.Slots[i].Access
		}
	}
	return nil, 0
}

// computed reports whether an operand of a Body goes through a pointer that the body worked out.
func (m *Mem) computed() bool { return m.Base.Num > Scratch.Num || m.Index.Num >= firstVirtual }

// Overlaps reports whether two operands of a Body may share a byte.
func (m *Mem) Overlaps(other *Mem) bool {
	return m.Base.Valid() && other.Base.Valid() && (m.computed() || other.computed() ||
		m.Base == other.Base && m.Disp < other.Disp+int64(other.Bits/8) && other.Disp < m.Disp+int64(m.Bits/8))
}
