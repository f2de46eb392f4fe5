// Package spec takes a user's function, as compiled, for a specification, and proves other code equal to it.
package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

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
	if err == nil && (own.Result.Bits == 0 || !slices.EqualFunc(own.Params, r.Signature.Params, alike)) {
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
			return nil //nolint:nilerr // Read reports a failure that is not about a loop
		}
		if r.failure != nil || r.unroll >= maxFixedTurns || r.unroll >= maxTurns && !r.Independent(term.Vector{r.overrun()}) {
			return at(looping, where, "%w after %d turns, and may be unbounded: fix its count, or bound it in %s", errLoop, r.unroll, r.Program.Symbol+AssumeSuffix)
		}
	}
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
	for i, p := range r.Signature.Params {
		if p.Pointer && slices.Contains(tested, r.Args[i]) {
			r.Nullable = append(r.Nullable, i)
		}
	}

	r.Steps, r.ConstantTime = r.Outcome.Steps, r.Independent(slices.Concat(r.Branches, r.Addresses)) && !Divides(r.Program)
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
