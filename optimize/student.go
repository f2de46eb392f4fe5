package optimize

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/curriculum"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/models"
)

const checkpointEvery = time.Second

// student is the policy being trained. Its JSON goes into the checkpoint.
type student struct {
	Course curriculum.Course[env.Game] `json:"course"`
	// Lines is how much of history.jsonl the checkpoint covers.
	Lines int `json:"lines"`

	history []rundir.Iteration
	saved   time.Time
}

func (o Options) backend(from *models.Checkpoint) (models.Backend, error) {
	switch {
	case o.Adapt:
		return models.NewAdapting(from, o.Seed), nil
	case o.Device != "":
		return models.NewTorchBackend(from, o.Device)
	}
	return models.NewBackend(from), nil
}

// guide ranks a beam. It asks about one state at a time, which Go answers faster than a device.
func (s *student) guide() models.Backend { return models.NewBackend(s.Course.PPO.Backend.Checkpoint()) }

// resumeStudent starts from the folder's checkpoint, if it has one.
func resumeStudent(dir *rundir.Dir, o Options) (*student, error) {
	s := &student{}
	s.Course.PPO.Seed, s.Course.PPO.Recipe = o.Seed, o.Recipe
	if o.Search != PPO || o.Instructions || o.Shortlist != nil {
		return s, nil
	}
	checkpoint, err := models.Load(dir.File(rundir.PolicyFile), env.Schema())
	if errors.Is(err, fs.ErrNotExist) {
		s.Course.PPO.Backend, err = o.backend(o.Policy)
		return s, err
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(checkpoint.Notes, s); err != nil || s.Course.Stage >= len(o.Tasks) || s.Course.PPO.Seed != o.Seed {
		return nil, fmt.Errorf("checkpoint %s belongs to another run: start anew with --force", dir.File(rundir.PolicyFile))
	}
	if s.Course.PPO.Backend, err = o.backend(checkpoint); err != nil {
		return nil, err
	}
	s.history, err = dir.History()
	s.history = s.history[:min(s.Lines, len(s.history))]
	return s, err
}

func (s *student) save(dir *rundir.Dir, card models.Card) error {
	s.Lines, s.saved = len(s.history), time.Now()
	return savePolicy(dir, s.Course.PPO.Backend, card, s, s.history)
}

// savePolicy writes the history first: a resumed run cuts it back to what the checkpoint covers.
func savePolicy(dir *rundir.Dir, backend models.Backend, card models.Card, notes any, history []rundir.Iteration) (err error) { // any: notes are whatever JSON holds
	checkpoint := backend.Checkpoint()
	checkpoint.Card = card
	if checkpoint.Notes, err = json.Marshal(notes); err != nil {
		return err
	}
	data, err := checkpoint.Encode()
	if err == nil {
		err = dir.WriteHistory(history)
	}
	if err != nil {
		return err
	}
	return dir.Write(rundir.PolicyFile, data)
}

// learn trains the policy on this task, until its budget is spent or budget ends.
func (j *job) learn(ctx, budget context.Context, archive *agent.Archive[env.Game]) error {
	s := j.student
	if s.Course.Stage != j.index {
		s.Course.Promote(j.index)
		if !j.Curriculum { // so that a task's result does not depend on the tasks before it
			backend, err := j.backend(j.Policy)
			if err != nil {
				return err
			}
			s.Course.PPO = agent.PPO[env.Game]{Backend: backend, Seed: j.Seed, Recipe: j.Recipe}
		}
	}
	study := curriculum.Study[env.Game]{Steps: j.Steps, Endless: j.Timeout > 0}
	var names []string
	for i, t := range j.Tasks[:j.index+1] {
		if j.Curriculum || i == j.index {
			study.Games, names = append(study.Games, env.New(j.config(t))), append(names, t.Name())
		}
	}
	var fit correction
	study.Correct, study.Trace = fit.ofAll, j.trace(names)
	save := func() error { return s.save(j.dir, j.card(j.timed(), names...)) }
	study.After = func(record curriculum.Record[env.Game]) error {
		if j.timed() && s.Course.Place.Iterations%correctionEvery == correctionEvery/2 {
			if err := j.refit(ctx, &fit, record.Episodes); err != nil {
				return err
			}
		}
		line := rundir.Iteration{
			Symbol: j.task.Symbol(), Steps: s.Course.Place.Steps, Reward: record.Reward, Stats: record.Stats,
			EntropyBonus: s.Course.PPO.EntropyBonus, ExplainedVariance: record.ExplainedVariance,
		}
		if len(archive.Episodes) > 0 {
			line.BestCost = -archive.Episodes[0].Reward.Cost
		}
		s.history = append(s.history, line)
		j.report("learning", fmt.Sprintf("%d steps, %s", line.Steps, describeBest(archive)))
		if time.Since(s.saved) < checkpointEvery {
			return nil
		}
		return cmp.Or(save(), j.tracer.err)
	}
	if err := s.Course.Learn(budget, study, archive); err != nil {
		return err
	}
	j.steps += s.Course.Place.Steps
	return cmp.Or(save(), j.tracer.err)
}

// card adds this run to the first policy's.
func (r *runner) card(timed bool, tasks ...string) models.Card {
	card := r.Policy.Card
	card.Tasks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(card.Tasks, tasks))))
	if timed {
		card.CPU = r.CPU.Name
	}
	return card
}

// DefaultRecipe gives a device more to do at once, and a large policy gentler steps.
func DefaultRecipe(large, onTorch bool) agent.Recipe {
	r := agent.DefaultRecipe()
	if onTorch {
		r.Environments = 64
	}
	if large && onTorch {
		r.BatchSteps, r.Environments, r.Minibatch, r.LearningRate = 8192, 512, 1024, 5e-4
	}
	return r
}
