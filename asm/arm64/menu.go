package arm64

import (
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
)

func loadConstant(r asm.Reg, value uint64) (code []asm.Inst) {
	bits := 64
	if value>>32 == 0 {
		bits = 32
	}
	d := asm.R(r.As(bits))
	for at := 0; at < bits; at += 16 {
		for i, pattern := range []uint64{value, ^value & term.Mask(bits)} {
			if pattern&^(0xffff<<at) == 0 {
				return []asm.Inst{Inst([]string{"movz", "movn"}[i], d, asm.Imm(int64(pattern>>at)), asm.Imm(int64(at)))}
			}
		}
	}
	if in, ok := find("orr", d, asm.Imm(0), asm.Imm(int64(value))); ok && details[in.Form].fields[2].Kind == asm.Immediate {
		return []asm.Inst{in}
	}
	for at, name := 0, "movz"; at < bits; at += 16 {
		if part := value >> at & 0xffff; part != 0 {
			code, name = append(code, Inst(name, d, asm.Imm(int64(part)), asm.Imm(int64(at)))), "movk"
		}
	}
	return code
}

func load(r asm.Reg, place asm.Operand) asm.Inst {
	return Inst("ldr"+narrow[place.Mem.Bits], asm.R(r.As(max(32, int(place.Mem.Bits)))), place)
}

func menu(bits int, constants, shifts []int64) (choices []asm.Choice) {
	const common, rare = false, true
	offer := func(isRare bool, names string, args ...asm.Operand) {
		for name := range strings.FieldsSeq(names) {
			if in, ok := find(name, args...); ok {
				choices = append(choices, asm.Choice{Inst: in, Rare: isRare})
			}
		}
	}
	reg := func(i, bits int) asm.Operand { return asm.R(asm.Placeholder(i, bits)) }
	d, a, b, c, zero, width := reg(0, bits), reg(1, bits), reg(2, bits), reg(3, bits), asm.Imm(0), int64(bits)

	offer(common, "add sub and orr eor bic orn lsl lsr asr", d, a, b)
	offer(common, "sub orn", d, zero, a)
	offer(common, "madd", d, a, b, zero)
	offer(common, "clz rbit", d, a)
	offer(common, "cmp cmn tst", a, b)
	offer(common, "adds subs adc sbc", d, a, b)
	offer(rare, "eon ror umulh smulh ands bics", d, a, b)
	offer(rare, "madd msub", d, a, b, c)
	offer(rare, "umaddl smaddl", d, reg(1, 32), reg(2, 32), zero)
	offer(rare, "rev rev16 cls uxtb uxth sxtb sxth", d, a)
	for from := int64(8); from < width && bits == 64; from *= 2 {
		offer(rare, "sbfm", d, a, zero, asm.Imm(from-1))
	}
	offer(rare, "subs", d, zero, a)
	offer(bits == 32, "mov", reg(0, 32), reg(1, 32))
	for _, k := range constants {
		pattern := uint64(k) & term.Mask(bits)
		if code := loadConstant(d.Reg, pattern); len(code) == 1 {
			choices = append(choices, asm.Choice{Inst: code[0], Rare: k*k <= 1})
		}
		if size := asm.Imm(max(k, -k)); k >= 0 {
			offer(common, "cmp", a, size)
			offer(k == 0, "add", d, a, size)
		} else {
			offer(common, "cmn", a, size)
			offer(common, "sub", d, a, size)
			offer(rare, "subs", d, a, size)
		}
		if mask := asm.Imm(int64(pattern)); k != 0 {
			offer(common, "and", d, a, mask)
			offer(k == 1, "orr eor", d, a, mask)
			offer(rare, "tst", a, mask)
		}
	}
	for _, n := range shifts {
		if n <= 0 || n >= width {
			continue
		}
		offer(common, "lsr asr", d, a, asm.Imm(n))
		offer(common, "ubfm", d, a, asm.Imm(width-n), asm.Imm(width-1-n))
		offer(rare, "extr", d, a, b, asm.Imm(n))
		offer(rare, "extr", d, a, b, asm.Imm(width-n))
		for kind := range int64(3) {
			offer(kind != 1, "add sub orr eor", d, a, b, asm.Imm(64*kind+n))
			offer(rare, "and bic", d, a, b, asm.Imm(64*kind+n))
		}
	}
	for code, name := range conditions[:14] {
		holds, unusual := asm.Imm(int64(code)), name[0] == 'v'
		offer(unusual, "csel", d, a, b, holds)
		offer(unusual, "csinc", d, zero, zero, holds)
		offer(rare, "csinv", d, zero, zero, holds)
		offer(rare, "csel csinc csinv", d, a, zero, holds)
		offer(rare, "csinc csinv csneg", d, a, b, holds)
	}
	return choices
}
