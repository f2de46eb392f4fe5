package export

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whittle/whittle/asm"
	"github.com/whittle/whittle/asm/amd64"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/network"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/task"
)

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

// columnLoop is a routine's network on whole vectors.
type columnLoop struct {
	Level level
	Lanes int
	body  asm.Body
}

// routine is one task's exported functions: its kernels and loops from the widest down, and a network for the portable code.
type routine struct {
	task.Task
	// ISA is set in a part.
	ISA       *asm.ISA
	Variants  []*variant
	Loops     []columnLoop
	network   network.Network
	networkBy string
}

// These tell the templates which functions a routine has, and their shapes.

func (r *routine) Returns() bool     { return r.Kind == task.Median }
func (r *routine) TakesLength() bool { return r.Kind == task.Varsort }
func (r *routine) Merges() bool      { return r.Kind == task.Merge }
func (r *routine) HasColumns() bool  { return r.Kind == task.Sort || r.Kind == task.Median }
func (r *routine) HasArgsort() bool  { return r.Kind == task.Sort && r.Type == task.KV32 }

// Columns counts those of the column form. A median's output is the last.
func (r *routine) Columns() int {
	if r.Returns() {
		return r.N + 1
	}
	return r.N
}

// Anywhere returns the kernel of a part that runs on every CPU, or nil.
func (r *routine) Anywhere() *variant {
	if last := len(r.Variants) - 1; last >= 0 && r.Variants[last].Level.Rank == 0 {
		return r.Variants[last]
	}
	return nil
}

// statements prints the network on the array a, with its outputs there or in out.
func (r *routine) statements(l network.Language) string {
	if r.InPlace() {
		return r.network.Statements(l, r.Task, "a[#]", "a[#]")
	}
	return r.network.Statements(l, r.Task, "a[#]", "out[#]")
}

// columnStatements prints the network on one element of each column. In the place, # stands for the column.
func (r *routine) columnStatements(l network.Language, place string) string {
	if r.InPlace() {
		return r.network.Statements(l, r.Task, place, place)
	}
	return r.network.Statements(l, r.Task, place, strings.ReplaceAll(place, "#", strconv.Itoa(r.N)))
}

// anySort is a sort of any length, whose base cases are the routines for 2 to Largest values.
type anySort struct {
	Type    task.Type
	Bases   []*routine
	Largest int
}

// arrange puts each routine's kernels in the order of dispatch, and finds the sorts of any length.
func (e *exporter) arrange(context.Context) error {
	for _, r := range e.Routines {
		e.keepBest(r, func(v *variant) string { return v.Level.Name + " CPUs" })
		slices.SortFunc(r.Variants, func(a, b *variant) int {
			return cmp.Or(cmp.Compare(a.Level.ISA.Name, b.Level.ISA.Name), b.Level.Rank-a.Level.Rank)
		})
		if err := r.takeNetwork(); err != nil {
			return err
		}
		if x86 := r.on(amd64.ISA).Variants; len(x86) == 1 && x86[0].Level.Name == "avx512" && e.Format != "llvm" {
			e.bundle.Warnings = append(e.bundle.Warnings, r.Symbol()+" has only an AVX-512 kernel, so most CPUs get the portable code: add a run with --rules avx2")
		}
		switch last := len(e.Sorts) - 1; {
		case r.Kind != task.Sort:
		case r.N == 2:
			e.Sorts = append(e.Sorts, anySort{Type: r.Type, Bases: []*routine{r}, Largest: 2})
		case last >= 0 && e.Sorts[last].Type == r.Type && e.Sorts[last].Largest == r.N-1:
			e.Sorts[last].Bases, e.Sorts[last].Largest = append(e.Sorts[last].Bases, r), r.N
		}
	}
	return nil
}

// takeNetwork picks the fewest comparators that any run found, and builds the column loops from them.
func (r *routine) takeNetwork() error {
	from := slices.MinFunc(r.Variants, func(a, b *variant) int { return len(a.result.Fewest.Network) - len(b.result.Fewest.Network) })
	for _, c := range from.result.Fewest.Network {
		r.network = append(r.network, [2]int{c.Low, c.High})
	}
	r.networkBy = plainText.ReplaceAllString(from.result.Fewest.FoundBy, " ")
	if !r.network.Solves(r.Task) {
		return fmt.Errorf("%s: the network in its result.json %w: it does not do the task", from.path, ErrRefuted)
	}
	var inLayers []env.Comparator // neighbours that do not wait for each other keep the scheduler's queues short
	for _, p := range slices.Concat(r.network.Layers()...) {
		inLayers = append(inLayers, env.Comparator{Low: p[0], High: p[1]})
	}
	for _, l := range slices.Backward(levels) {
		rules, err := l.rules()
		if err != nil || !r.HasColumns() {
			return err
		}
		// AVX-512 slows some CPUs down, so it needs a run that asked for it.
		if !slices.ContainsFunc(r.Variants, func(v *variant) bool { return v.Level.ISA == l.ISA && (l.Name != "avx512" || v.result.Rules == l.Name) }) {
			continue
		}
		if body, lanes := env.Columns(r.Task, rules, inLayers); lanes > 0 {
			r.Loops = append(r.Loops, columnLoop{l, lanes, body})
		}
	}
	return nil
}

// Dispatches reports whether any kernel needs a test of the CPU.
func (e *exporter) Dispatches() bool {
	return slices.ContainsFunc(e.Routines, func(r *routine) bool {
		return slices.ContainsFunc(r.Variants, func(v *variant) bool { return v.Level.Rank > 0 }) || slices.ContainsFunc(r.Loops, func(l columnLoop) bool { return l.Level.Rank > 0 })
	})
}

// Types lists the routines' types.
func (e *exporter) Types() (types []task.Type) {
	for _, r := range e.Routines {
		types = append(types, r.Type)
	}
	return slices.Compact(types)
}
