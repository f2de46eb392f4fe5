package export

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/task"
)

// level is a class of CPUs that the exported code can tell apart at run time.
type level struct {
	Rank  int
	Name  string
	rules string
}

var levels = []level{{0, "scalar", "scalar"}, {1, "avx2", "avx2"}, {2, "avx512", "avx512"}}

// variant is one stored kernel.
type variant struct {
	Level  level
	result rundir.Result
	path   string
	body   asm.Body
	needs  []string
}

var plainText = regexp.MustCompile(`[^\w ,:'=+.-]`)

func (v *variant) foundBy() string { return plainText.ReplaceAllString(v.result.Kernel.FoundBy, " ") }

// routine is one exported function: its kernels from the widest down, and a network for the portable code.
type routine struct {
	Task     task.Task
	Variants []*variant
	network  network.Network
}

// anySort is a sort of any length, whose base cases are the routines for 2 to Largest values.
type anySort struct {
	Type    task.Type
	Bases   []*routine
	Largest int
}

// better orders two results by the objective that they share, and otherwise by throughput.
func better(a, b rundir.Result) int {
	by := env.Objective(a.Objective)
	if a.Objective != b.Objective {
		by = env.Throughput
	}
	compare := func(o env.Objective) int {
		if a.Kernel.Of(o) == 0 || b.Kernel.Of(o) == 0 || o.Timed() && (a.Times != b.Times || a.CPU != b.CPU) {
			return 0
		}
		return cmp.Compare(a.Kernel.Of(o), b.Kernel.Of(o))
	}
	timedFirst := 0
	if x, y := env.Objective(a.Objective).Timed(), env.Objective(b.Objective).Timed(); x != y {
		timedFirst = map[bool]int{true: -1, false: 1}[x]
	}
	return cmp.Or(compare(by), timedFirst, compare(env.Length), compare(env.Size))
}

// keepBest leaves one variant of each kind, and notes which.
func (e *exporter) keepBest(r *routine, kind func(*variant) string) {
	slices.SortStableFunc(r.Variants, func(a, b *variant) int { return better(a.result, b.result) })
	winners := map[string]*variant{}
	r.Variants = slices.DeleteFunc(r.Variants, func(v *variant) bool {
		winner := winners[kind(v)]
		if winner == nil {
			winners[kind(v)] = v
		} else {
			e.bundle.Notes = append(e.bundle.Notes, fmt.Sprintf("%s, %s: took %s over %s", r.Task.Symbol(), kind(v), describe(winner), describe(v)))
		}
		return winner != nil
	})
}

func describe(v *variant) string {
	if k := v.result.Kernel; k.Throughput != nil {
		return fmt.Sprintf("%s (%d instructions, %.1f cycles %s)", v.path, k.Length, k.Throughput.Cycles, v.result.Times)
	}
	return fmt.Sprintf("%s (%d instructions)", v.path, v.result.Kernel.Length)
}

// choose reads the run folders, and keeps the best kernel for each symbol and rules.
func (e *exporter) choose(context.Context) error {
	for _, run := range e.Runs {
		dir, err := rundir.Open(run)
		if err != nil {
			return err
		}
		results, err := dir.Results()
		if err != nil {
			return err
		}
		if len(results) == 0 {
			return fmt.Errorf("%s holds no kernel: finish the run with --resume, or use its policy with optimize --model", run)
		}
		if missing := len(dir.Run.Kernels) - len(results); missing > 0 {
			e.bundle.Warnings = append(e.bundle.Warnings, fmt.Sprintf("%s is unfinished, and lacks %d of its kernels", run, missing))
		}
		for _, result := range results {
			path := dir.File(rundir.KernelDir(result.Symbol, result.ISA, result.Rules) + "/" + rundir.KernelFile)
			if err := e.admit(&variant{result: result, path: path}); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	slices.SortFunc(e.Routines, func(a, b *routine) int {
		return cmp.Or(cmp.Compare(a.Task.Type.String(), b.Task.Type.String()), a.Task.N-b.Task.N)
	})
	for _, r := range e.Routines {
		e.keepBest(r, func(v *variant) string { return v.result.Rules + " rules" })
	}
	return nil
}

func (e *exporter) admit(v *variant) error {
	of, err := task.ParseType(v.result.Type)
	if err != nil {
		return err
	}
	t, err := task.Parse(v.result.Task, of)
	if err != nil {
		return err
	}
	if _, err := env.ParseISA(v.result.ISA); err != nil {
		return err
	}
	if t.Symbol() != v.result.Symbol {
		return fmt.Errorf("a clash of symbols: its result.json gives the name %s to a kernel for %s", v.result.Symbol, t.Symbol())
	}
	i := slices.IndexFunc(e.Routines, func(r *routine) bool { return r.Task == t })
	if i < 0 {
		i, e.Routines = len(e.Routines), append(e.Routines, &routine{Task: t})
	}
	e.Routines[i].Variants = append(e.Routines[i].Variants, v)
	return nil
}

func levelOf(needs []string) (level, error) {
	for _, l := range levels {
		if rules, err := env.ParseRules(amd64.ISA, l.rules, nil); err == nil && rules.Allows(nil, needs) {
			return l, nil
		}
	}
	return level{}, fmt.Errorf("it needs %v, which is more than an export can test a CPU for", needs)
}

// arrange puts each routine's kernels in the order of dispatch, and finds the sorts of any length.
func (e *exporter) arrange(context.Context) error {
	for _, r := range e.Routines {
		e.keepBest(r, func(v *variant) string { return v.Level.Name + " CPUs" })
		for _, c := range r.Variants[0].result.Kernel.Network {
			r.network = append(r.network, [2]int{c.Low, c.High})
		}
		if !r.network.Sorts(r.Task.N) {
			return fmt.Errorf("%s: the network in its result.json %w: it does not sort", r.Variants[0].path, ErrRefuted)
		}
		slices.SortFunc(r.Variants, func(a, b *variant) int { return b.Level.Rank - a.Level.Rank })
		if r.Variants[len(r.Variants)-1].Level.Name == "avx512" && e.Format != "llvm" {
			e.bundle.Warnings = append(e.bundle.Warnings, r.Task.Symbol()+" has only an AVX-512 kernel, so most CPUs get the portable code: add a run with --rules avx2")
		}
		last := len(e.Sorts) - 1
		if r.Task.N == 2 {
			e.Sorts = append(e.Sorts, anySort{Type: r.Task.Type, Bases: []*routine{r}, Largest: 2})
		} else if last >= 0 && e.Sorts[last].Type == r.Task.Type && e.Sorts[last].Largest == r.Task.N-1 {
			e.Sorts[last].Bases, e.Sorts[last].Largest = append(e.Sorts[last].Bases, r), r.Task.N
		}
	}
	return nil
}

// Dispatches reports whether any kernel needs a test of the CPU.
func (e *exporter) Dispatches() bool {
	return slices.ContainsFunc(e.Routines, func(r *routine) bool { return r.Variants[0].Level.Rank > 0 })
}
