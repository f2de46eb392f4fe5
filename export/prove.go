package export

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/whittle/whittle/internal/lift"
	"github.com/whittle/whittle/task"
	"github.com/whittle/whittle/verifier"
)

// obligation is a function as it was built, and what it must do.
type obligation struct {
	what    string
	program *lift.Program
	task    task.Task
	// call says how it is called.
	call verifier.Verifier
}

// proveStored proves each kernel.s as it is now, and recovers its body.
func (e *exporter) proveStored(ctx context.Context) error {
	var variants []*variant
	var stored []obligation
	for _, r := range e.Routines {
		for _, v := range r.Variants {
			compiler, err := e.compiler(v.Level.ISA)
			if err != nil {
				return err
			}
			program, _, err := verifier.Loader{ISA: v.Level.ISA, Compiler: compiler}.Load(ctx, v.path, r.Symbol())
			if err != nil {
				return err
			}
			variants, stored = append(variants, v), append(stored, obligation{what: v.path, program: program, task: r.Task})
		}
	}
	if err := e.prove(ctx, stored); err != nil {
		return err
	}
	for i, v := range variants {
		var err error
		v.needs = stored[i].program.Needs()
		if v.body, err = stored[i].program.Body(verifier.Signature(stored[i].task)); err == nil {
			v.Level, err = levelOf(v.Level.ISA, v.needs)
		}
		if err != nil {
			return fmt.Errorf("%s is right, but cannot be exported: %w", v.path, err)
		}
	}
	return nil
}

func (e *exporter) proveBuilt(ctx context.Context) error { return e.prove(ctx, *e.pending) }

func (e *exporter) prove(ctx context.Context, obligations []obligation) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, o := range obligations {
		group.Go(func() error {
			o.call.Z3 = e.Z3
			report, err := o.call.Verify(ctx, o.program, o.task)
			return cmp.Or(err, refusal(o.what, report))
		})
	}
	return group.Wait()
}

func refusal(what string, report verifier.Report) error {
	switch r := report.Refutation; {
	case r != nil:
		return fmt.Errorf("%s %w, so nothing was written: %s, on the input %s", what, ErrRefuted, r.Detail, strings.Join(r.Input, " "))
	case report.Verdict != verifier.Proved:
		return fmt.Errorf("%s %w, so nothing was written: %s", what, ErrUndecided, report.Reason)
	}
	return nil
}

// require decodes a part's functions from an ELF file, and queues their proofs.
func (e *exporter) require(file []byte, functions []built, symbol func(built) string) error {
	object, err := lift.Open(e.ISA, file)
	if err != nil {
		return err
	}
	for _, b := range functions {
		what := fmt.Sprintf("%s, as built for %s,", symbol(b), b.function.Convention.Name)
		program, err := object.Program(symbol(b))
		if err != nil {
			return fmt.Errorf("%s %w: %w", what, ErrUndecided, err)
		}
		if l, err := levelOf(e.ISA, program.Needs()); err != nil || l.Rank > b.level.Rank {
			return fmt.Errorf("%s %w: it needs %v, which its CPU test does not cover", what, ErrRefuted, program.Needs())
		}
		*e.pending = append(*e.pending, obligation{what, program, b.routine.Task, verifier.Verifier{Convention: b.function.Convention, Counted: b.shape == batch, Columns: b.lanes}})
	}
	return nil
}
