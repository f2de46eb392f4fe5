// Package duel times kernels beside the function that they stand for, both called and inlined.
package duel

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/portable"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/internal/spec"
)

const rounds, calls = 101, 2048

// Duel is an original, and where to time it.
type Duel struct {
	Spec   *spec.Spec
	Source spec.Source
	CPU    bench.CPU
}

// Times are the figures of the original, and then of each kernel.
type Times struct {
	Basis rundir.Basis
	// Note says why they are not measured.
	Note    string
	Figures []rundir.Figures
}

// Time executes the kernels, which must be proved, if this machine can.
func (d Duel) Time(ctx context.Context, kernels ...*lift.Program) (t Times, err error) {
	programs := append([]*lift.Program{d.Spec.Program}, kernels...)
	var why error
	for _, p := range programs {
		t.Figures = append(t.Figures, rundir.Figures{Length: p.Length(), WholeLength: len(p.Code), Bytes: p.Bytes() + p.TableBytes()})
		why = cmp.Or(why, bench.Runnable(p.ISA.Name, p.Needs()))
	}
	switch {
	case !d.CPU.Host:
		t.Basis, t.Note = rundir.Estimated, fmt.Sprintf("the target is %s and not this machine; they leave out the call, code with branches has none, and no inlined code was timed", d.CPU.Name)
		for i, p := range programs {
			d.estimate(&t.Figures[i], p)
		}
		return t, nil
	case why != nil:
		t.Basis, t.Note = rundir.NotRun, why.Error()
		return t, nil //nolint:nilerr // a kernel that cannot run here is still a result
	}
	t.Basis = rundir.Measured
	return t, d.measure(ctx, programs, t.Figures)
}

func (d Duel) estimate(f *rundir.Figures, p *lift.Program) {
	code := p.Work()
	if !slices.ContainsFunc(code, func(in asm.Inst) bool { return in.Form.Flow == asm.Branch }) {
		throughput, latency := d.CPU.Costs.Bounds(code)
		f.Throughput, f.Latency = &bench.Timing{Cycles: throughput}, &bench.Timing{Cycles: latency}
	}
}

func (d Duel) measure(ctx context.Context, programs []*lift.Program, figures []rundir.Figures) error {
	const symbol = "whittle_subject"
	sig := d.Spec.Signature
	var callees []bench.Callee
	var places [][2]**bench.Timing
	for i, p := range programs {
		source, f := asm.Source{ISA: p.ISA}, &figures[i]
		source.Listing(symbol, p.Listing())
		callees = append(callees, bench.Callee{Symbol: symbol, Text: `__attribute__((visibility("hidden"))) ` + sig.Prototype(symbol) + ";", Assembly: source.String()})
		places = append(places, [2]**bench.Timing{&f.Throughput, &f.Latency})
		inlined := bench.Callee{Symbol: p.Symbol}
		if path, err := filepath.Abs(d.Source.Path); i == 0 && d.Source.IsC() && err == nil {
			inlined.Flags = slices.Concat(d.Spec.CFlags, []string{"-include", path})
		} else if k, err := portable.NewKernel(p, sig); i > 0 && err == nil {
			inlined = bench.Callee{Symbol: symbol, Text: "static inline " + sig.Prototype(symbol) + " {\n" + k.InlineC() + "}"}
		} else {
			continue
		}
		callees, places = append(callees, inlined), append(places, [2]**bench.Timing{&f.InlinedThroughput, &f.InlinedLatency})
	}
	tests, err := d.Spec.Tests(ctx, calls, true)
	if err != nil {
		return err
	}
	stopwatch, err := bench.NewStopwatch(ctx, d.Source.Loader.Compiler)
	if err != nil {
		return err
	}
	defer stopwatch.Close()
	timings, err := stopwatch.TimeCallees(ctx, sig, d.Spec.Written, tests, callees, rounds)
	for i := 0; err == nil && i < len(places); i++ {
		*places[i][0], *places[i][1] = &timings[bench.Throughput][i], &timings[bench.Latency][i]
	}
	return err
}

// Advise says which to use: the C, or the kernel. It is empty if the inlined C was not timed.
func Advise(original, kernel rundir.Figures, objective env.Objective) (advice string, keepC bool) {
	if original.InlinedThroughput == nil {
		return "", false
	}
	figures, wins := weigh("a loop over arrays", original.InlinedThroughput, kernel.Throughput, kernel.InlinedThroughput)
	other, winsOther := weigh("a chain of dependent calls", original.InlinedLatency, kernel.Latency, kernel.InlinedLatency)
	if objective == env.Latency {
		figures, wins, other, winsOther = other, winsOther, figures, wins
	}
	if advice = map[bool]string{true: "Use the kernel: ", false: "For speed, keep your C: "}[wins] + figures; winsOther && !wins {
		advice += " But the kernel wins elsewhere: " + other
	}
	return advice, !wins
}

func weigh(loop string, c, called, inlined *bench.Timing) (figures string, kernelWins bool) {
	best, how := called, "called"
	if inlined != nil && inlined.Cycles < best.Cycles {
		best, how = inlined, "inlined (export --format inline)"
	}
	return fmt.Sprintf("in %s the inlined C takes %.2f cycles, and the kernel, %s, %.2f.", loop, c.Cycles, how, best.Cycles), best.Cycles < c.Cycles && best.Differs(*c)
}
