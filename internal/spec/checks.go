package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/term"
)

func (r *reader) checkSatisfiable() error {
	if err := r.checkViolationsOf(r.Assume, r.precondition, r.Assumed); err != nil {
		return err
	}
	if r.Assume != nil && !r.possible(r.promised()) {
		return at(r.Assume, r.Assume.Entry, "is false for every input: nothing satisfies the precondition")
	}
	return nil
}

func (r *reader) checkViolations() error {
	return cmp.Or(r.checkViolationsOf(r.Assume, r.precondition, r.Assumed), r.checkViolationsOf(r.Program, r.Outcome, r.promised()))
}

// checkViolationsOf lists what is left out, and refuses the rest. No input is dropped in silence, or for a size that was only inferred.
func (r *reader) checkViolationsOf(p *lift.Program, o *lift.Outcome, given *term.Term) error {
	if p == nil {
		return nil
	}
	for _, v := range o.Violations {
		note, guessed := fmt.Sprintf("%s: %s", p.Where(v.At), v.Detail), -1
		for i, arg := range r.view.call.Args {
			if arg.Kind == lift.ToBuffer && arg.Value+1 == v.Buffer && r.inferred[i] {
				guessed = i
			}
		}
		switch when := given.And(v.When); {
		case v.Indexed && guessed >= 0 && r.possible(when):
			return r.askForSize(p, v.At, guessed)
		case leftOut(v):
			if !slices.Contains(r.LeftOut, note) && r.possible(when) {
				r.LeftOut = append(r.LeftOut, note)
			}
		case !r.possible(when.And(happens(o, leftOut).Not())):
		case v.Global:
			return at(p, v.At, "writes a global variable, which is not supported: pass a pointer to it")
		default:
			return at(p, v.At, "is not supported as %v: %s", r.Signature, v.Detail)
		}
	}
	return nil
}

// checkLayouts repeats the checks where pointers overlap or are null, since the original may take other paths there.
func (r *reader) checkLayouts() error {
	for _, r.now = range r.layouts[1:] {
		for _, step := range []func() error{r.follow, r.checkViolations, r.checkUnset} {
			if err := step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnset deals with an output that depends on something which no argument gives.
func (r *reader) checkUnset() error {
	roots := append(slices.Clone(r.Output), r.holds)
	for _, v := range r.unset(roots...) {
		changes := r.Pool.Bool(false)
		for _, root := range roots {
			changes = changes.Or(root.Eq(filled(root, []*term.Term{v}, 0)).Not())
		}
		variable, isa := r.variable(v), r.Program.ISA
		program := map[bool]*lift.Program{true: r.Program, false: r.Assume}[r.Variables[v.Name()] == variable]
		unlisted := slices.ContainsFunc(isa.C.Args[len(r.Written):], func(reg asm.Reg) bool { return variable.What == isa.RegName(reg)+" on entry" })
		switch above := strings.HasPrefix(v.Name(), "upper"); {
		case !r.possible(r.Pool.All(r.promised(), happens(r.Outcome, leftOut).Not(), changes)):
		case above && v.Width() > 32 && !r.Extended:
			r.Extended = true
			return cmp.Or(r.follow(), r.checkUnset())
		case variable.Global:
			return at(program, variable.At, "reads a global variable that may change, which is not supported: make it static const, or pass it in")
		case above, unlisted && r.CFlags == nil:
			return at(program, variable.At, "depends on %s, which the signature %v does not give it: correct --signature", variable.What, r.Signature)
		default:
			note := fmt.Sprintf("%s: the result depends on %s", program.Where(variable.At), variable.What)
			if r.undefined = true; !slices.Contains(r.LeftOut, note) {
				r.LeftOut = append(r.LeftOut, note)
			}
		}
	}
	return nil
}
