package asm

// Choice is an instruction that a search for a function may emit, over placeholders.
type Choice struct {
	Inst
	// Rare marks one that few programs need, which most searches leave out.
	Rare bool
	// ByConstant marks one whose last register must hold a constant: its time may depend on that operand.
	ByConstant bool
}

// Placeholder is a general register that stands for any other.
func Placeholder(i, bits int) Reg {
	return Reg{File: General, Bits: uint16(bits), Num: Scratch.Num + 1 + int32(i)}
}

// Real reports whether a register is one of the machine's.
func (r Reg) Real() bool { return r.Num < firstVirtual }
