package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whittle/whittle/internal/toolchain"
	"github.com/whittle/whittle/task"
)

// Batcher generates the comparators of Batcher's odd-even merge sort. It is a baseline, and no search starts from it.
func Batcher(n int) (pairs [][2]int) {
	for run := 1; run < n; run *= 2 {
		for gap := run; gap > 0; gap /= 2 {
			for low := gap % run; low+gap < n; low++ {
				if (low-gap%run)/gap%2 == 0 && low/(2*run) == (low+gap)/(2*run) {
					pairs = append(pairs, [2]int{low, low + gap})
				}
			}
		}
	}
	return pairs
}

// NetworkC writes a network as the statements of a C function on the array a.
func NetworkC(t task.Task, pairs [][2]int) string {
	var b strings.Builder
	for i := range t.N {
		fmt.Fprintf(&b, "  %s v%d = a[%[2]d];\n", t.Type.C(), i)
	}
	for _, p := range pairs {
		fmt.Fprintf(&b, "  { %s x = v%d, y = v%d; v%[2]d = x < y ? x : y; v%[3]d = x > y ? x : y; }\n", t.Type.C(), p[0], p[1])
	}
	for i := range t.N {
		fmt.Fprintf(&b, "  a[%d] = v%[1]d;\n", i)
	}
	return b.String()
}

// Baseline is Batcher's network as one compiler built it.
type Baseline struct {
	Subject
	// Name is the compiler and its flags.
	Name string
}

// Rivals lists the compilers to beat: the given one, and gcc and clang where they are other programs.
func Rivals(cc toolchain.Compiler) []toolchain.Compiler {
	rivals := []toolchain.Compiler{cc}
	resolve := func(path string) string { target, _ := filepath.EvalSymlinks(path); return target }
	for _, tool := range []toolchain.Tool{toolchain.GCC, toolchain.Clang} {
		switch path, err := tool.Find(""); {
		case err != nil || cc.Flags != nil:
		case resolve(path) == resolve(cc.Path):
			rivals[0].Path = path // the same program, under a more telling name
		default:
			rivals = append(rivals, toolchain.Compiler{Path: path})
		}
	}
	return rivals
}

// CompileBaseline builds Batcher's network at -O3 with the given flags.
func CompileBaseline(ctx context.Context, compiler toolchain.Compiler, t task.Task, flags ...string) (Baseline, error) {
	source := fmt.Sprintf("#include <stdint.h>\n%s {\n%s}\n", t.Prototype("baseline"), NetworkC(t, Batcher(t.N)))
	flags = slices.Concat([]string{"-O3"}, flags)
	object, err := compiler.Compile(ctx, "baseline.c", source, slices.Concat(flags, []string{"-ffreestanding", "-fPIC", "-fno-stack-protector"})...)
	return Baseline{Subject{object, "baseline"}, filepath.Base(compiler.Path) + " " + strings.Join(flags, " ")}, err
}
