package optimize

import (
	"cmp"
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/env"
)

const adaptIterations = 120

// adapt takes the tasks in turn, and times every episode. Its reward is then the measured time, in the cost table's units.
func (r *runner) adapt() error {
	ctx := context.WithoutCancel(r.interrupt)
	if err := r.whyNotTimed(); err != nil {
		return fmt.Errorf("adapt needs times from this machine: %w", err)
	}
	if err := r.prepareTiming(ctx); err != nil {
		return err
	}
	return teach(r, course[env.Game]{iterations: adaptIterations, timed: true, lesson: func(_ uint64, iteration int) (string, []string, agent.Lesson[env.Game]) {
		j := &job{runner: r, task: r.Tasks[iteration%len(r.Tasks)]}
		return j.task.Symbol(), []string{j.task.Name()}, agent.Lesson[env.Game]{
			Games: []env.Game{env.New(j.config(j.task))},
			Correct: func(finished []agent.Episode[env.Game]) ([]float64, error) {
				cycles, err := j.measureEpisodes(ctx, finished, quickRounds)
				if err != nil {
					return nil, err
				}
				costs, rewards := make([]float64, len(cycles)), make([]float64, len(cycles))
				for i, e := range finished {
					costs[i] = -e.Reward.Cost
				}
				for i, scale := 0, stat.Mean(costs, nil)/stat.Mean(cycles, nil); i < len(cycles); i++ {
					rewards[i] = costs[i] - cycles[i]*scale
				}
				return rewards, nil
			},
		}
	}})
}

// measureEpisodes gives each one's figure for the objective, from one interleaved run where that is a time.
func (j *job) measureEpisodes(ctx context.Context, episodes []agent.Episode[env.Game], rounds int) (figures []float64, err error) {
	candidates := make([]*candidate, len(episodes))
	for i, e := range episodes {
		candidates[i] = fromEpisode(e)
	}
	if err = cmp.Or(j.assignAll(candidates), j.build(ctx, candidates)); err == nil && j.timed() {
		err = j.time(ctx, candidates, j.mode(), rounds)
	}
	for i := 0; err == nil && i < len(candidates); i++ {
		figures = append(figures, j.score(candidates[i]))
	}
	return figures, err
}
