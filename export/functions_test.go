package export

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whittle/whittle/bench"
	"github.com/whittle/whittle/env"
	"github.com/whittle/whittle/internal/isas"
	"github.com/whittle/whittle/internal/rundir"
	"github.com/whittle/whittle/internal/testkit"
	"github.com/whittle/whittle/internal/toolchain"
	"github.com/whittle/whittle/models"
	"github.com/whittle/whittle/optimize"
)

// functionRuns optimizes each function of testdata/functions.c for both ISAs, briefly: any proved kernel will do.
func functionRuns(t *testing.T) (runs []string) {
	for isa, target := range [][2]string{{"avx2", "skylake"}, {"neon", "neoverse-n1"}} {
		o := optimize.Options{Objective: env.Length, Instructions: true, Timeout: 1500 * time.Millisecond, Z3: testkit.Find(t, toolchain.Z3), Compiler: testkit.CompilerFor(t, isas.All[isa].GNUName)}
		var errs [3]error
		o.Rules, errs[0] = env.ParseRules(isas.All[isa], target[0], nil)
		o.CPU, errs[1] = bench.ParseCPU(isas.All[isa], target[1])
		o.Policy, errs[2] = models.Shipped(env.InstructionSchema())
		testkit.Must(t, errors.Join(errs[:]...))
		for symbol := range strings.FieldsSeq("narrow is_less high update same16 ratio") {
			o, err := o.WithFunction(t.Context(), optimize.Function{Path: "testdata/functions.c", Symbol: symbol})
			testkit.Must(t, err)
			dir, err := rundir.Create(filepath.Join(t.TempDir(), symbol), rundir.Run{Kernels: o.Folders()}, rundir.Refuse)
			testkit.Must(t, err)
			testkit.Must(t, errors.Join(optimize.Run(t.Context(), o, dir), dir.Close()))
			runs = append(runs, dir.Path)
		}
	}
	return runs
}

func TestFunctionConsumers(t *testing.T) {
	if testing.Short() {
		t.Skip("`make test-consumers` runs it")
	}
	runs := functionRuns(t)
	export := func(o Options) string {
		o.Runs, o.Out, o.Z3 = runs, t.TempDir(), testkit.Find(t, toolchain.Z3)
		bundle, err := Prepare(t.Context(), o)
		testkit.Must(t, err)
		testkit.Must(t, bundle.Write())
		return o.Out
	}
	const strict = " -O2 -Wall -Wextra -Werror -Wno-unused-parameter "
	for _, c := range []struct{ format, header, native, cross string }{
		{"inline", "whittle_k_inline.h", "", ""},
		{"gas", "whittle_k_functions.h", "whittle_k_functions.c whittle_k_functions_amd64.s", "whittle_k_functions.c whittle_k_functions_arm64.s"},
	} {
		dir := export(Options{Format: c.format, Prefix: "k_"})
		testkit.Write(t, dir, "main.c", fmt.Sprintf("#include %q\n%s%s", c.header, read(t, "testdata/functions.c"), read(t, "testdata/function_consumer.c")))
		for _, cc := range []string{"gcc", "clang", "gcc -O0", "gcc -DWHITTLE_PORTABLE -fsanitize=undefined -fno-sanitize-recover"} {
			shell(t, dir, strings.Replace(cc+" ", " ", strict, 1)+"main.c "+c.native)
			wantOK(t, dir, "./a.out")
		}
		shell(t, dir, "c++ -fsyntax-only -x c++"+strict+c.header)
		shell(t, dir, "aarch64-linux-gnu-gcc -static"+strict+"main.c "+c.cross)
		wantOK(t, dir, "qemu-aarch64 ./a.out")
		if c.format == "gas" {
			ir := export(Options{Format: "llvm", Prefix: "k_"})
			shell(t, dir, "clang -O2 -w main.c "+filepath.Join(ir, "whittle_k_functions_ir.ll"))
			wantOK(t, dir, "./a.out")
		}
	}
	for format, lines := range map[string][]string{
		"go":   {"go vet", "go test", "go test -tags purego", "GOARCH=arm64 go vet", "GOARCH=arm64 go test -exec qemu-aarch64", "GOARCH=386 go test"},
		"cgo":  {"go vet", "go test", "CGO_ENABLED=0 go test"},
		"rust": {"RUSTFLAGS=-Dwarnings CARGO_TARGET_DIR=target cargo test --offline --lib", "RUSTFLAGS=-Dwarnings CARGO_TARGET_DIR=target cargo test --offline --lib --features portable"},
	} {
		dir := export(Options{Format: format, Package: "kernels"})
		testkit.Write(t, dir, "go.mod", "module kernels\n\ngo 1.21\n")
		for _, line := range lines {
			shell(t, dir, line)
		}
	}
}
