package optimize

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/parallel"
	"github.com/whittle/whittle/models"
)

const (
	evalFinalists, evalRounds = 4, 101
	// timingNoise is the share by which two copies of one kernel may differ.
	timingNoise = 0.02
)

// Scores are one policy's figures on one task.
type Scores struct {
	Task string `json:"task"`
	// Seeds has the best figure that each seed gave.
	Seeds []float64 `json:"seeds"`
	Mean  float64   `json:"mean"`
	// Gain is the first policy's mean over this one's. Noise is how far from 1 chance could put that.
	Gain  float64 `json:"gain"`
	Noise float64 `json:"noise"`
}

// Evaluation is one policy on the held-out tasks.
type Evaluation struct {
	Tasks []Scores `json:"tasks"`
	// Gain is the geometric mean of the tasks'.
	Gain float64 `json:"gain"`
	// Seen lists the tasks that it has trained on after all.
	Seen []string `json:"seen,omitempty"`
}

// Wins returns nil if the policy beats the first by a margin, and loses on no task beyond the noise.
func (e Evaluation) Wins(margin float64) error {
	if len(e.Seen) > 0 {
		return fmt.Errorf("it has trained on %s, so the test is no fair one", strings.Join(e.Seen, ", "))
	}
	for _, s := range e.Tasks {
		if s.Gain < 1-s.Noise {
			return fmt.Errorf("it loses %.1f%% on %s, where the noise is %.1f%%", 100*(1-s.Gain), s.Task, 100*s.Noise)
		}
	}
	if e.Gain < 1+margin {
		return fmt.Errorf("it gains %.1f%%, and the margin is %.1f%%", 100*(e.Gain-1), 100*margin)
	}
	return nil
}

// Evaluate lets each policy play the held-out tasks for o.Steps steps on each seed, with no learning and no beam.
// It reports whether the figures are times measured here.
func Evaluate(ctx context.Context, o Options, seeds int, policies ...*models.Checkpoint) (all []Evaluation, measured bool, err error) {
	r := &runner{Options: o, interrupt: ctx}
	defer r.close()
	if err := r.prepareTiming(ctx); err != nil {
		return nil, false, err
	}
	all = make([]Evaluation, len(policies))
	for _, t := range heldOut {
		r.Progress(t.Name(), "playing", "")
		j, kept := &job{runner: r, task: t}, make([][]agent.Episode[env.Game], len(policies)*seeds)
		parallel.For(len(kept), func(i int) {
			kept[i] = playFrozen(ctx, env.New(j.config(t)), models.NewBackend(policies[i/seeds]), o.Steps, rand.New(rand.NewPCG(o.Seed, uint64(i%seeds))))
		})
		if ctx.Err() != nil {
			return nil, false, ctx.Err()
		}
		figures, err := j.measureEpisodes(ctx, slices.Concat(kept...), evalRounds)
		if err != nil {
			return nil, false, err
		}
		for i, policy := range policies {
			s := Scores{Task: t.Name()}
			for _, episodes := range kept[i*seeds:][:seeds] {
				s.Seeds, figures = append(s.Seeds, slices.Min(figures[:len(episodes)])), figures[len(episodes):]
			}
			if all[i].Tasks = append(all[i].Tasks, s); slices.Contains(policy.Card.Tasks, s.Task) {
				all[i].Seen = append(all[i].Seen, s.Task)
			}
		}
	}
	measured = r.stopwatch != nil && o.Objective.Timed()
	for i := range all {
		all[i].compareWith(all[0], map[bool]float64{true: timingNoise}[measured])
	}
	return all, measured, nil
}

// playFrozen keeps the best few episodes. It goes past its budget only until one has finished.
func playFrozen(ctx context.Context, game env.Game, policy models.Backend, steps int, rng *rand.Rand) []agent.Episode[env.Game] {
	archive := agent.Archive[env.Game]{Size: evalFinalists}
	for ctx.Err() == nil && (steps > 0 || len(archive.Episodes) == 0) {
		e := agent.Rollout(game, policy, agent.Sharpness(rng), rng)
		steps -= len(e.Actions)
		archive.Add(e)
	}
	return archive.Episodes
}

// compareWith takes two standard errors of the difference, or the floor, for the noise.
func (e *Evaluation) compareWith(first Evaluation, floor float64) {
	e.Gain = 1
	for i := range e.Tasks {
		s := &e.Tasks[i]
		mean, variance := stat.MeanVariance(first.Tasks[i].Seeds, nil)
		s.Mean = stat.Mean(s.Seeds, nil)
		s.Gain, s.Noise = mean/s.Mean, max(floor, 2*math.Sqrt((variance+stat.Variance(s.Seeds, nil))/float64(len(s.Seeds)))/mean)
		e.Gain *= math.Pow(s.Gain, 1/float64(len(e.Tasks)))
	}
}
