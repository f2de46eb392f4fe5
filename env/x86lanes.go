package env

import (
	"encoding/binary"
	"fmt"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
)

// Bytes and words cross between blocks of 128 bits only with later extensions, so they stay in one.
func (t x86) laneWidths() (widths []int, masks bool) {
	for bits := 128; bits <= t.rules.vectorBits && t.has(minMax) && (bits == 128 || t.of.Bits >= 32); bits *= 2 {
		widths = append(widths, bits)
	}
	return widths, t.avx512()
}

// No blend of bytes takes an immediate.
func (t x86) mixesRegisters() bool { return t.of.Bits > 8 }

// shuffles lists every shuffle of whole elements. The fixed ones get their patterns from the instruction table.
func (t x86) shuffles(bits int) []*shuffle {
	var all []*shuffle
	add := func(name string, operands int, imms ...int) {
		choices := [][]int{{0}, {1}}
		if operands == 2 {
			choices = [][]int{{0, 1}, {1, 0}, {0, 0}, {1, 1}}
		}
		for _, sources := range choices {
			for _, imm := range imms {
				if s := (&shuffle{name: name, imm: imm, operands: sources}); trace(t, t.of, s, bits) {
					all = append(all, s)
				}
			}
		}
	}
	every := func(count, step int) (imms []int) {
		for imm := 0; imm < count; imm += step {
			imms = append(imms, imm)
		}
		return imms
	}
	width := bits / t.of.Bits
	add("", 1, noImm)
	if bits < 512 {
		add("vpblendd", 2, every(1<<(bits/32), 1)...)
	} else if width <= 8 {
		add("vpblendm"+t.lane(), 2, every(1<<width, 1)...)
	}
	for _, name := range []string{"vpunpckldq", "vpunpckhdq", "vpunpcklqdq", "vpunpckhqdq"} {
		add(name, 2, noImm)
	}
	add("vpshufd", 1, every(256, 1)...)
	add("vshufps", 2, every(256, 1)...)
	add("vshufpd", 2, every(1<<(bits/64), 1)...)
	add("vpalignr", 2, every(16, min(4, t.of.Bytes()))[1:]...)
	if t.of.Bits < 32 {
		for _, name := range []string{"vpunpcklbw", "vpunpckhbw", "vpunpcklwd", "vpunpckhwd"} {
			add(name, 2, noImm)
		}
		add("vpshuflw", 1, every(256, 1)...)
		add("vpshufhw", 1, every(256, 1)...)
		add("vpblendw", 2, every(256, 1)...)
		return append(all, &shuffle{name: "vpshufb", reach: inBlock})
	}
	switch bits {
	case 128:
		add("vinsertps", 2, every(256, 16)...)
	case 256:
		add("vperm2i128", 2, 0x20, 0x21, 0x30, 0x31)
	case 512:
		add("vshufi32x4", 2, every(256, 1)...)
	}
	if bits > 128 {
		add("vpermq", 1, every(256, 1)...)
		all = append(all, &shuffle{name: "vpshufb", reach: inBlock})
	}
	if bits > 128 && !t.blends() {
		all = append(all, &shuffle{name: "vperm" + t.lane(), reach: anyLane})
	}
	if t.avx512() {
		add("valign"+t.lane(), 2, every(width, 1)...)
		all = append(all, &shuffle{name: "vpermi2" + t.lane(), reach: twoSources})
	}
	return all
}

const noImm = -1

// constant loads read-only bytes into a register. Unless the register will be overwritten, an earlier load serves.
func constant(b *asm.Body, file asm.File, data []byte, shared bool) asm.Reg {
	for i := 0; shared && i < len(b.Code); i++ {
		if mem, _ := b.Code[i].Memory(); mem != nil && mem.Constant == string(data) && len(b.Code[i].Args) == 2 &&
			(i+1 == len(b.Code) || b.Code[i+1].Args[0] != b.Code[i].Args[0]) {
			return b.Code[i].Args[0].Reg
		}
	}
	if file == asm.Predicate {
		return define(b, file, 64, "kmovw", asm.Constant(data))
	}
	r := b.NewReg(file, 8*len(data))
	b.Emit(amd64.ISA.Move(asm.R(r), asm.Constant(data)))
	return r
}

func predicate(b *asm.Body, lanes int) asm.Reg {
	return constant(b, asm.Predicate, binary.LittleEndian.AppendUint16(nil, uint16(lanes)), true)
}

func masked(in asm.Inst, mask asm.Reg, zeroing bool) asm.Inst {
	in.Mask, in.Zeroing = mask, zeroing
	return in
}

func (t x86) shuffle(b *asm.Body, h hop, sources [2]asm.Reg) asm.Reg {
	bits := int(sources[0].Bits)
	if h.reach != fixed {
		return t.shuffleByTable(b, h, sources)
	}
	var operands []asm.Operand
	for _, side := range h.operands {
		operands = append(operands, asm.R(sources[side]))
	}
	switch {
	case h.name == "":
		return operands[0].Reg
	case h.name == "vpblendm"+t.lane():
		mask, r := predicate(b, h.imm), b.NewReg(asm.Vector, bits)
		b.Emit(masked(amd64.Inst(h.name, asm.R(r), operands[0], operands[1]), mask, false))
		return r
	case h.imm != noImm:
		operands = append(operands, asm.Imm(int64(h.imm)))
	}
	return define(b, asm.Vector, bits, h.name, operands...)
}

func (t x86) shuffleByTable(b *asm.Body, h hop, sources [2]asm.Reg) asm.Reg {
	bits, size := int(sources[0].Bits), t.of.Bytes()
	width := bits / t.of.Bits
	source, indices := asm.R(sources[int(h.pattern[0])/width]), make([]byte, bits/8)
	for lane, place := range h.pattern[:width] {
		switch h.reach {
		case inBlock:
			for i := range size {
				indices[lane*size+i] = byte(int(place)*size%16 + i)
			}
		case anyLane:
			indices[lane*size] = byte(int(place) % width)
		default:
			indices[lane*size] = byte(place)
		}
	}
	switch h.reach {
	case inBlock:
		return define(b, asm.Vector, bits, h.name, source, asm.Constant(indices))
	case anyLane:
		return define(b, asm.Vector, bits, h.name, asm.R(constant(b, asm.Vector, indices, true)), source)
	}
	r := constant(b, asm.Vector, indices, false)
	b.Emit(amd64.Inst(h.name, asm.R(r), asm.R(sources[0]), asm.R(sources[1])))
	return r
}

func (t x86) exchangeWithin(b *asm.Body, v, partners asm.Reg, greater int, byMask bool) asm.Reg {
	if byMask {
		mask, r := predicate(b, greater), t.extremeLanes(b, v, partners, false)
		b.Emit(masked(amd64.Inst(t.extreme("max"), asm.R(r), asm.R(v), asm.R(partners)), mask, false))
		return r
	}
	bytes, imm := make([]byte, v.Bits/8), 0
	for i := range bytes {
		bit := greater >> (i / t.of.Bytes()) & 1
		bytes[i], imm = -byte(bit), imm|bit<<(i/min(4, t.of.Bytes()))
	}
	if t.blends() {
		takes := vector(b, "vpxor", vector(b, "vpcmpgtq", v, asm.R(partners)), asm.Constant(bytes))
		return vector(b, "vblendvpd", v, asm.R(partners), asm.R(takes))
	}
	least, most := t.exchangeLanes(b, v, partners, minMax)
	if t.of.Bits == 8 {
		return vector(b, "vpblendvb", least, asm.R(most), asm.R(constant(b, asm.Vector, bytes, true)))
	}
	return vector(b, "vpblend"+laneLetters[min(32, t.of.Bits)], least, asm.R(most), asm.Imm(int64(imm)))
}

func (t x86) span(base asm.Reg, p piece, bits int) asm.Operand {
	if !p.masked {
		bits = p.count * t.of.Bits
	}
	return asm.At(base, p.first*t.of.Bytes(), bits)
}

func (t x86) loadLanes(b *asm.Body, bits int, register []piece) asm.Reg {
	first := t.span(asm.Array, register[0], bits)
	if register[0].masked {
		mask, r := predicate(b, 1<<register[0].count-1), b.NewReg(asm.Vector, bits)
		b.Emit(masked(amd64.Inst(fmt.Sprint("vmovdqu", t.of.Bits), asm.R(r), first), mask, true))
		return t.recode(b, r)
	}
	r := fetch(b, first).As(bits)
	for _, p := range register[1:] {
		if second := t.span(asm.Array, p, bits); second.Mem.Bits == 64 {
			r = vector(b, "vmovhps", r, second)
		} else {
			r = vector(b, map[uint16]string{16: "vpinsrw", 32: "vpinsrd", 128: "vinserti128", 256: "vinserti64x4"}[second.Mem.Bits], r, second, asm.Imm(1))
		}
	}
	return t.recode(b, r)
}

func (t x86) storeLanes(b *asm.Body, r, base asm.Reg, register []piece) {
	r = t.recode(b, r)
	for _, p := range register {
		if to := t.span(base, p, int(r.Bits)); p.masked {
			b.Emit(masked(amd64.Inst(fmt.Sprint("vmovdqu", t.of.Bits), to, asm.R(r)), predicate(b, 1<<p.count-1), false))
		} else {
			put(b, r, p.lane/p.count, to)
		}
	}
}
