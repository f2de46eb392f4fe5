package optimize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/whittle/whittle/agent"
	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/verifier"
)

// candidate is a kernel that may become the result, or a baseline to compare it with.
type candidate struct {
	rundir.Figures
	body    asm.Body
	network []env.Comparator
	// family groups candidates that are built alike, so that a shortlist can hold some of each.
	family string
	// incumbent marks what a search has to beat: the compiled network, or the result of an interrupted run.
	incumbent bool
	// tested marks code that is not right by construction, so that a refutation is no bug.
	tested bool
	// rival marks a baseline that the gain is counted against: it has no wider vectors than the rules.
	rival bool

	schedule *asm.Schedule
	function *asm.Function
	subject  bench.Subject
	program  *lift.Program

	source string
	report verifier.Report
}

func fromEpisode(e agent.Episode[env.Game]) *candidate {
	c := &candidate{Figures: rundir.Figures{FoundBy: e.FoundBy}, body: e.End.Body(), network: e.End.Network()}
	var forms []string
	for _, comparator := range c.network {
		forms = append(forms, comparator.Form)
	}
	slices.Sort(forms)
	c.family = fmt.Sprint(slices.Compact(forms))
	return c
}

// assign gives a candidate registers, and its estimated times.
func (j *job) assign(c *candidate) (err error) {
	if c.function == nil {
		if c.function, err = asm.Assign(j.Rules.ISA, c.body, j.Rules.ISA.C); err == nil {
			j.estimate(c, c.function.Whole())
		}
	}
	return err
}

func (j *job) estimate(c *candidate, code []asm.Inst) {
	c.Throughput = &bench.Timing{Cycles: j.CPU.Costs.Estimate(code, bench.Throughput)}
	c.Latency = &bench.Timing{Cycles: j.CPU.Costs.Estimate(code, bench.Latency)}
}

// build assembles candidates in one call, and reads their sizes back from the object.
func (j *job) build(ctx context.Context, candidates []*candidate) error {
	source := asm.Source{ISA: j.Rules.ISA}
	for i, c := range candidates {
		if err := j.assign(c); err != nil {
			return err
		}
		source.Function(fmt.Sprint("candidate", i), c.function)
	}
	bytes, err := j.Compiler.Compile(ctx, "candidates.s", source.String())
	if err != nil {
		return err
	}
	object, err := lift.Open(j.Rules.ISA, bytes)
	if err != nil {
		return err
	}
	for i, c := range candidates {
		c.subject = bench.Subject{Object: bytes, Symbol: fmt.Sprint("candidate", i)}
		if c.program, err = object.Program(c.subject.Symbol); err != nil {
			return err
		}
		c.takeSizes()
	}
	return nil
}

func (c *candidate) takeSizes() {
	c.Comparators = len(c.network)
	c.Length, c.WholeLength, c.Bytes = c.program.Length(), len(c.program.Code), c.program.Bytes()+c.program.TableBytes()
}

func (j *job) score(c *candidate) float64 { return c.Of(j.Objective) }

// rank sorts candidates by the objective. Ties go to the shorter, and then to the earlier.
func (j *job) rank(candidates []*candidate) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(j.score(a), j.score(b)), a.Length-b.Length, a.WholeLength-b.WholeLength)
	})
}

// distinct drops the candidates whose code is that of an earlier one.
func (j *job) distinct(candidates []*candidate) []*candidate {
	seen := map[string]bool{}
	return slices.DeleteFunc(candidates, func(c *candidate) bool {
		source := asm.Source{ISA: j.Rules.ISA}
		source.Function("kernel", c.function)
		text := source.String()
		duplicate := seen[text]
		seen[text] = true
		return duplicate
	})
}

// varied keeps up to each of every family, from a ranked list, and up to total in all.
func varied(ranked []*candidate, each, total int) (kept []*candidate) {
	count := map[string]int{}
	for _, c := range ranked {
		if count[c.family]++; count[c.family] <= each && len(kept) < total {
			kept = append(kept, c)
		}
	}
	return kept
}

// front lists the candidates that no other one matches in every figure and beats in one.
// Times count as equal within the noise. The list is ranked, so its first is always there.
func front(candidates []*candidate) (best []*candidate) {
	atMost := func(a, b *bench.Timing) bool { return a.Cycles <= b.Cycles || !a.Differs(*b) }
	covers := func(a, b *candidate) bool {
		return a.Length <= b.Length && a.Bytes <= b.Bytes && atMost(a.Throughput, b.Throughput) && atMost(a.Latency, b.Latency)
	}
	for _, c := range candidates {
		if !slices.ContainsFunc(best, func(kept *candidate) bool { return covers(kept, c) }) {
			best = append(slices.DeleteFunc(best, func(kept *candidate) bool { return kept != candidates[0] && covers(c, kept) }), c)
		}
	}
	return best
}
