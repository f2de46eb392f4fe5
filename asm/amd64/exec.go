package amd64

import (
	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
)

// exec is one instruction at work on a machine.
type exec struct {
	asm.Machine
	in   *asm.Inst
	size int
}

func (x exec) constant(bits int, value int64) *term.Term { return x.Pool().Const(bits, uint64(value)) }
func (x exec) always() *term.Term                        { return x.Pool().Bool(true) }
func (x exec) never() *term.Term                         { return x.Pool().Bool(false) }

func (x exec) address(i int) *term.Term {
	mem := x.in.Args[i].Mem
	address := x.constant(64, 0)
	if mem.Symbol != 0 {
		address = x.Symbol(mem.Symbol)
	}
	if mem.Base.Valid() {
		address = address.Add(x.read(mem.Base).ZeroExtend(64))
	}
	if mem.Index.Valid() {
		address = address.Add(x.read(mem.Index).ZeroExtend(64).Mul(x.constant(64, int64(mem.Scale))))
	}
	address = address.Plus(mem.Disp)
	if mem.Base.Bits == 32 || mem.Index.Bits == 32 {
		return address.Extract(0, 32).ZeroExtend(64)
	}
	return address
}

func (x exec) read(r asm.Reg) *term.Term {
	if r.High {
		return x.Reg(r)[0].Extract(8, 8)
	}
	return x.Reg(r)[0].Extract(0, int(r.Bits))
}

// write sets a general register: 32 bits clear the upper half, and fewer keep the rest.
func (x exec) write(r asm.Reg, value *term.Term) {
	switch {
	case r.High:
		value = x.Reg(r)[0].Splice(8, value)
	case r.Bits < 32:
		value = x.Reg(r)[0].Splice(0, value)
	}
	x.SetReg(r, term.Vector{value.ZeroExtend(64)})
}

// get reads operand i. An immediate is as wide as the row's size.
func (x exec) get(i int) *term.Term {
	switch arg := x.in.Args[i]; arg.Kind {
	case asm.Register:
		return x.read(arg.Reg)
	case asm.Memory:
		return x.Load(x.address(i), int(arg.Mem.Bits), x.always())
	default:
		return x.constant(x.size, arg.Imm)
	}
}

func (x exec) set(i int, value *term.Term) {
	if arg := x.in.Args[i]; arg.Kind == asm.Register {
		x.write(arg.Reg, value)
	} else {
		x.Store(x.address(i), value, x.always())
	}
}

// setResultFlags sets ZF, SF and PF from a result.
func (x exec) setResultFlags(result *term.Term) {
	x.SetFlag(zero, isZero(result))
	x.SetFlag(sign, result.Sign())
	x.SetFlag(parity, evenParity(result))
}

func (x exec) clearFlags(flags ...int) {
	for _, flag := range flags {
		x.SetFlag(flag, x.never())
	}
}

func isZero(t *term.Term) *term.Term { return t.Eq(t.Like(0)) }

func evenParity(t *term.Term) *term.Term {
	even := t.Pool().Bool(true)
	for i := range 8 {
		even = even.Xor(t.Bit(i))
	}
	return even
}

func (x exec) push(value *term.Term) {
	top := x.read(general(rsp, 64)).Plus(-8)
	x.write(general(rsp, 64), top)
	x.Store(top, value, x.always())
}

func (x exec) pop() *term.Term {
	top := x.read(general(rsp, 64))
	value := x.Load(top, 64, x.always())
	x.write(general(rsp, 64), top.Plus(8))
	return value
}
