package duel

import (
	"strings"
	"testing"

	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/rundir"
)

func TestTheInlinedCStaysUnlessItIsClearlyBeaten(t *testing.T) {
	cycles := func(c float64) *bench.Timing { return &bench.Timing{Cycles: c} }
	original := rundir.Figures{InlinedThroughput: cycles(2), InlinedLatency: cycles(30)}
	for _, c := range []struct {
		inlined   float64
		objective env.Objective
		want      string
	}{
		{3, env.Length, "But the kernel wins"}, {1.99, env.Throughput, "keep your C"}, {1, env.Throughput, "Use the kernel: in a loop"}, {3, env.Latency, "Use the kernel: in a chain"},
	} {
		advice, keepC := Advise(original, rundir.Figures{Throughput: cycles(5), Latency: cycles(6), InlinedThroughput: cycles(c.inlined)}, c.objective)
		if !strings.Contains(advice, c.want) || keepC == strings.HasPrefix(c.want, "Use") {
			t.Errorf("%+v: %s", c, advice)
		}
	}
}
