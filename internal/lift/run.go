package lift

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/term"
)

const (
	maxSteps  = 300_000
	maxTerms  = 2_000_000
	maxPaths  = 4096
	regionGap = 1 << 36 // between the regions of an interpreter's run
)

// run is what all paths through one call share.
type run struct {
	program *Program
	call    Call
	out     *Outcome
	regions []*region
	entry   map[asm.Reg]term.Vector
	writers map[asm.Reg][]int

	rank     []int // each instruction's place in reverse postorder
	meets    []bool
	waiting  []*state
	returned *state
	err      error
}

// Run follows every path through the program. Paths that meet again are merged.
func (p *Program) Run(ctx context.Context, call Call) (*Outcome, error) {
	pool := term.NewPool()
	r := &run{
		program: p, call: call, entry: map[asm.Reg]term.Vector{}, writers: map[asm.Reg][]int{},
		out: &Outcome{
			Pool: pool, Variables: map[string]Variable{}, Assumed: pool.Bool(true), Overrun: pool.Bool(false),
			Stores: slices.Repeat([]int{-1}, call.Length),
		},
	}
	r.rank, r.meets = p.order()
	last := r.enter()
	r.waiting = []*state{last}
	for steps := 0; len(r.waiting) > 0; {
		last = slices.MinFunc(r.waiting, func(a, b *state) int { return cmp.Or(a.loops-b.loops, r.rank[a.pc]-r.rank[b.pc]) })
		r.waiting = slices.DeleteFunc(r.waiting, func(s *state) bool { return s == last })
		for going := true; going; steps++ {
			going = last.step()
			switch {
			case r.err != nil:
				return nil, r.err
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case steps > maxSteps || pool.Size() > maxTerms || len(r.waiting) > maxPaths:
				return nil, fmt.Errorf("%w: it has too many paths, or a loop that is too long", ErrTooHard)
			}
		}
	}
	if r.returned != nil {
		last = r.returned
	}
	for i := range call.Length {
		r.out.Output = append(r.out.Output, last.read(arrayRegion, int64(i*call.Bits/8), call.Bits))
	}
	return r.out, nil
}

func (p *Program) order() (rank []int, meets []bool) {
	rank, meets = make([]int, len(p.Code)), make([]bool, len(p.Code))
	seen, left := make([]bool, len(p.Code)), len(p.Code)
	var visit func(i int)
	visit = func(i int) {
		if meets[i] = seen[i]; seen[i] {
			return
		}
		seen[i] = true
		if target := label(&p.Code[i].Inst); target != nil {
			visit(int(target.Imm))
		}
		if p.Code[i].Form.Flow <= asm.Branch {
			visit(p.next[i])
		}
		left--
		rank[i] = left
	}
	visit(p.Entry)
	return rank, meets
}

func (r *run) variable(name string, bits int, v Variable) *term.Term {
	if _, known := r.out.Variables[name]; !known {
		r.out.Variables[name] = v
	}
	if r.call.Values != nil {
		return r.out.Pool.Const(bits, r.call.Values(name, v))
	}
	return r.out.Pool.Var(name, bits)
}

func (r *run) addRegion(variable, name string, size int64, align, phase uint64) *term.Term {
	base := r.variable(variable, 64, Variable{Source: Pointer, Align: align, Phase: phase, What: "the address of " + name})
	if value, constant := base.Value(); constant {
		base = base.Like(uint64(len(r.regions)+1)*regionGap + value%pageSize/align*align + phase)
	} else {
		_, inUserMemory := r.out.Pool.Address(variable)
		r.out.Assumed = r.out.Pool.All(r.out.Assumed, inUserMemory, base.And(base.Like(align-1)).Eq(base.Like(phase)))
	}
	r.regions = append(r.regions, &region{name: name, base: base, size: size})
	return base
}

// enter builds the machine as a caller leaves it.
func (r *run) enter() *state {
	isa, call, pool := r.program.ISA, r.call, r.out.Pool
	s := &state{
		run: r, pc: r.program.Entry, reached: pool.Bool(true),
		regs: map[asm.Reg]term.Vector{}, flags: map[int]*term.Term{}, cells: map[cell]*term.Term{},
	}
	align, bytes := uint64(call.Convention.StackAlign), call.Bits/8
	stack := r.addRegion("stack", "the stack", 0, align, -uint64(isa.ReturnAddressBytes)%align)
	array := r.addRegion("array", "the array", int64(call.Length*bytes), uint64(bytes), 0)
	for i, t := range r.program.tables {
		r.addRegion(fmt.Sprint("table", i), "the data in "+t.section.Name, t.size, t.alignment(), 0)
	}
	r.entry[isa.StackPointer.Whole()] = term.Vector{stack}
	args := []*term.Term{array}
	if call.Counted {
		args = append(args, array.Like(1))
	}
	for i, arg := range args {
		if call.Convention.OnStack {
			s.write(stackRegion, int64(isa.ReturnAddressBytes+8*i), arg)
		} else {
			r.entry[call.Convention.Args[i].Whole()] = term.Vector{arg}
		}
	}
	for i := range call.Length {
		value := r.variable(fmt.Sprint("a", i), call.Bits, Variable{Source: Input})
		r.out.Input = append(r.out.Input, value)
		if offset := int64(i * bytes); offset%8 == 0 {
			s.cells[cell{arrayRegion, offset / 8}] = value.ZeroExtend(64)
		} else {
			s.write(arrayRegion, offset, value)
		}
	}
	return s
}

// step runs one instruction, and reports whether the state may go straight on.
func (s *state) step() bool {
	in := &s.program.Code[s.pc].Inst
	in.Form.Meaning(s, in)
	if s.dead || !s.followStack() {
		return false
	}
	switch in.Form.Flow {
	case asm.Next:
		return s.goTo(s.program.next[s.pc], false)
	case asm.Return:
		s.finish()
	case asm.Jump:
		return s.goTo(int(label(in).Imm), false)
	case asm.Branch:
		s.out.Branches = append(s.out.Branches, s.taken)
		s.fork(s.taken).goTo(int(label(in).Imm), true)
		s.reached = s.reached.And(s.taken.Not())
		return s.goTo(s.program.next[s.pc], true)
	}
	return false
}

// goTo moves the state on. Where other paths may arrive, or if told to, it waits its turn.
func (s *state) goTo(pc int, wait bool) bool {
	if s.rank[pc] <= s.rank[s.pc] {
		s.loops++
	}
	s.pc = pc
	switch {
	case s.reached.Is(0):
		return false
	case s.loops > s.call.Unroll:
		s.out.Overrun = s.out.Overrun.Or(s.reached)
		return false
	case !wait && !s.meets[pc]:
		return true
	}
	if i := slices.IndexFunc(s.waiting, func(w *state) bool { return w.pc == pc && w.joins(s) }); i >= 0 {
		s.waiting[i].merge(s)
	} else {
		s.waiting = append(s.waiting, s)
	}
	return false
}

// followStack keeps track of the stack pointer, and reports whether this state goes on.
func (s *state) followStack() bool {
	isa, base := s.program.ISA, s.regions[stackRegion].base
	pointer := s.Reg(isa.StackPointer)[0]
	offset, known := pointer.Sub(base).Value()
	switch top := int64(offset); {
	case !known:
		s.splitByAlignment(pointer)
		return false
	case top > 0:
		s.violate(Convention, s.Pool().Bool(true), "it moves the stack pointer out of its own frame")
		return false
	case top < -maxStackBytes:
		s.err = fmt.Errorf("%w: its frame is over %d bytes", ErrTooHard, maxStackBytes)
		return false
	default:
		// A signal handler may overwrite whatever drops out of the red zone.
		redZone := int64(s.call.Convention.RedZone)
		for at := s.top - redZone; at < top-redZone; {
			size := min(top-redZone, (at|7)+1) - at
			s.write(stackRegion, at, s.fresh(int(8*size), "stack memory below the red zone, which a signal may overwrite"))
			at += size
		}
		s.top = top
		return true
	}
}

// splitByAlignment handles a stack pointer that was rounded down: one state for each way that it can fall.
func (s *state) splitByAlignment(pointer *term.Term) {
	const maxAlign = 128
	base := s.regions[stackRegion].base
	if args := pointer.Args(); pointer.Op() == term.And {
		from, offset := args[0].Offset()
		mask, constant := args[1].Value()
		if align := -mask; from == base && constant && align <= maxAlign && align&(align-1) == 0 && align != 0 {
			v := s.out.Variables[base.Name()]
			for phase := v.Phase; phase < max(align, v.Align); phase += v.Align {
				child := s.fork(base.And(base.Like(max(align, v.Align) - 1)).Eq(base.Like(phase)))
				child.SetReg(s.program.ISA.StackPointer, term.Vector{base.Plus(int64(offset - (phase+offset)%align))})
				if child.followStack() {
					child.goTo(s.program.next[s.pc], true)
				}
			}
			return
		}
	}
	s.err = fmt.Errorf("%w: %s sets the stack pointer to an unknown value", ErrTooHard, s.program.Where(s.pc))
}

// finish checks the calling convention at a return.
func (s *state) finish() {
	s.violate(Convention, s.Pool().Bool(s.top != 0), "it returns with the stack pointer changed")
	for _, r := range s.call.Convention.Saved {
		if s.dead || s.regs[r.Whole()] == nil {
			continue
		}
		changed := s.Pool().Bool(false)
		for i, word := range s.Reg(r)[:r.Bits/64] {
			changed = changed.Or(word.Eq(s.entryReg(r)[i]).Not())
		}
		s.pc = s.writers[r.Whole()][0]
		s.violate(Convention, changed, fmt.Sprintf("it changes %s, which the %s convention says to preserve", s.program.ISA.RegName(r), s.call.Convention.Name))
	}
	if s.returned == nil {
		s.returned = s
		return
	}
	clear(s.regs) // only memory matters from here on
	clear(s.flags)
	clear(s.returned.regs)
	clear(s.returned.flags)
	s.merge(s.returned)
	s.returned = s
}
