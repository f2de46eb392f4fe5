package optimize

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/internal/rundir"
)

const (
	scheduleBeam     = 8
	scheduleChildren = 12
	maxGenerations   = 24
	patience         = 4
	playoffRounds    = 101
	worthwhile       = 0.995
	rescheduled      = ", rescheduled"
)

// reschedule improves the order of the best candidates' instructions, by a beam whose judge is the
// stopwatch, or the cost table where there is none. Each order gets its registers anew, so what it
// costs in spills and reloads is judged with it.
func (j *job) reschedule(ctx context.Context) error {
	if !j.Objective.Timed() {
		return nil
	}
	budget, cancel := j.within(1)
	defer cancel()
	rng := rand.New(rand.NewPCG(j.Seed, 1))
	beam := varied(j.candidates, 2, scheduleBeam)
	starters := slices.Clone(beam)
	for generation, idle := 0, 0; generation < maxGenerations && idle < patience && budget.Err() == nil; generation++ {
		var children []*candidate
		for _, parent := range beam {
			for range scheduleChildren {
				children = append(children, j.reorder(parent, rng, generation < 2))
			}
		}
		if err := j.assignAll(children); err != nil {
			return err
		}
		leader := beam[0]
		// The parents are timed again beside their children, so that one lucky timing does not last.
		field := j.distinct(slices.Concat(beam, children))
		if err := j.judge(ctx, field, quickRounds); err != nil {
			return err
		}
		if idle++; j.score(field[0]) < worthwhile*j.score(leader) {
			idle = 0
		}
		beam = varied(field, max(2, generation), scheduleBeam)
		j.report("rescheduling", fmt.Sprintf("round %d, best: %.1f cycles", generation+1, j.score(beam[0])))
	}
	return j.playOff(ctx, slices.Concat(beam, starters))
}

func (j *job) judge(ctx context.Context, field []*candidate, rounds int) error {
	err := j.build(ctx, field)
	if err == nil && j.timed() {
		err = j.time(ctx, field, j.mode(), rounds)
	}
	j.rank(field)
	return err
}

func (j *job) reorder(parent *candidate, rng *rand.Rand, afresh bool) *candidate {
	if parent.schedule == nil {
		schedule := asm.NewSchedule(parent.body)
		parent.schedule = &schedule
	}
	schedule := parent.schedule.Nudge(rng, 1+rng.IntN(1+len(parent.body.Code)/6))
	if rng.IntN(6) == 0 || afresh && rng.IntN(2) == 0 {
		schedule = schedule.ByTime(rng, j.CPU.Costs.Latency, rng.Float64(), 3*rng.Float64())
	}
	return &candidate{
		Figures: rundir.Figures{FoundBy: strings.TrimSuffix(parent.FoundBy, rescheduled) + rescheduled},
		body:    schedule.Body(), schedule: &schedule, network: parent.network, family: parent.family,
	}
}

// playOff ranks the leaders, the compiled network and the Pareto front in one longer run on fresh data.
func (j *job) playOff(ctx context.Context, leaders []*candidate) error {
	incumbents := slices.DeleteFunc(slices.Clone(j.candidates), func(c *candidate) bool { return !c.incumbent })
	j.candidates = j.distinct(slices.Concat(incumbents, leaders, j.candidates[:min(j.Samples, len(j.candidates))], front(j.candidates)))
	err := j.build(ctx, j.candidates)
	if err == nil && j.timed() {
		err = j.timeBothWays(ctx, j.candidates, playoffRounds)
	}
	if err != nil {
		return err
	}
	j.rank(j.candidates)
	// Of kernels that the judge cannot tell apart, the one that more CPUs can run wins, and then the smaller.
	tied := slices.IndexFunc(j.candidates, func(c *candidate) bool { return worthwhile*j.score(c) > j.score(j.candidates[0]) })
	if tied < 0 {
		tied = len(j.candidates)
	}
	slices.SortStableFunc(j.candidates[:tied], func(a, b *candidate) int {
		return cmp.Or(len(a.program.Needs())-len(b.program.Needs()), a.Bytes-b.Bytes)
	})
	return nil
}
