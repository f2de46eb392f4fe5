package env

import (
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/task"
)

// x86 holds the templates of x86-64.
type x86 struct {
	rules Rules
	of    task.Type
}

func newX86(rules Rules, of task.Type) templates { return x86{rules, of} }

func (t x86) avx512() bool { return t.rules.vectorBits == 512 }

func (t x86) has(f form) bool {
	switch f {
	case reread:
		return t.rules.memoryOperands
	case minMax:
		return t.avx512() || t.rules.vectorBits > 0 && t.of.Bits == 32
	case minXor:
		return t.avx512()
	}
	return true
}

func (t x86) allows(in asm.Inst) bool {
	mem, _ := in.Memory()
	name := in.Form.Name
	for r := range in.Regs() {
		if r.File == asm.Vector && int(r.Bits) > t.rules.vectorBits {
			return false
		}
	}
	return t.rules.memoryOperands || name == "mov" || mem == nil && (name == "cmp" || strings.HasPrefix(name, "cmov"))
}

func (x86) registers(file asm.File) (free, all int) {
	if file == asm.Vector {
		return 16, 16
	}
	return 8, 14
}

func (t x86) bytes(in asm.Inst) float64 {
	size := 2.5 // an opcode, ModRM, and REX about half of the time
	switch needs := t.rules.ISA.Needs(in); {
	case len(needs) > 0 && needs[0] == "avx512f":
		size = 6
	case len(needs) > 0:
		size = 4.7
	case in.Form.Class == "cmov":
		size++
	}
	for _, arg := range in.Args {
		switch {
		case arg.Mem.Constant != "":
			size += float64(4 + len(arg.Mem.Constant))
		case arg.Kind != asm.Register:
			size++
		}
	}
	return size
}

// lane is the letter of the element's width in mnemonics.
func (t x86) lane() string { return map[int]string{32: "d", 64: "q"}[t.of.Bits] }

// extreme is the mnemonic of the element type's "min" or "max".
func (t x86) extreme(which string) string {
	return "vp" + which + map[bool]string{true: "s", false: "u"}[t.of.Signed] + t.lane()
}

func (t x86) element(i int) asm.Operand { return asm.At(asm.Array, i*t.of.Bytes(), t.of.Bits) }

// define emits an instruction that writes a new register, and returns that register.
func define(b *asm.Body, file asm.File, bits int, name string, sources ...asm.Operand) asm.Reg {
	r := b.NewReg(file, bits)
	b.Emit(amd64.Inst(name, append([]asm.Operand{asm.R(r)}, sources...)...))
	return r
}

func (t x86) bring(b *asm.Body, file asm.File, from asm.Operand) asm.Reg {
	switch {
	case file == asm.Vector:
		return define(b, file, 128, "vmov"+t.lane(), from)
	case from.Reg.File == asm.Vector:
		return define(b, file, t.of.Bits, "vmov"+t.lane(), from)
	}
	return define(b, file, t.of.Bits, "mov", from)
}

func (t x86) load(b *asm.Body, file asm.File, i int) asm.Reg { return t.bring(b, file, t.element(i)) }

func (t x86) transfer(b *asm.Body, r asm.Reg, to asm.File) asm.Reg { return t.bring(b, to, asm.R(r)) }

func (t x86) store(b *asm.Body, r asm.Reg, i int) {
	name := "mov"
	if r.File == asm.Vector {
		name = "vmov" + t.lane()
	}
	b.Emit(amd64.Inst(name, t.element(i), asm.R(r)))
}

func (t x86) exchange(b *asm.Body, e exchange) (least, most, leftover asm.Reg) {
	if e.form.file() == asm.General {
		return t.exchangeByMoves(b, e)
	}
	least, most = t.minAndMax(b, e.first, e.second, e.form == minXor)
	return least, most, asm.Reg{}
}

// minAndMax exchanges whole registers, lane by lane. With xor it overwrites x.
func (t x86) minAndMax(b *asm.Body, x, y asm.Reg, xor bool) (least, most asm.Reg) {
	const threeWayXor = 0x96
	least = define(b, asm.Vector, int(x.Bits), t.extreme("min"), asm.R(x), asm.R(y))
	if xor {
		b.Emit(amd64.Inst("vpternlog"+t.lane(), asm.R(x), asm.R(y), asm.R(least), asm.Imm(threeWayXor)))
		return least, x
	}
	return least, define(b, asm.Vector, int(x.Bits), t.extreme("max"), asm.R(x), asm.R(y))
}

func (t x86) exchangeByMoves(b *asm.Body, e exchange) (least, most, leftover asm.Reg) {
	p, q, s := asm.R(e.first), asm.R(e.second), e.standIn
	if e.form == copied {
		s = asm.R(t.bring(b, asm.General, p))
	}
	// Unsigned "above" reads two flags and costs Intel cores a second operation, so the test is q < p.
	ifSwapped, ifKept := "cmovb", "cmovae"
	if t.of.Signed {
		ifSwapped, ifKept = "cmovl", "cmovge"
	}
	move := func(condition string, dst, src asm.Operand) asm.Reg {
		b.Emit(amd64.Inst(condition, dst, src))
		return dst.Reg
	}
	b.Emit(amd64.Inst("cmp", q, p))
	switch {
	case e.keep == keepStandIn && e.lesser:
		most = move(ifSwapped, q, p)
		return move(ifSwapped, p, s), most, s.Reg
	case e.keep == keepStandIn:
		return move(ifSwapped, p, q), move(ifSwapped, q, s), s.Reg
	case e.keep == keepFirst && e.lesser:
		return move(ifKept, s, p), move(ifSwapped, q, p), p.Reg
	case e.lesser:
		return move(ifKept, s, p), move(ifKept, p, q), q.Reg
	case e.keep == keepFirst:
		most = move(ifKept, s, q)
		return move(ifKept, q, p), most, p.Reg
	}
	return move(ifSwapped, p, q), move(ifKept, s, q), q.Reg
}
