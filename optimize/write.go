package optimize

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/internal/provenance"
	"github.com/whittle/whittle/internal/rundir"
)

// write puts the proved candidates in the run folder.
func (j *job) write(context.Context) error {
	r, t, best := &j.result, j.task, j.candidates[0]
	r.Symbol, r.Task, r.Type = t.Symbol(), t.Name(), t.Type.String()
	r.ISA, r.Rules, r.Objective, r.CPU = j.Rules.ISA.Name, j.Rules.Name, string(j.Objective), j.CPU.Name
	r.Interrupted, r.Steps, r.Seconds = j.interrupted(), j.steps, time.Since(j.start).Seconds()
	figures := func(c *candidate) rundir.Figures {
		f := c.Figures
		if r.Times == rundir.NotRun {
			f.Throughput, f.Latency = nil, nil
		}
		return f
	}
	for _, b := range j.baselines {
		r.Baselines = append(r.Baselines, figures(b))
	}
	r.Peer = j.peer()

	files := map[string]string{rundir.HeaderFile: provenance.Header(j.notice(best), "whittle_"+t.Symbol()+"_h", network.CTypes(t.Type)+t.Prototype(t.Symbol())+";")}
	pareto := front(j.candidates)
	r.Candidates = []rundir.Kernel{}
	for i, c := range j.candidates {
		k := rundir.Kernel{
			Figures: figures(c), File: rundir.KernelFile, Features: c.report.Features, Network: c.network,
			Pareto: slices.Contains(pareto, c), Proof: *c.report.Proof, ProofSeconds: c.report.Seconds,
		}
		proof := rundir.ProofFile
		if i == 0 {
			r.Kernel = k
		} else {
			k.File, proof = fmt.Sprintf("%s/%d.s", rundir.CandidatesDir, i+1), fmt.Sprintf("%s/%d.smt2", rundir.CandidatesDir, i+1)
			r.Candidates = append(r.Candidates, k)
		}
		files[k.File], files[proof] = c.source, c.report.Proof.Script
	}
	if j.timed() {
		r.Predicted = j.CPU.Costs.Estimate(best.function.Whole(), j.mode())
	}
	r.Gain, r.BeatsPeer = compare(j.Objective, r.Kernel.Figures, r.Baselines[r.Peer])
	return j.dir.WriteResult(*r, files)
}

func compare(objective env.Objective, kernel, peer rundir.Figures) (gain float64, beats bool) {
	if kernel.Of(objective) == 0 || peer.Of(objective) == 0 {
		return 0, false
	}
	gain = peer.Of(objective) / kernel.Of(objective)
	switch objective {
	case env.Latency:
		return gain, gain > 1 && kernel.Latency.Differs(*peer.Latency)
	case env.Throughput:
		return gain, gain > 1 && kernel.Throughput.Differs(*peer.Throughput)
	}
	return gain, gain > 1
}
