package optimize

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/parallel"
	"github.com/whittle/whittle/internal/rundir"
)

const (
	finalists   = 240
	perFamily   = 24
	quickRounds = 15
	finalRounds = 301
	maxTimings  = 4
)

// timed reports whether the stopwatch judges this job's candidates.
func (j *job) timed() bool { return j.stopwatch != nil && j.Objective.Timed() }

func (j *job) mode() bench.Mode {
	if j.Objective == env.Latency {
		return bench.Latency
	}
	return bench.Throughput
}

// time replaces the candidates' figures for one mode by measured ones, from one interleaved run on fresh data.
func (j *job) time(ctx context.Context, candidates []*candidate, mode bench.Mode, rounds int) error {
	subjects := make([]bench.Subject, len(candidates))
	for i, c := range candidates {
		subjects[i] = c.subject
	}
	plan := bench.Plan{Task: j.task, Mode: mode, Order: bench.Random, Rounds: rounds, Seed: uint64(time.Now().UnixNano())}
	timings, err := j.stopwatch.Time(ctx, plan, subjects)
	for i := range timings {
		if mode == bench.Latency {
			candidates[i].Latency = &timings[i]
		} else {
			candidates[i].Throughput = &timings[i]
		}
	}
	return err
}

func (j *job) timeBothWays(ctx context.Context, candidates []*candidate, rounds int) error {
	if err := j.time(ctx, candidates, bench.Throughput, rounds); err != nil {
		return err
	}
	return j.time(ctx, candidates, bench.Latency, rounds)
}

func (j *job) assignAll(candidates []*candidate) error {
	errs := make([]error, len(candidates))
	parallel.For(len(candidates), func(i int) { errs[i] = j.assign(candidates[i]) })
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return errs[i]
	}
	return nil
}

// shortlist builds the candidates, and keeps the best by the cost table, of every family.
func (j *job) shortlist(ctx context.Context) error {
	if err := j.assignAll(j.candidates); err != nil {
		return err
	}
	// An incumbent wins a tie only where the stopwatch judges, so it goes last.
	slices.SortStableFunc(j.candidates, func(a, b *candidate) int { return flag(a.incumbent) - flag(b.incumbent) })
	j.candidates = j.distinct(j.candidates)
	for _, c := range slices.Concat(j.candidates, j.baselines) {
		if fewest := &j.result.Fewest; c.network != nil && (fewest.Network == nil || len(c.network) < len(fewest.Network)) {
			*fewest = rundir.Network{FoundBy: strings.TrimSuffix(c.FoundBy, rescheduled), Network: c.network}
		}
	}
	if j.Objective.Timed() {
		j.rank(j.candidates)
		kept := varied(j.candidates, max(perFamily, j.Samples), finalists)
		j.candidates = slices.DeleteFunc(j.candidates, func(c *candidate) bool { return !c.incumbent && !slices.Contains(kept, c) })
	}
	err := j.build(ctx, j.candidates)
	j.rank(j.candidates)
	return err
}

func flag(b bool) int {
	if b {
		return 1
	}
	return 0
}

// race times the finalists, and notes how well the cost table had ranked them.
func (j *job) race(ctx context.Context) error {
	if !j.timed() {
		return nil
	}
	scores := func() (all []float64) {
		for _, c := range j.candidates {
			all = append(all, j.score(c))
		}
		return all
	}
	estimated := scores()
	if err := j.timeBothWays(ctx, j.candidates, quickRounds); err != nil {
		return err
	}
	j.result.Timed = len(j.candidates)
	if correlation := bench.RankCorrelation(estimated, scores()); !math.IsNaN(correlation) {
		j.result.RankCorrelation = &correlation
	}
	j.rank(j.candidates)
	return nil
}

// measure times the proved kernels as they will be linked, beside the baselines. The winner is
// already chosen, so luck in choosing it does not flatter these figures.
func (j *job) measure(ctx context.Context) error {
	all := slices.Concat(j.candidates, j.baselines)
	if why := j.whyNotTimed(); why != nil {
		j.result.Times, j.result.TimesNote = rundir.Estimated, why.Error()
		if j.CPU.Host { // the host's table says nothing of instructions that the host lacks
			j.result.Times = rundir.NotRun
		}
		return j.emulate(ctx, all)
	}
	empty := &candidate{subject: j.stopwatch.Empty()}
	for try := 1; ; try++ {
		if err := j.timeBothWays(ctx, append(all, empty), finalRounds); err != nil {
			return err
		}
		j.result.Times, j.result.EmptyCall = rundir.Measured, empty.Throughput
		// A busy neighbour slows some kinds of code more than others. If the choice does not hold, it is made and timed anew.
		chosen := j.candidates[0]
		if !j.timed() || try == maxTimings || !slices.ContainsFunc(j.candidates, func(c *candidate) bool {
			_, beats := compare(j.Objective, c.Figures, chosen.Figures)
			return beats
		}) {
			return nil
		}
		j.rank(j.candidates)
	}
}
