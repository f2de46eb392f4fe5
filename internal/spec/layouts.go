package spec

import (
	"fmt"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/signature"
)

const maxLayouts = 4096

// layout is one way in which the pointers may lie. Each is proved by itself.
type layout [signature.MaxParams]place

// place is an offset into the memory that a group of pointers shares. A group is named by its first member.
type place struct {
	group, offset int
	null          bool
}

func apart() (l layout) {
	for i := range l {
		l[i].group = i
	}
	return l
}

// Apart reports whether two pointer arguments never overlap where that could matter.
func (s *Spec) Apart(i, j int) bool {
	return s.Signature.Params[i].Restrict || s.Signature.Params[j].Restrict || !s.Written[i] && !s.Written[j]
}

// overlaps lists every layout that comes of sliding one group over another. Arrays that only share bytes which
// neither writes stay apart: their contents are then free, which covers the case in which they are equal.
func (s *Spec) overlaps(start layout) ([]layout, error) {
	params := s.Signature.Params
	all, seen := []layout{start}, map[layout]bool{start: true}
	for at := 0; at < len(all); at++ {
		for i, p := range params {
			for j, q := range params[:i] {
				if l := all[at]; !p.Pointer || !q.Pointer || l[i].null || l[j].null || l[i].group == l[j].group || s.Apart(i, j) {
					continue
				}
				for distance := 1 - p.Size(); distance < q.Size(); distance++ {
					joined := all[at].join(i, j, distance)
					if _, aligned := s.call(joined); aligned && !seen[joined] {
						seen[joined], all = true, append(all, joined)
					}
				}
			}
		}
		if len(all) > maxLayouts {
			return nil, fmt.Errorf("the arrays of %s can overlap in over %d ways, which is the limit: mark its pointers restrict", s.Program.Symbol, maxLayouts)
		}
	}
	return all, nil
}

// join puts pointer i that many bytes after pointer j.
func (l layout) join(i, j, distance int) layout {
	from, to, shift := l[i].group, l[j].group, l[j].offset+distance-l[i].offset
	for k := range l {
		switch l[k].group {
		case from:
			l[k] = place{group: min(from, to), offset: l[k].offset + max(0, shift)}
		case to:
			l[k] = place{group: min(from, to), offset: l[k].offset + max(0, -shift)}
		}
	}
	return l
}

// call enters a function with its pointers in a layout, and reports whether they can all be aligned there.
func (s *Spec) call(l layout) (call lift.Call, aligned bool) {
	params := s.Signature.Params
	call = lift.Call{Convention: s.Program.ISA.C, Bits: 8, Align: 1, Unroll: s.unroll, ResultBits: 8 * s.Signature.Result.Bytes()}
	if call.ResultBits > 0 {
		call.Result = asm.General
	}
	buffers := map[int]int{}
	for i, p := range params {
		switch {
		case !p.Pointer:
			clean := 8 * p.Bytes()
			if s.Extended {
				clean = max(32, clean)
			}
			call.Args = append(call.Args, lift.Argument{Kind: lift.Integer, Value: i, Bits: p.Bits, Clean: clean, Signed: p.Signed})
			continue
		case l[i].null:
			call.Args = append(call.Args, lift.Argument{Kind: lift.Number})
			continue
		case l[i].group == i:
			buffers[i], call.Buffers = len(call.Buffers), append(call.Buffers, lift.Buffer{Name: fmt.Sprint("argument ", i+1), Access: asm.Read})
		}
		b := &call.Buffers[buffers[l[i].group]]
		if b.Length = max(b.Length, l[i].offset+p.Size()); p.Align() > b.Align {
			b.Align, b.Phase = p.Align(), -l[i].offset&(p.Align()-1)
		}
		if s.Written[i] {
			b.Access |= asm.Write
		}
		call.Args = append(call.Args, lift.Argument{Kind: lift.ToBuffer, Value: buffers[l[i].group], Offset: l[i].offset})
	}
	for i, arg := range call.Args {
		if arg.Kind == lift.ToBuffer && (call.Buffers[arg.Value].Phase+arg.Offset)%params[i].Align() != 0 {
			return call, false
		}
	}
	return call, true
}

// listLayouts has every overlap, with and without each pointer that may be null.
func (s *Spec) listLayouts(nullable []int) error {
	starts := []layout{apart()}
	for _, i := range nullable {
		for _, l := range slices.Clone(starts) {
			l[i].null = true
			starts = append(starts, l)
		}
	}
	for _, start := range starts {
		some, err := s.overlaps(start)
		if err != nil {
			return err
		}
		s.layouts = append(s.layouts, some...)
	}
	return nil
}
