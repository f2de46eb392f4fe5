package optimize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/duel"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/provenance"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/internal/spec"
	"github.com/whittle/whittle/internal/summary"
	"github.com/whittle/whittle/internal/synth"
	"github.com/whittle/whittle/models"
	"github.com/whittle/whittle/verifier"
)

const (
	functionTimeout = time.Minute
	// No query takes more than this part of the time.
	queriesPerTimeout = 10
	functionFinalists = 4
)

// Function names a user's function. Only Path is needed if the file has one global function, and debug information.
type Function struct {
	Path, Symbol string
	// As is the kernel's name, if it is not Symbol.
	As        string
	Signature string
	CFlags    []string
}

// function is a user's function, read and found fit.
type function struct {
	source spec.Source
	spec   *spec.Spec
	symbol string
	start  time.Time
}

// WithFunction reads a function, and returns options that optimize it in place of any tasks.
func (o Options) WithFunction(ctx context.Context, f Function) (Options, error) {
	if o.Timeout = cmp.Or(o.Timeout, functionTimeout); o.Objective == env.Comparators {
		return o, errors.New("a function has no comparators: use --objective length, size, latency or throughput")
	}
	flags := f.CFlags
	source := spec.Source{Path: f.Path, Symbol: f.Symbol}
	if source.IsC() {
		flags = slices.Concat(o.Rules.CFlags, f.CFlags)
	}
	source.Loader = verifier.Loader{ISA: o.Rules.ISA, Compiler: o.Compiler, CFlags: flags}
	o.function = &function{source: source, start: time.Now()}
	compiled, err := source.Compile(ctx)
	if err != nil {
		return o, err
	}
	if o.function.symbol = cmp.Or(f.As, compiled.Program.Symbol); !spec.Identifier.MatchString(o.function.symbol) {
		return o, fmt.Errorf("%q is no C identifier of up to 128 characters: give the kernel one with --as", o.function.symbol)
	}
	sig, err := spec.ChooseSignature(f.Signature, compiled)
	if err != nil {
		return o, err
	}
	o.function.spec, err = spec.Read(ctx, compiled, sig, spec.Prover{Z3: o.Z3, Limit: max(o.Timeout, functionTimeout) / queriesPerTimeout})
	if err == nil {
		o.function.spec.Limit = o.Timeout / queriesPerTimeout
	}
	return o, err
}

func (f *function) notice(command []string, rules env.Rules, foundBy string, needs []string) []string {
	return slices.Concat([]string{provenance.Generated(), "Command: " + provenance.Command(command), "", f.spec.Signature.Prototype(f.symbol)}, f.spec.Contract(), []string{
		fmt.Sprintf("Found by: %s, under the %s rules.", foundBy, rules.Name), provenance.Proved(rules.ISA.C), provenance.Needs(rules.ISA, needs),
	})
}

func (r *runner) doFunction() error {
	if done, err := r.dir.Results(); err != nil || len(done) > 0 && !done[0].Interrupted {
		return err
	}
	f, ctx := r.function, context.WithoutCancel(r.interrupt)
	r.Progress(f.symbol, "searching", fmt.Sprintf("the original has %d instructions", f.spec.Program.Length()))
	outcome, err := synth.Search(r.interrupt, synth.Problem{
		Spec: f.spec, Source: f.source, Rules: r.Rules, Objective: r.Objective, Costs: r.CPU.Costs, Compiler: r.Compiler,
		Policy: models.NewBackend(r.Policy), Seed: r.Seed, Symbol: f.symbol,
		Notice: func(foundBy string, needs []string) []string {
			return f.notice(r.dir.Run.Command, r.Rules, foundBy, needs)
		},
		Progress: func(found synth.Find) {
			r.Progress(f.symbol, fmt.Sprintf("has %d instructions", found.Program.Length()), "proved, found by "+found.FoundBy)
		},
	}, f.start.Add(r.Timeout))
	if errors.Is(err, synth.ErrNotProved) {
		err = fmt.Errorf("%w: %w", ErrUndecided, err)
	}
	if err != nil {
		return err
	}
	r.Progress(f.symbol, "timing", "")
	best, times, err := r.chooseFind(ctx, outcome.Finds)
	if err != nil {
		return err
	}
	return cmp.Or(r.writeFunction(outcome, best, times), summary.Write(r.dir))
}

// chooseFind takes the cost table's best among those that the stopwatch finds no slower, and times that anew.
func (r *runner) chooseFind(ctx context.Context, finds []synth.Find) (best synth.Find, times duel.Times, err error) {
	d := duel.Duel{Spec: r.function.spec, Source: r.function.source, CPU: r.CPU}
	if best = finds[len(finds)-1]; r.Objective.Timed() && len(finds) > 1 && r.whyNotTimed() == nil {
		finalists := slices.Concat(finds[:1], finds[max(1, len(finds)-functionFinalists):])
		var programs []*lift.Program
		for _, f := range finalists[1:] {
			programs = append(programs, f.Program)
		}
		if times, err = d.Time(ctx, programs...); err != nil {
			return best, times, err
		}
		for i, own := range times.Figures {
			if !slices.ContainsFunc(times.Figures, func(other rundir.Figures) bool { return clearlyFaster(r.Objective, other, own) }) {
				best = finalists[i]
			}
		}
	}
	times, err = d.Time(ctx, best.Program)
	return best, times, err
}

// clearlyFaster allows for a call's time moving in steps of a whole cycle with where its code lies.
func clearlyFaster(objective env.Objective, a, b rundir.Figures) bool {
	_, beats := compare(objective, a, b)
	return beats && b.Of(objective)-a.Of(objective) > 0.5
}

func lines(p *lift.Program) (texts []string) {
	targets := asm.Targets(p.Insts())
	for i, in := range p.Code {
		text := p.ISA.Format(in.Inst, asm.Names{Label: func(target int) string { return fmt.Sprint(".L", target) }})
		if targets[i] {
			text = fmt.Sprintf(".L%d: %s", i, text)
		}
		if !in.Pads() || targets[i] {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r *runner) writeFunction(outcome synth.Outcome, best synth.Find, times duel.Times) error {
	s := r.function.spec
	original, kernel := times.Figures[0], times.Figures[1]
	original.FoundBy, kernel.FoundBy = synth.Original, best.FoundBy
	path, err := filepath.Abs(r.function.source.Path)
	if err != nil {
		return err
	}
	f := &rundir.Function{
		Source: path, Symbol: s.Program.Symbol, CFlags: s.CFlags, Signature: s.Signature, Contract: append([]string{}, s.Contract()...), LeftOut: append([]string{}, s.LeftOut...),
		ConstantTime: s.ConstantTime, Improved: best.FoundBy != synth.Original, Shortest: outcome.Shortest, Undecided: outcome.Undecided,
		Original: lines(s.Program), Kernel: lines(best.Program),
	}
	f.Advice, f.KeepC = duel.Advise(original, kernel, r.Objective)
	result := rundir.Result{
		Symbol: r.function.symbol, Task: spec.TaskName, Type: s.Signature.String(), ISA: r.Rules.ISA.Name, Rules: r.Rules.Name, Objective: string(r.Objective), CPU: r.CPU.Name,
		Interrupted: r.interrupted(), Seconds: time.Since(r.function.start).Seconds(), Times: times.Basis, TimesNote: times.Note, Function: f,
		Kernel:     rundir.Kernel{Figures: kernel, File: rundir.KernelFile, Features: best.Report.Features, Pareto: true, Proof: *best.Report.Proof, ProofSeconds: best.Report.Seconds},
		Candidates: []rundir.Kernel{}, Baselines: []rundir.Figures{original},
	}
	if result.Gain, result.BeatsPeer = compare(r.Objective, kernel, original); !f.Improved {
		result.Gain, result.BeatsPeer = 1, false
	}
	stored := asm.Source{ISA: r.Rules.ISA}
	stored.Comment(provenance.Generated(), "The function as compiled, which the kernel is proved equal to, and its precondition if it has one.")
	if stored.Listing(rundir.OriginalSymbol, s.Program.Listing()); s.Assume != nil {
		f.AssumeBits = s.AssumeBits
		stored.Listing(rundir.OriginalSymbol+spec.AssumeSuffix, s.Assume.Listing())
	}
	notice := r.function.notice(r.dir.Run.Command, r.Rules, best.FoundBy, best.Report.Features)
	return r.dir.WriteResult(result, map[string]string{
		rundir.KernelFile: best.Source, rundir.OriginalFile: stored.String(), rundir.ProofFile: best.Report.Proof.Script,
		rundir.HeaderFile: provenance.Header(notice, "whittle_"+result.Symbol+"_h", s.Signature.Prototype(result.Symbol)+";"),
	})
}
