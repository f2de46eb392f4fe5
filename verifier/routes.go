package verifier

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/whittle/whittle/internal/term"
)

// proveResult shows that the output is right, by the cheapest route that is sound for this code.
func (j *job) proveResult(ctx context.Context) (route string, err error) {
	l := newLemmas(j)
	output, err := l.rewrite(ctx, j.outcome.Output)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(output, func(t *term.Term) bool { return !l.lattice[t] }) {
		return "lemmas and zero-one", j.proveOnBits(ctx, output)
	}
	if values := j.orderedValues(slices.Concat(j.outcome.Input, output)...); values != nil {
		if proved, err := j.proveNarrow(ctx, output, values); proved || err != nil {
			return "narrow width", err
		}
	}
	probe := j.outcome.Pool.Var("probe", j.task.Type.Bits)
	return "full width", j.require(ctx, "The output is ascending, and holds any probe value as often as the input",
		j.task.Holds(j.outcome.Input, output, probe))
}

// proveOnBits uses the zero-one principle, which holds for terms of min and max alone.
func (j *job) proveOnBits(ctx context.Context, output term.Vector) error {
	image := map[*term.Term]*term.Term{}
	for _, t := range term.Order(slices.Concat(j.outcome.Input, output)...) {
		switch args := t.Args(); t.Op() {
		case term.Var:
			image[t] = t.Pool().Var("bit_"+t.Name(), 1)
		case term.MinS, term.MinU:
			image[t] = image[args[0]].And(image[args[1]])
		default:
			image[t] = image[args[0]].Or(image[args[1]])
		}
	}
	model, err := j.solver.refute(ctx, "With the lemmas, the output is min and max of the input, and is right on zeros and ones",
		j.task.HoldsOnBits(mapped(j.outcome.Input, image), mapped(output, image)))
	if model == nil {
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
		small := image[in]
		values[in.Name()] = small.Extend(in.Width(), j.task.Type.Signed && small.Width() > 1).Eval(model)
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

func (j *job) proveNarrow(ctx context.Context, output, values term.Vector) (proved bool, err error) {
	pool := j.outcome.Pool
	image, width := narrow(values, output...)
	model, err := j.solver.refute(ctx, fmt.Sprintf("The code only compares and moves its %d values, and is right on all of %d bits", len(values), width),
		j.task.Holds(mapped(j.outcome.Input, image), mapped(output, image), pool.Var("narrow_probe", width)))
	if model != nil && len(term.Vars(slices.Concat(j.outcome.Input, output)...)) == j.task.N {
		return false, j.widen(model, image)
	}
	return model == nil && err == nil, err
}
