package amd64

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
)

func isFrame(in asm.Inst) bool {
	return stackGrowth(in) != 0 || in.Form.Flow == asm.Return || in.Form.Class == "nop"
}

// unframe drops the prologue and epilogue. Whatever is built from the result is proved again,
// so a wrong guess here cannot pass unseen.
func unframe(code []asm.Inst, s asm.Signature) (asm.Body, error) {
	body := asm.Body{Result: results[s.Result]}
	ends := func(at int) bool {
		return !slices.ContainsFunc(code[at:], func(in asm.Inst) bool { return !isFrame(in) })
	}
	var depth, lowest int64
	for i, in := range code {
		in = in.Clone()
		switch flow := in.Form.Flow; {
		case isFrame(in) && (flow != asm.Return || ends(i)):
			depth += stackGrowth(in)
			continue
		case flow == asm.Branch && s.Result == 0 && ends(int(in.Args[0].Imm)):
		case flow != asm.Next || in.Form.Implicit:
			return body, fmt.Errorf("%s cannot be moved to other registers", in.Form.Name)
		}
		if mem, _ := in.Memory(); mem != nil && mem.Base == general(rsp, 64) && !mem.Index.Valid() {
			mem.Base, mem.Disp = asm.Scratch, mem.Disp-depth
			lowest = min(lowest, mem.Disp)
			if in.Form.Class == "vmove" && len(in.Args) == 2 && mem.Bits >= 128 && !in.Mask.Valid() && strings.HasPrefix(in.Form.Name, "v") {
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
	code, err := followArguments(body.Code, s.Args)
	return body.WithCode(code).Rename(), err
}

// followArguments puts Array and Second in place of whichever registers hold them: compilers often move them, or spill them.
func followArguments(code []asm.Inst, args int) (out []asm.Inst, err error) {
	holds, slots := map[asm.Reg]asm.Reg{}, map[asm.Mem]asm.Reg{}
	for i, argument := range []asm.Reg{asm.Array, asm.Second}[:args] {
		holds[systemV.Args[i].Whole()] = argument
	}
	for _, in := range code {
		mem, access := in.Memory()
		if in.Form.Name == "mov" && details[in.Form].size == 64 {
			switch argument := cmp.Or(holds[in.Args[1].Reg.Whole()], slots[in.Args[1].Mem]); {
			case argument.Valid() && access == asm.Write:
				slots[*mem] = argument
				continue
			case argument.Valid():
				holds[in.Args[0].Reg.Whole()] = argument
				continue
			}
		}
		if access&asm.Write != 0 {
			delete(slots, *mem)
		}
		var overwritten []asm.Reg
		for r, access := range in.Regs() {
			switch argument := holds[r.Whole()]; {
			case r.Whole() == general(rsp, 0), r.High:
				return nil, errors.New("it computes on the stack pointer or a high byte")
			case access&asm.Write != 0:
				if overwritten = append(overwritten, r.Whole()); argument.Valid() && access&asm.Read != 0 {
					out = append(out, move(asm.R(r.As(64)), asm.R(argument)))
				}
			case argument.Valid():
				r.Num = argument.Num
			}
		}
		for _, r := range overwritten {
			delete(holds, r)
		}
		out = append(out, in)
	}
	return out, nil
}
