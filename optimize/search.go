package optimize

import (
	"context"
	"fmt"
	"time"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/models"
	"github.com/whittle/whittle/task"
)

const (
	archiveSize    = 48
	firstBeamWidth = 300
	widestBeam     = 40_000 // a wider one would need over a gigabyte
	randomBatch    = 4096
	randomPatience = 40 // batches without a gain
)

func (r *runner) config(t task.Task) env.Config {
	return env.Config{Task: t, Rules: r.Rules, Objective: r.Objective, Costs: r.CPU.Costs}
}

// within returns a context that ends on an interrupt, or once the given share of the timeout has passed.
func (j *job) within(share float64) (context.Context, context.CancelFunc) {
	if j.Timeout == 0 {
		return context.WithCancel(j.interrupt)
	}
	return context.WithDeadline(j.interrupt, j.start.Add(time.Duration(share*float64(j.Timeout))))
}

func describeBest(archive *agent.Archive[env.Game]) string {
	if len(archive.Episodes) == 0 {
		return "nothing finished yet"
	}
	best := archive.Episodes[0].End
	return fmt.Sprintf("best so far: %d instructions, %d comparators", len(best.Body().Code), len(best.Network()))
}

// search fills the list of candidates.
func (j *job) search(ctx context.Context) error {
	switch {
	case j.Shortlist != nil:
		return j.takeOver(ctx)
	case j.Instructions:
		return j.playInstructions()
	}
	game, archive := env.New(j.config(j.task)), &agent.Archive[env.Game]{Size: archiveSize + j.Samples}
	share := 1.0
	if j.Objective.Timed() || j.config(j.task).HasLanes() {
		share = 0.4 // the rest is for the lanes and the stopwatch
	}
	beam := agent.Beam[env.Game]{}
	switch j.Search {
	case PPO:
		learning := share
		if j.BeamWidth != 0 && !j.NoProof {
			learning /= 2
		}
		budget, cancel := j.within(learning)
		defer cancel()
		if err := j.learn(ctx, budget, archive); err != nil || j.NoProof {
			return err
		}
		beam.Guide = j.student.guide()
	case Random:
		j.playRandomly(game, archive, share)
	}
	if j.Search != Random && j.BeamWidth != 0 {
		j.widen(beam, game, archive, share)
	}
	if len(archive.Episodes) == 0 { // the budget ended before any game did
		beam.Width = 1
		j.steps += beam.Search(ctx, game, archive)
	}
	for _, other := range env.OtherFrames(j.config(j.task)) {
		j.searchFrame(other, beam.Guide, share)
	}
	for _, e := range archive.Episodes {
		j.candidates = append(j.candidates, fromEpisode(e))
	}
	j.searchLanes(beam.Guide)
	return nil
}

// searchFrame gives a game that seldom wins a short search of its own.
func (j *job) searchFrame(game env.Game, guide models.Backend, share float64) {
	archive := &agent.Archive[env.Game]{Size: perFamily}
	if j.Search == Random {
		archive.Add(agent.Random(game, j.Seed, 0, randomBatch)...)
	} else if j.BeamWidth != 0 {
		budget, cancel := j.within(share)
		defer cancel()
		j.steps += agent.Beam[env.Game]{Width: min(firstBeamWidth, j.lastWidth()), Guide: guide}.Search(budget, game, archive)
	}
	for _, e := range archive.Episodes {
		j.candidates = append(j.candidates, fromEpisode(e))
	}
}

func (j *job) playRandomly(game env.Game, archive *agent.Archive[env.Game], share float64) {
	budget, cancel := j.within(share)
	defer cancel()
	for batch, idle := 0, 0; budget.Err() == nil; batch++ {
		episodes := agent.Random(game, j.Seed, batch, randomBatch)
		for _, e := range episodes {
			j.steps += len(e.Actions)
		}
		if idle++; archive.Add(episodes...) {
			idle = 0
		}
		j.report("playing at random", fmt.Sprintf("%d steps, %s", j.steps, describeBest(archive)))
		if j.Steps > 0 && j.steps >= j.Steps || j.Steps == 0 && j.Timeout == 0 && idle == randomPatience {
			return
		}
	}
}

// lastWidth is the width at which the beam stops widening.
func (j *job) lastWidth() int {
	switch n := j.task.N; {
	case j.BeamWidth != AutoWidth:
		return j.BeamWidth
	case j.Timeout > 0 || j.Search == Beam && j.Steps > 0:
		return widestBeam
	case j.Objective.Timed():
		return 2 * firstBeamWidth // the cost table is too rough to repay more
	case n == 6 || n == 7: // here a wide beam is cheap and still finds more
		return 10_000
	}
	return 3000
}

// widen runs ever wider beams, so that there is a result whenever the budget ends.
func (j *job) widen(beam agent.Beam[env.Game], game env.Game, archive *agent.Archive[env.Game], share float64) {
	budget, cancel := j.within(share)
	defer cancel()
	last, before := j.lastWidth(), -1
	for beam.Width = min(firstBeamWidth, last); budget.Err() == nil; beam.Width = min(4*beam.Width, last) {
		j.report("beam search", fmt.Sprintf("width %d, %s", beam.Width, describeBest(archive)))
		steps := beam.Search(budget, game, archive)
		if j.steps += steps; beam.Width == last || steps <= before || j.Search == Beam && j.Steps > 0 && j.steps >= j.Steps {
			return // a wider beam that took no more steps had room for every state
		}
		before = steps
	}
}
