package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/contest"
	"github.com/whittle/whittle/internal/duel"
	"github.com/whittle/whittle/internal/isas"
	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/internal/spec"
	"github.com/whittle/whittle/internal/summary"
	"github.com/whittle/whittle/internal/synth"
	"github.com/whittle/whittle/verifier"
)

// comparesFunctions reports whether there is an original to compare with. A kernel in a run folder names its own.
func (f *fileFlags) comparesFunctions(path string) bool {
	if r, err := rundir.ResultBeside(path); f.against == "" && f.task == "" && err == nil && r.Function != nil {
		f.against, f.symbol, f.isa, f.signature = r.Function.Source, r.Function.Symbol, r.ISA, r.Function.Signature.String()
		f.cflags = strings.Join(r.Function.CFlags, " ") + " " + f.cflags
	}
	return f.against != ""
}

func (f *fileFlags) readOriginal(ctx context.Context) (d duel.Duel, err error) {
	if f.task != "" || f.timeout <= 0 {
		return d, errors.New("--against takes no --task, and a --timeout above zero")
	}
	loader := verifier.Loader{CFlags: strings.Fields(f.cflags)}
	prover := spec.Prover{Limit: f.timeout / 2}
	if loader.ISA, err = isas.Parse(f.isa); err != nil {
		return d, err
	}
	if prover.Z3, loader.Compiler, err = f.find(loader.ISA); err != nil {
		return d, err
	}
	d.Source = spec.Source{Path: f.against, Symbol: f.symbol, Loader: loader}
	d.Source.Lenient = f.symbol != "" && !d.Source.IsC()
	compiled, err := d.Source.Compile(ctx)
	if err != nil {
		return d, err
	}
	sig, err := spec.ChooseSignature(f.signature, compiled)
	if err == nil {
		d.Spec, err = spec.Read(ctx, compiled, sig, prover)
	}
	return d, err
}

func (f *fileFlags) compare(ctx context.Context, original duel.Duel, path string) (_ *lift.Program, report verifier.Report, err error) {
	compiled, err := spec.Source{Path: path, Symbol: cmp.Or(f.symbol, original.Spec.Program.Symbol), Loader: original.Source.Loader, Lenient: true}.Compile(ctx)
	if err != nil {
		return nil, report, err
	}
	if own, err := compiled.Signature(); err == nil && f.signature == "" && !own.Like(original.Spec.Signature) {
		return nil, report, fmt.Errorf("%s is %v, and the original is %v: give them one type, or state it with --signature", path, own, original.Spec.Signature)
	}
	limited, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	report, _, err = original.Spec.Equal(limited, compiled.Program)
	return compiled.Program, report, err
}

// functionEntry is one row of a bench of functions.
type functionEntry struct {
	rundir.Figures
	Report *verifier.Report `json:"report,omitempty"`
	KeepC  bool             `json:"keep_c"`
	Advice string           `json:"advice,omitempty"`
}

func (f *fileFlags) benchFunctions(ctx context.Context, paths []string, cpu, runnerName string) error {
	d, err := f.readOriginal(ctx)
	if err != nil {
		return err
	}
	if d.CPU, err = bench.ParseCPU(d.Source.Loader.ISA, cpu); err != nil {
		return err
	}
	runner, err := chooseRunner(runnerName, d.CPU)
	if d.CPU.Host = runner == contest.Native; err != nil {
		return err
	}
	entries, timed := []*functionEntry{{Figures: rundir.Figures{FoundBy: synth.Original}}}, []*lift.Program{}
	var worst error
	for _, path := range paths {
		program, report, err := f.compare(ctx, d, path)
		if err != nil {
			return err
		}
		switch entries = append(entries, &functionEntry{Figures: rundir.Figures{FoundBy: path}, Report: &report}); report.Verdict {
		case verifier.Proved:
			timed = append(timed, program)
		case verifier.Refuted:
			worst = exitRefuted
		default:
			worst = cmp.Or(worst, error(exitUnknown))
		}
	}
	times, err := d.Time(ctx, timed...)
	if err != nil {
		return err
	}
	var figures []rundir.Figures
	for _, e := range entries {
		if name := e.FoundBy; e.Report == nil || e.Report.Verdict == verifier.Proved {
			e.Figures = times.Figures[len(figures)]
			if e.FoundBy = name; e.Report != nil {
				e.Advice, e.KeepC = duel.Advise(figures[0], e.Figures, env.Throughput)
			}
			figures = append(figures, e.Figures)
		}
	}
	if f.json {
		return cmp.Or(printJSON(struct {
			Times     rundir.Basis     `json:"times"`
			TimesNote string           `json:"times_note,omitempty"`
			Entries   []*functionEntry `json:"entries"`
		}{times.Basis, times.Note, entries}), worst)
	}
	err = printTable(os.Stdout, append(summary.FunctionTable(times.Basis, figures...), nil))
	fmt.Println(summary.TimesNote(times.Basis, times.Note))
	for _, e := range entries[1:] {
		if e.Report.Verdict != verifier.Proved {
			fmt.Printf("%s was not timed. ", e.FoundBy)
			err = cmp.Or(err, printReport(*e.Report))
		} else {
			fmt.Println(strings.TrimSpace(e.FoundBy + " is proved equal. " + e.Advice))
		}
	}
	return cmp.Or(err, worst)
}
