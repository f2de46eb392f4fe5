package amd64

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
)

func move(dst, src asm.Operand) asm.Inst {
	r := dst.Reg
	if !r.Valid() {
		r = src.Reg
	}
	switch {
	case r.File == asm.Predicate:
		return Inst("kmovq", dst, src)
	case r.File == asm.General:
		return Inst("mov", dst, src)
	case r.Bits == 512:
		return Inst("vmovdqu64", dst, src)
	case dst.Kind == src.Kind:
		return Inst("vmovdqa", dst, src)
	}
	return Inst("vmovdqu", dst, src)
}

func isCopy(in asm.Inst) bool {
	if len(in.Args) != 2 || in.Mask.Valid() || in.Args[0].Kind != asm.Register {
		return false
	}
	switch in.Form.Class {
	case "move":
		return in.Args[0].Reg.Bits >= 32 && in.Args[1].Kind != asm.Immediate
	case "vmove":
		return true
	case "transfer", "kmove":
		return in.Args[1].Kind == asm.Memory
	}
	return false
}

// frame is what a function puts on the stack: pushes, then scratch memory with saved vectors above it.
type frame struct {
	pushed, spilled []asm.Reg
	spillAt, size   int
}

func layOut(f *asm.Function) frame {
	var fr frame
	for _, r := range f.Clobbered() {
		if r.File == asm.General {
			fr.pushed = append(fr.pushed, r)
		} else {
			fr.spilled = append(fr.spilled, r)
		}
	}
	fr.size = f.FrameBytes()
	if len(fr.spilled) > 0 { // Windows' unwind tables need them 16-byte aligned
		fr.spillAt = (fr.size + 15) &^ 15
		fr.size = fr.spillAt + 16*len(fr.spilled) + 8*((len(fr.pushed)+1)%2)
	}
	return fr
}

func (fr frame) slot(i int) asm.Operand { return asm.At(general(rsp, 64), fr.spillAt+16*i, 128) }

func enter(f *asm.Function) []asm.Inst {
	fr := layOut(f)
	var code []asm.Inst
	for _, r := range fr.pushed {
		code = append(code, Inst("push", asm.R(r)))
	}
	if fr.size > 0 {
		code = append(code, Inst("sub", asm.R(general(rsp, 64)), asm.Imm(int64(fr.size))))
	}
	for i, r := range fr.spilled {
		code = append(code, Inst("movups", fr.slot(i), asm.R(r)))
	}
	return code
}

func leave(f *asm.Function) []asm.Inst {
	fr := layOut(f)
	var code []asm.Inst
	if slices.ContainsFunc(f.Code, dirtiesUpperHalf) {
		code = append(code, Inst("vzeroupper"))
	}
	for i, r := range fr.spilled {
		code = append(code, Inst("movups", asm.R(r), fr.slot(i)))
	}
	if fr.size > 0 {
		code = append(code, Inst("add", asm.R(general(rsp, 64)), asm.Imm(int64(fr.size))))
	}
	for _, r := range slices.Backward(fr.pushed) {
		code = append(code, Inst("pop", asm.R(r)))
	}
	return append(code, Inst("ret"))
}

func repeat(pointer, count asm.Reg, stride int) []asm.Inst {
	return []asm.Inst{Inst("add", asm.R(pointer), asm.Imm(int64(stride))), Inst("dec", asm.R(count)), Inst("jne", asm.Operand{Kind: asm.Label})}
}

// dirtiesUpperHalf reports whether SSE code would run slowly after the instruction.
func dirtiesUpperHalf(in asm.Inst) bool {
	for r, access := range in.Regs() {
		if r.File == asm.Vector && r.Bits > 128 && r.Num < 16 && access&asm.Write != 0 {
			return true
		}
	}
	return false
}

// stackGrowth is how far an instruction of a prologue or epilogue lowers the stack pointer.
func stackGrowth(in asm.Inst) int64 {
	adjusts := len(in.Args) == 2 && in.Args[0].Reg == general(rsp, 64) && in.Args[1].Kind == asm.Immediate
	switch name := in.Form.Name; {
	case name == "push":
		return 8
	case name == "pop":
		return -8
	case name == "sub" && adjusts:
		return in.Args[1].Imm
	case name == "add" && adjusts:
		return -in.Args[1].Imm
	}
	return 0
}

func unwind(in asm.Inst) []string {
	growth := stackGrowth(in)
	if growth == 0 {
		return nil
	}
	directives := []string{fmt.Sprint(".cfi_adjust_cfa_offset ", growth)}
	switch in.Form.Name {
	case "push":
		return append(directives, ".cfi_rel_offset "+regName(in.Args[0].Reg)+", 0")
	case "pop":
		return append(directives, ".cfi_restore "+regName(in.Args[0].Reg))
	}
	return directives
}

// unframe drops the prologue and epilogue. Whatever is built from the result is proved again,
// so a wrong guess here cannot pass unseen.
func unframe(code []asm.Inst) (asm.Body, error) {
	var body asm.Body
	var depth, lowest int64
	for _, in := range code {
		in = in.Clone()
		if growth := stackGrowth(in); growth != 0 {
			depth += growth
			continue
		}
		if in.Form.Flow == asm.Return || in.Form.Class == "nop" {
			continue
		}
		if in.Form.Flow != asm.Next || in.Form.Implicit {
			return body, fmt.Errorf("%s cannot be moved to other registers", in.Form.Name)
		}
		if mem, _ := in.Memory(); mem != nil && mem.Base == general(rsp, 64) {
			mem.Base, mem.Disp = asm.Scratch, mem.Disp-depth
			lowest = min(lowest, mem.Disp)
			if in.Form.Class == "vmove" && !in.Mask.Valid() && strings.HasPrefix(in.Form.Name, "v") {
				in = move(in.Args[0], in.Args[1]) // the new frame may be aligned otherwise
			}
		}
		body.Emit(in)
	}
	for i := range body.Code {
		if mem, _ := body.Code[i].Memory(); mem != nil && mem.Base == asm.Scratch {
			mem.Disp -= lowest
			body.ScratchBytes = max(body.ScratchBytes, int(mem.Disp)+int(mem.Bits/8))
		}
	}
	code, err := followArray(body.Code)
	return body.WithCode(code).Rename(), err
}

// followArray puts Array in place of whichever registers hold the argument: compilers often move it, or spill it.
func followArray(code []asm.Inst) (out []asm.Inst, err error) {
	holds := map[asm.Reg]bool{systemV.Args[0].Whole(): true}
	slots := map[asm.Mem]bool{}
	for _, in := range code {
		mem, access := in.Memory()
		if in.Form.Name == "mov" && details[in.Form].size == 64 && (holds[in.Args[1].Reg.Whole()] || slots[in.Args[1].Mem]) {
			if access == asm.Write {
				slots[*mem] = true
			} else {
				holds[in.Args[0].Reg.Whole()] = true
			}
			continue
		}
		if access&asm.Write != 0 {
			delete(slots, *mem)
		}
		var overwritten []asm.Reg
		for r, access := range in.Regs() {
			switch {
			case r.Whole() == general(rsp, 0), r.High, holds[r.Whole()] && access == asm.Read|asm.Write:
				return nil, errors.New("it computes on the stack pointer, its argument or a high byte")
			case access == asm.Write:
				overwritten = append(overwritten, r.Whole())
			case holds[r.Whole()]:
				r.Num = asm.Array.Num
			}
		}
		for _, r := range overwritten {
			delete(holds, r)
		}
		if mem != nil && (mem.Index.Valid() || mem.Base != asm.Array && mem.Base != asm.Scratch && mem.Constant == "") {
			return nil, errors.New("it reaches memory through a computed pointer")
		}
		out = append(out, in)
	}
	return out, nil
}
