// Package spec takes a user's function, as compiled, for a specification, and proves other code equal to it.
package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/signature"
	"github.com/whittle/whittle/internal/smt"
	"github.com/whittle/whittle/internal/term"
)

// The most turns of a loop whose count is fixed, and of one that the data decide.
const maxFixedTurns, maxTurns = 4096, 128

var errLoop = errors.New("has a loop that is not shown to end")

// Spec is what a kernel must do. It is not changed after Read.
type Spec struct {
	Compiled
	// Signature has the size of every array.
	Signature signature.Signature
	// Written says, for each argument, whether the original may write through it. Nullable lists the pointers that it tests.
	Written  []bool
	Nullable []int
	// Extended says that the original counts on its caller to widen narrow arguments to 32 bits.
	Extended bool
	// LeftOut describes the inputs on which the original traps or is undefined.
	LeftOut []string
	// ConstantTime says that no branch, address or division depends on the data.
	ConstantTime bool
	// Steps is the instructions on all of the original's paths, with its loops unrolled.
	Steps int

	Prover

	layouts   []layout
	unroll    int
	undefined bool
}

// Prover says how to ask Z3.
type Prover struct {
	Z3 string
	// Limit is the most time for one query.
	Limit time.Duration
}

// reader works a Spec out.
type reader struct {
	*Spec
	*view
	ctx    context.Context
	solver smt.Solver
	// now is the layout under study, and inferred marks the arrays whose size nobody stated.
	now      layout
	inferred [signature.MaxParams]bool
	// failure is the first query that went wrong.
	failure error
}

// Read studies a function. It refuses one that no kernel could be proved equal to.
func Read(ctx context.Context, c Compiled, sig signature.Signature, prover Prover) (*Spec, error) {
	sig.Params = slices.Clone(sig.Params)
	s := &Spec{Compiled: c, Signature: sig, Prover: prover, Written: make([]bool, len(sig.Params)), unroll: 2}
	s.AssumeBits = cmp.Or(s.AssumeBits, 8)
	r := &reader{Spec: s, now: apart(), ctx: ctx, solver: smt.Solver{Path: prover.Z3}}
	defer r.solver.Close()
	for _, step := range []func() error{r.checkPrecondition, r.measureArrays, r.follow, r.checkSatisfiable, r.checkViolations, r.checkUnset, r.finish, r.checkLayouts} {
		if err := step(); r.failure != nil && !errors.Is(err, errLoop) {
			return nil, fmt.Errorf("cannot make out what %s does: %w", c.Program.Symbol, r.failure)
		} else if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// possible reports whether a condition can hold. Samples answer most such questions without Z3.
func (r *reader) possible(condition *term.Term) bool {
	if condition.Is(0) || r.failure != nil {
		return false
	}
	if slices.Contains(r.view.samples(r.draws(r.view, affordable(256, condition), false)).Of(condition), 1) {
		return true
	}
	limited, cancel := context.WithTimeout(r.ctx, r.Limit)
	defer cancel()
	values, err := r.solver.Solve(limited, condition)
	r.failure = errors.Join(r.ctx.Err(), err)
	return values != nil
}

// promised holds for every input that a caller may give.
func (r *reader) promised() *term.Term {
	if r.precondition == nil {
		return r.Assumed
	}
	return r.Pool.All(r.Assumed, r.precondition.Assumed, r.holds)
}

func at(p *lift.Program, i int, format string, args ...any) error { // any: as fmt takes them
	return fmt.Errorf("%s: %s "+format, append([]any{p.Where(i), p.Symbol}, args...)...)
}

func (r *reader) checkPrecondition() error {
	if r.Assume == nil {
		return nil
	}
	own, err := signatureOf(r.Assume)
	if errors.Is(err, signature.ErrUnknown) {
		return nil
	}
	alike := func(a, b signature.Param) bool { return a.Pointer || b.Pointer || a.Scalar == b.Scalar }
	if err == nil && (own.Result.Bits == 0 || !slices.EqualFunc(own.Params, r.Spec.Signature.Params, alike)) {
		return at(r.Assume, r.Assume.Entry, "must take the same arguments as %s, and return a bool", r.Program.Symbol)
	}
	r.AssumeBits = 8 * own.Result.Bytes()
	return err
}

// follow runs the original with a growing bound on its loops, until the bound suffices.
func (r *reader) follow() (err error) {
	for ; ; r.unroll *= 2 {
		if r.view, err = r.Spec.view(r.ctx, r.now); err != nil {
			return at(r.Program, r.Program.Entry, "is too large: %w", err)
		}
		looping, where, condition := r.Program, r.OverrunAt, r.promised().And(r.Overrun)
		if r.precondition != nil && r.possible(r.Assumed.And(r.precondition.Overrun)) {
			looping, where = r.Assume, r.precondition.OverrunAt
		} else if !r.possible(condition) && (r.failure == nil || r.ctx.Err() != nil || condition.Is(0)) {
			return nil
		}
		if r.failure != nil || r.unroll >= maxFixedTurns || r.unroll >= maxTurns && !independent(r.Outcome, term.Vector{r.overrun()}) {
			return at(looping, where, "%w after %d turns, and may be unbounded: fix its count, or bound it in %s", errLoop, r.unroll, r.Program.Symbol+AssumeSuffix)
		}
	}
}

// measureArrays gives each array of unknown size the size that the function always needs, and finds those that it writes.
func (r *reader) measureArrays() error {
	params := r.Spec.Signature.Params
	given := slices.Clone(params)
	for i, p := range params {
		if r.Written[i] = p.Pointer; p.Pointer && (p.Count == 0 || p.Guessed) {
			params[i].Count = signature.MaxBytes / p.Bytes()
		}
	}
	if err := r.follow(); err != nil {
		return err
	}
	buffer, first := 0, 0
	for i, p := range given {
		if !p.Pointer {
			continue
		}
		reach := r.Reach[buffer]
		r.Written[i] = slices.Max(r.Stores[first:][:params[i].Size()]) >= 0
		buffer, first = buffer+1, first+params[i].Size()
		if p.Count != 0 && !p.Guessed {
			continue
		}
		r.inferred[i] = true
		always := func(when *term.Term) bool { return !r.possible(r.valid.And(when.Not())) }
		switch {
		case reach.Any.Is(0):
			params[i] = signature.Param{Scalar: signature.Scalar{Bits: 64}}
			continue
		case p.Size() > signature.MaxBytes:
			return at(r.Program, reach.At, "has a struct of %d bytes at argument %d, and the limit is %d: pass a part of it", p.Size(), i+1, signature.MaxBytes)
		case p.Guessed && p.Count > 0 && (reach.End <= int64(p.Size()) || reach.End == math.MaxInt64 && r.staysWithin(i, p)) && always(reach.Any):
		case reach.End > signature.MaxBytes && reach.End != math.MaxInt64:
			return at(r.Program, reach.At, "may go past %d bytes of argument %d, which is the limit: if a loop does that, it is unbounded or too long, so bound it in %s, and state the size with --signature",
				signature.MaxBytes, i+1, r.Program.Symbol+AssumeSuffix)
		case reach.End == math.MaxInt64 || !always(reach.Furthest):
			params[i].Count = max(1, p.Count, int(reach.End%math.MaxInt64+int64(p.Bytes())-1)/p.Bytes())
			return r.askForSize(r.Program, reach.At, i)
		default:
			p.Count = max(1, (int(reach.End)+p.Bytes()-1)/p.Bytes())
		}
		p.Guessed = false
		params[i] = p
	}
	return nil
}

// staysWithin reports whether no index leaves the struct that argument i points at.
func (r *reader) staysWithin(i int, p signature.Param) bool {
	smaller := *r.Spec
	smaller.Signature.Params = slices.Clone(smaller.Signature.Params)
	smaller.Signature.Params[i].Count = p.Count
	other := &reader{Spec: &smaller, now: apart(), ctx: r.ctx, solver: smt.Solver{Path: r.Z3}}
	defer other.solver.Close()
	return other.follow() == nil && !other.possible(other.promised().And(happens(other.Outcome, func(v lift.Violation) bool { return v.Obligation == lift.Memory }))) && other.failure == nil
}

func (r *reader) askForSize(p *lift.Program, where, param int) error {
	hint := r.Spec.Signature
	hint.Params = slices.Clone(hint.Params)
	for i := range hint.Params {
		if hint.Params[i].Size() == signature.MaxBytes { // it is not measured yet
			hint.Params[i].Count = 0
		}
	}
	return at(p, where, "uses a part of argument %d that depends on the data, so its size is unknown: state how much is always valid, as in --signature '%s'", param+1, strings.ReplaceAll(hint.String(), "[0]", "[]"))
}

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
			return at(p, v.At, "is not supported as %v: %s", r.Spec.Signature, v.Detail)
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
			return at(program, variable.At, "depends on %s, which the signature %v does not give it: correct --signature", variable.What, r.Spec.Signature)
		default:
			note := fmt.Sprintf("%s: the result depends on %s", program.Where(variable.At), variable.What)
			if r.undefined = true; !slices.Contains(r.LeftOut, note) {
				r.LeftOut = append(r.LeftOut, note)
			}
		}
	}
	return nil
}

func (r *reader) finish() error {
	if err := r.follow(); err != nil {
		return err
	}
	switch {
	case len(r.Output) == 0:
		return at(r.Program, r.Program.Entry, "returns nothing and writes nothing, so there is nothing to compare")
	case !r.possible(r.valid):
		return at(r.Program, r.Program.Entry, "traps or is undefined on every input: %s", strings.Join(r.LeftOut, "; "))
	}
	tested := term.Vars(slices.Concat(r.Output, r.Branches)...)
	for i, p := range r.Spec.Signature.Params {
		if p.Pointer && slices.Contains(tested, r.Args[i]) {
			r.Nullable = append(r.Nullable, i)
		}
	}

	r.Spec.Steps, r.ConstantTime = r.Outcome.Steps, independent(r.Outcome, slices.Concat(r.Branches, r.Addresses)) && !Divides(r.Program)
	return r.listLayouts(r.Nullable)
}

// Contract says what callers promise, and what a kernel may do that the original need not.
func (s *Spec) Contract() []string {
	lines := s.Signature.Contract()
	for i, written := range s.Written {
		if written {
			lines = append(lines, fmt.Sprintf("Any byte at a%d may be written, if only with the value that it has.", i))
		}
	}
	if s.Assume != nil {
		lines = append(lines, fmt.Sprintf("The arguments must satisfy %s.", s.Assume.Symbol))
	}
	if s.Extended {
		lines = append(lines, "As for the original, narrow arguments must come extended to 32 bits.")
	}
	for _, note := range s.LeftOut {
		lines = append(lines, "Left out are the inputs for which, at "+note+".")
	}
	return lines
}

// Outputs returns the inputs and the outputs as terms, with the arrays apart. Arrays are bytes, and a result is last.
func (s *Spec) Outputs(ctx context.Context) (*lift.Outcome, error) {
	v, err := s.view(ctx, apart())
	if err != nil {
		return nil, err
	}
	for i, out := range v.Output {
		v.Output[i] = filled(out, v.unset(out), 0)
	}
	return v.Outcome, nil
}
