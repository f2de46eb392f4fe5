package optimize

import (
	"context"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/verifier"
)

// compileBaselines builds Batcher's network with each compiler: as the peer to beat, and, held to
// the rules, as the first candidates.
func (j *job) compileBaselines(ctx context.Context) error {
	byRules := append(slices.Clone(j.Rules.CFlags), j.CPU.Tune)
	if i := slices.Index(byRules, "-mgeneral-regs-only"); i >= 0 && verifier.Signature(j.task).Result == asm.Vector {
		byRules[i] = "-fno-tree-vectorize"
	}
	var peers [][]string
	if j.stopwatch != nil {
		peers = [][]string{{j.Rules.ISA.NativeFlag}}
		if slices.Contains(j.Rules.Features, "avx2") && !slices.Contains(j.Rules.Features, "avx512f") && slices.Contains(j.CPU.Features, "avx512f") {
			peers = slices.Insert(peers, 0, []string{"-march=native", "-mno-avx512f"})
		}
	}
	var batcher []env.Comparator
	for _, pair := range network.Batcher(j.task) {
		batcher = append(batcher, env.Comparator{Low: pair[0], High: pair[1], Form: "compiled"})
	}
	for k, compiler := range bench.Rivals(j.Compiler) {
		for i, flags := range append(peers, byRules) {
			baseline, err := bench.CompileBaseline(ctx, compiler, j.task, flags...)
			if err != nil && k > 0 {
				continue // an optional compiler, too old for these flags
			}
			if err != nil {
				return err
			}
			c := &candidate{Figures: rundir.Figures{FoundBy: "baseline: Batcher's network, " + baseline.Name}, subject: baseline.Subject, network: batcher}
			c.rival = j.timed() && i == 0 || !j.timed() && i == len(peers)
			// A compiler may use an instruction that the table lacks. Such a baseline can still be timed.
			if c.program, err = lift.Read(j.Rules.ISA, baseline.Object, baseline.Symbol); err == nil {
				c.takeSizes()
				j.estimate(c, c.program.Insts())
				j.adopt(c)
			}
			if i < len(peers) || c.rival {
				j.baselines = append(j.baselines, c)
			}
		}
	}
	return nil
}

// adopt makes a candidate of compiled code, if it keeps to the rules and has the shape of a body.
func (j *job) adopt(baseline *candidate) {
	body, err := baseline.program.Body(verifier.Signature(j.task))
	if err != nil || !j.Rules.Allows(j.task.Type, body.Code, baseline.program.Needs()) {
		return
	}
	if _, err := asm.Assign(j.Rules.ISA, body, j.Rules.ISA.C); err != nil {
		return
	}
	j.candidates = append(j.candidates, &candidate{
		Figures: rundir.Figures{FoundBy: baseline.FoundBy}, body: body, network: baseline.network, family: baseline.FoundBy, incumbent: true,
	})
}

// peer is the best of the rivals.
func (j *job) peer() (best int) {
	for i, b := range j.baselines {
		if known := j.score(j.baselines[best]); b.rival && j.score(b) > 0 && (known == 0 || j.score(b) < known) {
			best = i
		}
	}
	return best
}

// recall makes a candidate of what an interrupted run left, so that resuming cannot end worse.
func (j *job) recall(ctx context.Context) error {
	results, err := j.dir.Results()
	i := slices.IndexFunc(results, func(r rundir.Result) bool { return r.Symbol == j.task.Symbol() })
	if i < 0 {
		return err
	}
	path := j.dir.File(j.Folders()[j.index] + "/" + rundir.KernelFile)
	program, _, err := verifier.Loader{ISA: j.Rules.ISA, Compiler: j.Compiler}.Load(ctx, path, j.task.Symbol())
	if err != nil {
		return err
	}
	body, err := program.Body(verifier.Signature(j.task))
	k := results[i].Kernel
	j.candidates = append(j.candidates, &candidate{Figures: rundir.Figures{FoundBy: k.FoundBy}, body: body, network: k.Network, family: path, incumbent: true})
	return err
}
