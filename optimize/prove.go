package optimize

import (
	"context"
	"fmt"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/parallel"
	"github.com/whittle/whittle/internal/provenance"
	"github.com/whittle/whittle/verifier"
)

const (
	maxFront     = 6
	maxUndecided = 3
)

// prove narrows the candidates to those that will be written, best first: the samples and the Pareto front.
func (j *job) prove(ctx context.Context) error {
	for undecided := 0; undecided < maxUndecided && len(j.candidates) > 0; undecided++ {
		chosen := slices.Clone(j.candidates[:1])
		if !j.interrupted() {
			chosen = slices.Clone(j.candidates[:min(j.Samples, len(j.candidates))])
			others := slices.DeleteFunc(front(j.candidates), func(c *candidate) bool { return slices.Contains(chosen, c) })
			chosen = append(chosen, spread(others, maxFront)...)
			if i := slices.IndexFunc(j.candidates, func(c *candidate) bool { return c.incumbent }); j.timed() && i >= 0 && !slices.Contains(chosen, j.candidates[i]) {
				chosen = append(chosen, j.candidates[i]) // the last timing may yet prefer it
			}
		}
		errs := make([]error, len(chosen))
		parallel.For(len(chosen), func(i int) { errs[i] = j.proveOne(ctx, chosen[i]) })
		for _, err := range errs {
			if err != nil {
				return err
			}
		}
		unproved := func(c *candidate) bool {
			return c.report.Verdict == verifier.Unknown || c.report.Verdict == verifier.Refuted
		}
		if !unproved(chosen[0]) {
			j.candidates = slices.DeleteFunc(chosen, unproved)
			return nil
		}
		j.report("proving", "passing over a candidate: "+chosen[0].report.Reason)
		j.candidates = slices.DeleteFunc(j.candidates, unproved)
	}
	return ErrUndecided
}

// spread takes up to count candidates at even steps, both ends included.
func spread(all []*candidate, count int) (taken []*candidate) {
	if len(all) <= count {
		return all
	}
	for i := range count {
		taken = append(taken, all[i*(len(all)-1)/(count-1)])
	}
	return taken
}

// proveOne assembles the very text that will be written, and proves the bytes that come out.
func (j *job) proveOne(ctx context.Context, c *candidate) error {
	if c.report.Verdict != "" {
		return nil
	}
	source := asm.Source{ISA: j.Rules.ISA}
	source.Comment(j.notice(c)...)
	source.Function(j.task.Symbol(), c.function)
	c.source = source.String()
	object, err := j.Compiler.Compile(ctx, "kernel.s", c.source)
	if err != nil {
		return err
	}
	c.subject = bench.Subject{Object: object, Symbol: j.task.Symbol()}
	if c.program, err = lift.Read(j.Rules.ISA, object, c.subject.Symbol); err != nil {
		return err
	}
	c.takeSizes()
	if c.report, err = (verifier.Verifier{Z3: j.Z3}).Verify(ctx, c.program, j.task); c.report.Verdict == verifier.Refuted && !c.tested {
		return fmt.Errorf("%w: %+v\n%s", ErrRefuted, *c.report.Refutation, c.source)
	}
	return err
}

func (j *job) notice(c *candidate) []string {
	return []string{
		provenance.Generated(), "Command: " + provenance.Command(j.dir.Run.Command), "",
		j.task.Prototype(j.task.Symbol()), j.task.Contract(),
		fmt.Sprintf("Found by: %s, under the %s rules.", c.FoundBy, j.Rules.Name),
		provenance.Proved(j.Rules.ISA.C), provenance.Needs(j.Rules.ISA, c.function.Needs()),
	}
}
