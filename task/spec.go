package task

import (
	"math/bits"

	"github.com/whittle/whittle/internal/term"
)

// Holds is true for every value of probe exactly when out is the right result for in: out is
// ascending, and holds the probe as often as in does. It takes terms of any one width.
func (t Task) Holds(in, out []*term.Term, probe *term.Term) *term.Term {
	pool := probe.Pool()
	occurrences := func(values []*term.Term) *term.Term {
		matches := make([]*term.Term, len(values))
		for i, v := range values {
			matches[i] = v.Eq(probe)
		}
		return pool.Count(bits.Len(uint(len(values))), matches...) // any narrower, and a count could wrap
	}
	holds := occurrences(in).Eq(occurrences(out))
	for i := 1; i < len(out); i++ {
		holds = holds.And(out[i].Less(out[i-1], t.Type.Signed).Not())
	}
	return holds
}

// HoldsOnBits is true when out is the right result for an input of zeros and ones:
// output k is one exactly when at least N-k inputs are.
func (t Task) HoldsOnBits(in, out []*term.Term) *term.Term {
	pool := in[0].Pool()
	atLeast := []*term.Term{pool.Bool(true)}
	for _, x := range in {
		atLeast = append(atLeast, pool.Bool(false))
		for k := len(atLeast) - 1; k > 0; k-- {
			atLeast[k] = atLeast[k].Or(atLeast[k-1].And(x))
		}
	}
	holds := pool.Bool(true)
	for k, y := range out {
		holds = holds.And(y.Eq(atLeast[t.N-k]))
	}
	return holds
}
