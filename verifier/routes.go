package verifier

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/whittle/whittle/internal/term"
)

// route is a way to prove the result, from the cheapest up.
type route uint8

const (
	byLemmas route = iota
	byNarrowWidth
	byFullWidth
)

func (r route) String() string {
	return [...]string{"lemmas and zero-one", "narrow width", "full width"}[r]
}

// proveResult shows that the output is right in every lane, by the cheapest route that is sound for this code.
func (j *job) proveResult(ctx context.Context) (hardest route, err error) {
	l := newLemmas(j)
	output, err := l.rewrite(ctx, j.outcome.Output)
	for lane := 0; lane < j.lanes && len(output) > 0 && err == nil; lane++ {
		var taken route
		taken, err = j.proveLane(ctx, l, inLane(j.outcome.Input, lane, j.lanes), inLane(output, lane, j.lanes))
		hardest = max(hardest, taken)
	}
	return hardest, err
}

func (j *job) proveLane(ctx context.Context, l *lemmas, input, output term.Vector) (route, error) {
	if !slices.ContainsFunc(output, func(t *term.Term) bool { return !l.lattice[t] }) {
		return byLemmas, j.proveOnBits(ctx, input, output, l.answers)
	}
	if values := j.orderedValues(slices.Concat(input, output)...); values != nil {
		if proved, err := j.proveNarrow(ctx, input, output, values); proved || err != nil {
			return byNarrowWidth, err
		}
	}
	return byFullWidth, j.require(ctx, "The output ascends and holds any probe value as often as the input, or each output has its rank",
		j.task.Holds(input, output, j.outcome.Pool.Var("probe", j.task.Type.Bits)))
}

// proveOnBits uses the zero-one principle, which holds for terms of min and max alone.
// Lanes that compute alike make the same claim, which is proved once.
func (j *job) proveOnBits(ctx context.Context, input, output term.Vector, proved map[*term.Term]bool) error {
	image, variables := map[*term.Term]*term.Term{}, 0
	for _, t := range slices.Concat(input, term.Order(output...)) {
		switch args := t.Args(); {
		case image[t] != nil:
		case t.Op() == term.Var:
			image[t], variables = t.Pool().Var(fmt.Sprint("bit", variables), 1), variables+1
		case t.Op() == term.MinS, t.Op() == term.MinU:
			image[t] = image[args[0]].And(image[args[1]])
		default:
			image[t] = image[args[0]].Or(image[args[1]])
		}
	}
	claim := j.task.HoldsOnBits(mapped(input, image), mapped(output, image))
	if proved[claim] {
		return nil
	}
	model, err := j.solver.Refute(ctx, "With the lemmas, the output is min and max of the input, and is right on zeros and ones", claim)
	if proved[claim] = model == nil && err == nil; model == nil {
		return err
	}
	return j.widen(model, image)
}

func mapped(v term.Vector, image map[*term.Term]*term.Term) term.Vector {
	out := make(term.Vector, len(v))
	for i, t := range v {
		out[i] = image[t]
	}
	return out
}

// widen turns a model of narrowed inputs into one of the real inputs, in the same order.
func (j *job) widen(model term.Assignment, image map[*term.Term]*term.Term) counterexample {
	values := counterexample{}
	for _, in := range j.outcome.Input {
		if small := image[in]; small != nil {
			values[in.Name()] = small.Extend(in.Width(), j.task.Type.Signed && small.Width() > 1).Eval(model)
		}
	}
	return values
}

// orderedValues lists the unknown values under the roots, or returns nil unless the roots only
// compare them, in the task's order, and choose among them. Only then does their width not matter.
func (j *job) orderedValues(roots ...*term.Term) (values term.Vector) {
	of := j.task.Type
	isValue := func(t *term.Term) bool {
		return t.Width() == of.Bits && (t.Op() == term.Var || t.Op() == term.Extract && t.Args()[0].Op() == term.Var)
	}
	ordering := []term.Op{term.Ite, term.Eq, term.LessU, term.MinU, term.MaxU}
	if of.Signed {
		ordering = []term.Op{term.Ite, term.Eq, term.LessS, term.MinS, term.MaxS}
	}
	logic := []term.Op{term.Const, term.Var, term.Not, term.And, term.Or, term.Xor}
	for _, t := range term.OrderUntil(isValue, roots...) {
		switch {
		case isValue(t):
			values = append(values, t)
		case t.Width() == 1 && slices.Contains(logic, t.Op()):
		case (t.Width() == 1 || t.Width() == of.Bits) && slices.Contains(ordering, t.Op()):
		default:
			return nil
		}
	}
	return values
}

// narrow rebuilds the roots on values just wide enough to take every order, ties included.
func narrow(values term.Vector, roots ...*term.Term) (image map[*term.Term]*term.Term, width int) {
	image, width = map[*term.Term]*term.Term{}, max(2, bits.Len(uint(len(values)-1)))
	for i, v := range values {
		image[v] = v.Pool().Var(fmt.Sprintf("narrow%d_%d", i, width), width)
	}
	for _, t := range term.OrderUntil(func(t *term.Term) bool { return image[t] != nil }, roots...) {
		if image[t] == nil {
			image[t] = t.Over(image)
		}
	}
	return image, width
}

func (j *job) proveNarrow(ctx context.Context, input, output, values term.Vector) (proved bool, err error) {
	pool := j.outcome.Pool
	image, width := narrow(values, output...)
	model, err := j.solver.Refute(ctx, fmt.Sprintf("The code only compares and moves its %d values, and is right on all of %d bits", len(values), width),
		j.task.Holds(mapped(input, image), mapped(output, image), pool.Var(fmt.Sprint("narrow_probe", width), width)))
	if model != nil && len(term.Vars(slices.Concat(input, output)...)) == len(input) {
		return false, j.widen(model, image)
	}
	return model == nil && err == nil, err
}
