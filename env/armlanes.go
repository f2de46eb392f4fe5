package env

import (
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/arm64"
)

func (t arm) laneWidths() (widths []int, masks bool) {
	if t.has(minMax) {
		widths = []int{t.rules.vectorBits}
	}
	return widths, false
}

// shuffles lists every shuffle of whole elements. The fixed ones get their patterns from the instruction table.
// A table in several registers would need them in a row, so the tables here are single, and overlaid.
func (t arm) shuffles(bits int) []*shuffle {
	all := []*shuffle{{name: "tbl.16b", reach: anyLane}, {name: "tbx.16b", reach: overlay}}
	add := func(s shuffle, operands ...int) {
		if s.operands = operands; trace(t, t.of, &s, bits) {
			all = append(all, &s)
		}
	}
	for element := t.of.Bits; element < bits; element *= 2 {
		arrangement, count := "."+arm64.Arrangement(element, bits), bits/element
		for _, name := range []string{"zip1", "zip2", "uzp1", "uzp2", "trn1", "trn2"} {
			add(shuffle{name: name + arrangement, imm: noImm}, 0, 1)
		}
		for _, name := range []string{"rev64", "rev32", "rev16"}[:map[int]int{8: 3, 16: 2, 32: 1}[element]] {
			add(shuffle{name: name + arrangement, imm: noImm}, 0)
		}
		for move := 0; move < count*count && count <= 4; move++ {
			add(shuffle{name: "ins." + arm64.Letter(element), imm: move/count*maxLanes + move%count, inserts: true}, 0, 1)
		}
	}
	for at := t.of.Bytes(); at < bits/8; at += t.of.Bytes() {
		add(shuffle{name: "ext.16b", imm: at}, 0, 1)
	}
	return all
}

func (t arm) shuffle(b *asm.Body, h hop, sources [2]asm.Reg) asm.Reg {
	bits := int(sources[0].Bits)
	if h.reach == anyLane {
		return t.define(b, asm.Vector, bits, h.name, asm.R(sources[0]), asm.R(t.indices(b, h, 0)))
	}
	if h.reach == fixed && !h.inserts {
		operands := []asm.Operand{asm.R(sources[0]), asm.R(sources[1])}[:len(h.operands)]
		if h.imm != noImm {
			operands = append(operands, asm.Imm(int64(h.imm)))
		}
		return t.define(b, asm.Vector, bits, h.name, operands...)
	}
	if h.inserts { // the copy goes if the source is dead
		r := t.vector(b, "mov", 8, sources[0])
		b.Emit(arm64.Inst(h.name, arm64.Lane(r, h.imm/maxLanes), arm64.Lane(sources[1], h.imm%maxLanes)))
		return r
	}
	b.Emit(arm64.Inst(h.name, asm.R(sources[0]), asm.R(sources[1]), asm.R(t.indices(b, h, 1))))
	return sources[0]
}

// indices loads the table that takes a pattern's lanes from one of its sources, and no others.
func (t arm) indices(b *asm.Body, h hop, side int) asm.Reg {
	size, data := t.of.Bytes(), slices.Repeat([]byte{0xff}, 16)
	for i := range data {
		if from := int(h.pattern[i/size])*size + i%size - side*len(data); from >= 0 && from < len(data) {
			data[i] = byte(from)
		}
	}
	if i := slices.IndexFunc(b.Code, func(in asm.Inst) bool { return len(in.Args) == 2 && in.Args[1].Mem.Constant == string(data) }); i >= 0 {
		return b.Code[i].Args[0].Reg
	}
	return t.define(b, asm.Vector, 128, "ldr", asm.Constant(data))
}

func (t arm) hasPairwise() bool { return t.of.Bits < 64 }

func (t arm) exchangePairwise(b *asm.Body, x, y asm.Reg) (least, most asm.Reg) {
	return t.vector(b, t.bySign("sminp", "uminp"), t.of.Bits, x, asm.R(y)), t.vector(b, t.bySign("smaxp", "umaxp"), t.of.Bits, x, asm.R(y))
}

func (t arm) span(base asm.Reg, p piece) asm.Operand {
	return asm.At(base, p.first*t.of.Bytes(), p.count*t.of.Bits)
}

// A register here has one piece, in its lowest lanes.
func (t arm) loadLanes(b *asm.Body, bits int, register []piece) asm.Reg {
	return t.load(b, asm.Vector, t.span(asm.Array, register[0])).As(bits)
}

func (t arm) storeLanes(b *asm.Body, r, base asm.Reg, register []piece) {
	t.store(b, r, t.span(base, register[0]))
}
