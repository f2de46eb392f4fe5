package spec

import (
	"context"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/term"
)

// view is the original in one layout.
type view struct {
	*lift.Outcome
	layout layout
	call   lift.Call
	// precondition is the run of that function, if there is one, and holds says what it returned.
	precondition *lift.Outcome
	holds        *term.Term
	// valid holds for the inputs that a kernel must get right.
	valid *term.Term
}

func (s *Spec) view(ctx context.Context, l layout) (v *view, err error) {
	v = &view{layout: l}
	v.call, _ = s.call(l)
	v.call.Pool = term.NewPool()
	if v.Outcome, err = s.Program.Run(ctx, v.call); err != nil {
		return nil, err
	}
	for i, p := range s.Signature.Params {
		for j, q := range s.Signature.Params[:i] {
			if p.Pointer && q.Pointer && !l[i].null && !l[j].null && l[i].group != l[j].group && !s.Apart(i, j) { // other layouts have their overlaps
				v.Assumed = v.Assumed.And(v.Args[i].Plus(int64(p.Size() - 1)).LessU(v.Args[j]).Or(v.Args[j].Plus(int64(q.Size() - 1)).LessU(v.Args[i])))
			}
		}
	}
	v.holds, v.valid = v.Pool.Bool(true), v.Assumed
	if s.Assume != nil {
		call := v.call
		call.Result, call.ResultBits, call.Tag = asm.General, s.AssumeBits, "assume"
		if v.precondition, err = s.Assume.Run(ctx, call); err != nil {
			return nil, err
		}
		returned := v.precondition.Output[len(v.precondition.Output)-1]
		v.holds = returned.Eq(returned.Like(0)).Not().And(happens(v.precondition, leftOut).Not())
		v.valid = v.Pool.All(v.valid, v.precondition.Assumed, v.holds.Or(v.precondition.Overrun))
	}
	if v.valid = v.valid.And(happens(v.Outcome, leftOut).Not()); s.undefined {
		v.valid = v.valid.And(v.defined().Or(v.Overrun))
	}
	return v, nil
}

// leftOut reports a violation that is the original's own undefined behaviour on some inputs.
func leftOut(violation lift.Violation) bool {
	return violation.Obligation == lift.Fault || violation.Indexed || violation.Null
}

func happens(o *lift.Outcome, counts func(lift.Violation) bool) *term.Term {
	when := o.Pool.Bool(false)
	for _, violation := range o.Violations {
		if counts(violation) {
			when = when.Or(violation.When)
		}
	}
	return when
}

// overrun holds where the original or its precondition was not followed to its end.
func (v *view) overrun() *term.Term {
	if v.precondition != nil {
		return v.Overrun.Or(v.precondition.Overrun)
	}
	return v.Overrun
}

func (v *view) variable(t *term.Term) lift.Variable {
	variable, known := v.Variables[t.Name()]
	if !known && v.precondition != nil {
		return v.precondition.Variables[t.Name()]
	}
	return variable
}

// unset lists the values under the roots that nothing set.
func (v *view) unset(roots ...*term.Term) []*term.Term {
	return slices.DeleteFunc(term.Vars(roots...), func(t *term.Term) bool { return v.variable(t).Source != lift.Unset })
}

// filled rebuilds a term with the given variables set to a pattern.
func filled(root *term.Term, vars []*term.Term, pattern uint64) *term.Term {
	values := map[*term.Term]*term.Term{}
	for _, v := range vars {
		values[v] = v.Like(pattern)
	}
	return term.Substitute(root, values)
}

// defined fails only where the output really changes with a value that nothing set.
func (v *view) defined() *term.Term {
	unset, same := v.unset(v.Output...), v.Pool.Bool(true)
	for _, out := range v.Output {
		zeros := filled(out, unset, 0)
		same = v.Pool.All(same, zeros.Eq(filled(out, unset, ^uint64(0))), zeros.Eq(filled(out, unset, 0x9e3779b97f4a7c15)))
	}
	return same
}

// Divides reports whether a program has a division, whose time depends on its operands.
func Divides(p *lift.Program) bool {
	return slices.ContainsFunc(p.Code, func(in asm.Decoded) bool { return in.Form.Class == "div" })
}
