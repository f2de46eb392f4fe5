package verifier

import (
	"hash/fnv"
	"math/rand/v2"
	"slices"

	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/term"
	"github.com/whittle/whittle/task"
)

const sampleCount = 192

// draw gives a variable its value in one sample, within the task's precondition.
func (j *job) draw(v *term.Term, sample int) uint64 {
	at := slices.Index(j.outcome.Input, v)
	if at < 0 || j.task.Kind != task.Merge {
		return j.drawFreely(v, sample)
	}
	input := make([]uint64, len(j.outcome.Input))
	for i, in := range j.outcome.Input {
		input[i] = j.drawFreely(in, sample) & term.Mask(in.Width())
	}
	return j.onKeys().Admit(input)[at]
}

// drawFreely takes turns at ties, extremes and random values.
func (j *job) drawFreely(v *term.Term, sample int) uint64 {
	name := fnv.New64a()
	name.Write([]byte(v.Name()))
	r := rand.NewPCG(name.Sum64(), uint64(sample)*0x9e3779b97f4a7c15).Uint64()
	sign := uint64(1) << (v.Width() - 1)
	switch variable := j.outcome.Variables[v.Name()]; {
	case variable.Source == lift.Pointer:
		return 1<<40 + r%(1<<30)/variable.Align*variable.Align + variable.Phase
	case variable.Source == lift.Unset:
		return r
	case sample < 8: // small numbers first: they make the clearest counterexamples
		return r % 10
	}
	switch sample % 6 {
	case 0:
		return r % 2
	case 1:
		return r%5 - 2
	case 2:
		return []uint64{0, 1, ^uint64(0), sign, sign - 1, sign + 1}[r%6]
	}
	return r
}

// simulate looks for a counterexample among the samples, which is far quicker than asking Z3.
func (j *job) simulate() counterexample {
	o := j.outcome
	violated, overrun := j.samples.Of(j.violated()), j.samples.Of(o.Overrun)
	for sample := range sampleCount {
		column := func(v term.Vector) []uint64 {
			values := make([]uint64, len(v))
			for i, t := range v {
				values[i] = j.samples.Of(t)[sample]
			}
			return values
		}
		if violated[sample] == 0 && (overrun[sample] == 1 || slices.Equal(column(o.Output), j.reference(column(o.Input)))) {
			continue
		}
		values := counterexample{}
		for _, v := range term.Vars(slices.Concat(o.Input, o.Output, o.Branches, term.Vector{j.violated()})...) {
			values[v.Name()] = j.samples.Of(v)[sample]
		}
		return values
	}
	return nil
}
