package spec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/signature"
	"github.com/whittle/whittle/internal/term"
	"github.com/whittle/whittle/verifier"
)

// replay runs both programs on the interpreter, and describes how they differ there.
func (c *comparison) replay(ctx context.Context, values term.Assignment) (*verifier.Refutation, error) {
	// Merged paths number their undefined values otherwise than one path does, so plain fills get a try too.
	for _, fill := range []uint64{1, 0, ^uint64(0)} {
		call := c.otherCall
		call.Pool, call.Values = nil, func(name string, v lift.Variable) uint64 {
			if v.Source == lift.Unset && fill != 1 {
				return fill
			}
			return values[name]
		}
		want, err := c.Program.Run(ctx, call)
		if err != nil {
			return nil, err
		}
		got, err := c.candidate.Run(ctx, call)
		if err != nil {
			return nil, err
		}
		r := &verifier.Refutation{Obligation: string(lift.Result), Input: c.describeInput(want), Expected: c.describeOutput(want), Actual: c.describeOutput(got)}
		switch {
		case len(want.Violations) > 0 || want.Overrun.Is(1) || got.Overrun.Is(1):
		case len(got.Violations) > 0:
			first := got.Violations[0]
			r.Obligation, r.Detail, r.Blame = string(first.Obligation), first.Detail, blame(c.candidate, first.At)
			return r, nil
		case !slices.Equal(r.Expected, r.Actual):
			r.Detail = "the outputs differ" + c.describeUnset(values, got)
			for i := 0; i < len(got.Output) && r.Blame == nil; i++ {
				if got.Output[i].Eval(nil) != want.Output[i].Eval(nil) && got.Stores[i] >= 0 {
					r.Blame = blame(c.candidate, got.Stores[i])
				}
			}
			return r, nil
		}
	}
	return nil, fmt.Errorf("%w: a counterexample did not fail when it was replayed; the code may compute on its pointers' values", lift.ErrTooHard)
}

// describeUnset names a value outside the arguments without which the outputs would not differ.
func (c *comparison) describeUnset(values term.Assignment, got *lift.Outcome) string {
	right := c.right()
	for _, v := range term.Vars(c.other.Output...) {
		if variable := got.Variables[v.Name()]; variable.Source == lift.Unset && filled(right, []*term.Term{v}, 0).Eval(values) == 1 {
			return fmt.Sprintf(" when %s is %#x", variable.What, values[v.Name()]&term.Mask(v.Width()))
		}
	}
	return ""
}

func blame(p *lift.Program, at int) *verifier.Blame {
	position := p.Position(at)
	return &verifier.Blame{Where: p.Where(at), File: position.File, Line: position.Line, Instruction: p.Text(at)}
}

func decimal(t *term.Term, of signature.Scalar) string {
	value := t.Eval(nil) & term.Mask(8*of.Bytes())
	if of.Signed {
		return fmt.Sprint(term.Signed(value, of.Bits))
	}
	return fmt.Sprint(value)
}

// array prints argument i from the bytes of the buffers that have the given access.
func (c *comparison) array(i int, bytes term.Vector, access asm.Access) string {
	p, arg := c.Signature.Params[i], c.view.call.Args[i]
	for _, b := range c.view.call.Buffers[:arg.Value] {
		if b.Access&access != 0 {
			bytes = bytes[b.Length:]
		}
	}
	var texts []string
	for _, element := range bytes[arg.Offset:][:p.Size()].Lanes(p.Bits) {
		texts = append(texts, decimal(element, p.Scalar))
	}
	return "[" + strings.Join(texts, " ") + "]"
}

func (c *comparison) describeInput(o *lift.Outcome) (texts []string) {
	for i, p := range c.Signature.Params {
		switch own := c.layout[i]; {
		case !p.Pointer:
			texts = append(texts, decimal(o.Args[i], p.Scalar))
		case own.null:
			texts = append(texts, "null")
		case own.group == i:
			texts = append(texts, c.array(i, o.Input, asm.Read))
		default:
			texts = append(texts, fmt.Sprintf("%s (overlapping, at argument %d %+d bytes)", c.array(i, o.Input, asm.Read), own.group+1, own.offset-c.layout[own.group].offset))
		}
	}
	return texts
}

// describeOutput lists the arrays that may be written, and then the result.
func (c *comparison) describeOutput(o *lift.Outcome) (texts []string) {
	for i, arg := range c.view.call.Args {
		if arg.Kind == lift.ToBuffer && c.view.call.Buffers[arg.Value].Access&asm.Write != 0 {
			texts = append(texts, c.array(i, o.Output, asm.Write))
		}
	}
	if result := c.Signature.Result; result.Bits > 0 {
		texts = append(texts, decimal(o.Output[len(o.Output)-1], result))
	}
	return texts
}
