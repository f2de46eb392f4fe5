package env

import (
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/arm64"
	"github.com/whittle/whittle/task"
)

// arm holds the templates of AArch64.
type arm struct {
	rules Rules
	of    task.Type
}

func newArm(rules Rules, of task.Type) templates { return arm{rules, of} }

// A select writes a third register, so it needs no copy and no stand-in.
func (t arm) has(f form) bool { return f == copied || f == minMax && t.rules.vectorBits > 0 }

func (t arm) allows(in asm.Inst) bool {
	return t.rules.vectorBits > 0 || t.of.Float() && in.Form.Name == "fmov" ||
		!slices.ContainsFunc(in.Args, func(op asm.Operand) bool { return op.Reg.File == asm.Vector })
}

func (arm) registers(file asm.File) (free, all int) {
	if file == asm.Vector {
		return 24, 24
	}
	return 17, 17
}

func (arm) bytes(in asm.Inst) float64 {
	if mem, _ := in.Memory(); mem != nil {
		return float64(4 + len(mem.Constant))
	}
	return 4
}

func (arm) finish(b asm.Body) asm.Body { return arm64.Pair(b) }

func (arm) define(b *asm.Body, file asm.File, bits int, name string, sources ...asm.Operand) asm.Reg {
	r := b.NewReg(file, bits)
	b.Emit(arm64.Inst(name, append([]asm.Operand{asm.R(r)}, sources...)...))
	return r
}

// vector emits an instruction on lanes of the given width, as many as its first operand has.
func (t arm) vector(b *asm.Body, name string, element int, first asm.Reg, rest ...asm.Operand) asm.Reg {
	return t.define(b, asm.Vector, int(first.Bits), name+"."+arm64.Arrangement(element, int(first.Bits)), append([]asm.Operand{asm.R(first)}, rest...)...)
}

func (t arm) word() int { return max(32, t.of.Bits) }

// single is the narrowest register that has lanes of the type.
func (t arm) single() int { return 2 * t.word() }

func (t arm) bySign(signed, unsigned string) string {
	if t.of.Signed {
		return signed
	}
	return unsigned
}

func (t arm) exchange(b *asm.Body, e exchange) (least, most, leftover asm.Reg) {
	extreme := func(greatest bool) asm.Reg { return t.extremeLanes(b, e.first, e.second, greatest) }
	switch {
	case e.form.file() == asm.General:
		b.Emit(arm64.Inst("cmp", asm.R(e.first), asm.R(e.second)))
		extreme = func(greatest bool) asm.Reg {
			condition := map[bool]string{false: t.bySign("lt", "lo"), true: t.bySign("ge", "hs")}[greatest]
			return t.define(b, asm.General, t.word(), "csel", asm.R(e.first), asm.R(e.second), arm64.Condition(condition))
		}
	case e.drops == dropsNone:
		least, most = t.exchangeLanes(b, e.first, e.second, minMax)
		return least, most, leftover
	}
	if e.drops != dropsLeast {
		least = extreme(false)
	}
	if e.drops != dropsMost {
		most = extreme(true)
	}
	return least, most, leftover
}

// There is no minimum of 64-bit lanes, so it takes a comparison and a select, which overwrites the mask.
func (t arm) greater(b *asm.Body, x, y asm.Reg) asm.Reg {
	return t.vector(b, t.bySign("cmgt", "cmhi"), 64, x, asm.R(y))
}

func (arm) selectInto(b *asm.Body, mask, then, otherwise asm.Reg) asm.Reg {
	b.Emit(arm64.Inst("bsl.16b", asm.R(mask), asm.R(then), asm.R(otherwise)))
	return mask
}

func (t arm) extremeLanes(b *asm.Body, x, y asm.Reg, greatest bool) asm.Reg {
	switch {
	case t.of.Bits < 64:
		return t.vector(b, t.bySign("s", "u")+map[bool]string{true: "max", false: "min"}[greatest], t.of.Bits, x, asm.R(y))
	case greatest:
		return t.selectInto(b, t.greater(b, x, y), x, y)
	}
	return t.selectInto(b, t.greater(b, x, y), y, x)
}

// For 64 bits, comparing twice is as cheap as copying the mask, and one step shorter.
func (t arm) exchangeLanes(b *asm.Body, x, y asm.Reg, _ form) (least, most asm.Reg) {
	return t.extremeLanes(b, x, y, false), t.extremeLanes(b, x, y, true)
}
