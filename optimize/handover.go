package optimize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/verifier"
)

// Shortlist is what a search found, neither timed nor proved, so that another machine can do the rest.
type Shortlist struct {
	// Source has a function for each entry.
	Source  string
	Entries []struct {
		FoundBy, Family string
		Network         []env.Comparator
	}
	Steps   int
	Seconds float64
}

// SearchAlone searches for the one task in the options, by the cost table. It needs no outside tool.
func SearchAlone(ctx context.Context, o Options, dir *rundir.Dir) (list Shortlist, err error) {
	o.Progress = func(string, string, string) {}
	j := &job{runner: &runner{Options: o, dir: dir, interrupt: ctx}, task: o.Tasks[0], start: time.Now()}
	if j.student, err = resumeStudent(dir, o); err != nil {
		return list, err
	}
	if err := cmp.Or(j.search(context.WithoutCancel(ctx)), ctx.Err(), j.assignAll(j.candidates)); err != nil {
		return list, err
	}
	j.candidates = j.distinct(j.candidates)
	if fewest := slices.MinFunc(j.candidates, func(a, b *candidate) int { return len(a.network) - len(b.network) }); o.Objective.Timed() {
		j.rank(j.candidates)
		j.candidates = append(varied(j.candidates, max(perFamily, j.Samples), finalists), fewest)
	}
	source := asm.Source{ISA: o.Rules.ISA}
	list.Entries = slices.Grow(list.Entries, len(j.candidates))[:len(j.candidates)]
	for i, c := range j.candidates {
		source.Function(fmt.Sprint("candidate", i), c.function)
		list.Entries[i].FoundBy, list.Entries[i].Family, list.Entries[i].Network = c.FoundBy, c.family, c.network
	}
	list.Source, list.Steps, list.Seconds = source.String(), j.steps, time.Since(j.start).Seconds()
	return list, ctx.Err()
}

// takeOver stands in for the search, as if this job had done it.
func (j *job) takeOver(ctx context.Context) error {
	bytes, err := j.Compiler.Compile(ctx, "shortlist.s", j.Shortlist.Source)
	if err != nil {
		return err
	}
	object, err := lift.Open(j.Rules.ISA, bytes)
	if err != nil {
		return err
	}
	for i, entry := range j.Shortlist.Entries {
		c := &candidate{Figures: rundir.Figures{FoundBy: entry.FoundBy}, network: entry.Network, family: entry.Family}
		program, err := object.Program(fmt.Sprint("candidate", i))
		if err == nil {
			c.body, err = program.Body(verifier.Signature(j.task))
		}
		if j.candidates = append(j.candidates, c); err != nil {
			return err
		}
	}
	j.steps, j.start = j.Shortlist.Steps, j.start.Add(-time.Duration(j.Shortlist.Seconds*float64(time.Second)))
	return nil
}
