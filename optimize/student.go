package optimize

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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

// resumeStudent starts from the folder's checkpoint, if it has one.
func resumeStudent(dir *rundir.Dir, o Options) (*student, error) {
	s := &student{}
	s.Course.PPO.Seed = o.Seed
	if o.Search != PPO || o.Instructions {
		return s, nil
	}
	checkpoint, err := models.Load(dir.File(rundir.PolicyFile), env.Schema())
	if errors.Is(err, fs.ErrNotExist) {
		s.Course.PPO.Backend = models.NewBackend(o.Policy)
		return s, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(checkpoint.Notes, s); err != nil || s.Course.Stage >= len(o.Tasks) || s.Course.PPO.Seed != o.Seed {
		return nil, fmt.Errorf("checkpoint %s belongs to another run: start anew with --force", dir.File(rundir.PolicyFile))
	}
	s.Course.PPO.Backend = models.NewBackend(checkpoint)
	s.history, err = dir.History()
	s.history = s.history[:min(s.Lines, len(s.history))]
	return s, err
}

func (s *student) save(dir *rundir.Dir) error {
	s.Lines, s.saved = len(s.history), time.Now()
	return savePolicy(dir, s.Course.PPO.Backend, s, s.history)
}

// savePolicy writes the history first: a resumed run cuts it back to what the checkpoint covers.
func savePolicy[Notes *student | pupil](dir *rundir.Dir, backend models.Backend, notes Notes, history []rundir.Iteration) (err error) {
	checkpoint := backend.Checkpoint()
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
			s.Course.PPO = agent.PPO[env.Game]{Backend: models.NewBackend(j.Policy), Seed: j.Seed}
		}
	}
	study := curriculum.Study[env.Game]{Steps: j.Steps, Endless: j.Timeout > 0}
	for i, t := range j.Tasks[:j.index+1] {
		if j.Curriculum || i == j.index {
			study.Games = append(study.Games, env.New(j.config(t)))
		}
	}
	var fit correction
	study.Correct = fit.of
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
		return s.save(j.dir)
	}
	if err := s.Course.Learn(budget, study, archive); err != nil {
		return err
	}
	j.steps += s.Course.Place.Steps
	return s.save(j.dir)
}
